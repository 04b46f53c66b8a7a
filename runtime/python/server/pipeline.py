"""The steps that every call takes, in order, whichever binding carries it."""

import asyncio
import logging
import math
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

from pydantic import ValidationError

from .. import errors
from ..compat import LEGACY_EXTENSIONS_HEADER
from ..core.budget import Budget
from ..core.call import CallContext, CallMetadata
from ..core.wire import violations
from ..limits import Limits
from ..protocol import EXTENSIONS_HEADER, GET_EXTENDED_AGENT_CARD, PROTOCOL_VERSION, Operation
from ..tables import server as table
from ..telemetry import server_span
from ..types import AgentCapabilities, SendMessageRequest
from .access import Access, RequestCredentials
from .card import CardPublisher
from .lifecycle import Supervisor
from .memory import overlong_list, reserve_call
from .rate import RateLimiter
from .repairs import repair_message
from .service import Service

logger = logging.getLogger(__package__)

ServerInterceptor: TypeAlias = Callable[
    [Operation[Any, Any], Any, CallContext, Callable[[Any], Awaitable[Any]]], Awaitable[Any]
]
"""Takes `(operation, request, call, proceed)`, and usually returns `await proceed(request)`.

The result of a streaming operation is an async iterator of its events.
"""

_EXTENSIONS = EXTENSIONS_HEADER.lower()
_LEGACY_EXTENSIONS = LEGACY_EXTENSIONS_HEADER.lower()


@dataclass(eq=False, repr=False)
class Pipeline:
    """Authenticate, rate, capability, extensions, parameters, room, interceptors, service.

    A binding calls `open`, `admit`, and then `unary` or `stream`. It sends `response_headers` with
    the answer, and a failure as its `public_error`.
    """

    _service: Service
    _capabilities: AgentCapabilities
    _access: Access
    publisher: CardPublisher
    limits: Limits
    _interceptors: Sequence[ServerInterceptor]

    def __post_init__(self) -> None:
        self.budget = Budget(self.limits.max_buffered_bytes)
        self.supervisor = Supervisor(self._service, self.limits)
        per_minute = self.limits.requests_per_minute
        self._rate = RateLimiter(per_minute) if per_minute else None
        self._required = [it.uri for it in self._capabilities.extensions if it.required and it.uri]

    def open(self, metadata: CallMetadata) -> CallContext:
        """The context of a new call."""
        headers = metadata.headers
        call = CallContext(
            headers=headers, base_url=metadata.base_url, peer=metadata.peer, budget=self.budget
        )
        call.weight += metadata.head_bytes
        if self._access.schemes:
            call.credentials = RequestCredentials(self._access, metadata)
        if listed := headers.get(_EXTENSIONS) or headers.get(_LEGACY_EXTENSIONS):
            call.extensions = tuple(dict.fromkeys(listed.replace(",", " ").split()))
            call.weight += len(call.extensions) * table.VALUE_BYTES
        return call

    async def admit(self, call: CallContext) -> None:
        """Authenticates and rates the caller, so that a stranger's parameters are never read."""
        if call.credentials:
            call.caller = await call.credentials.authenticate()
        if self._rate:
            self._rate.admit(call.caller.id if call.caller else f"@{call.peer}")

    async def unary(self, operation: Operation[Any, Any], params: Any, call: CallContext) -> Any:
        """Takes an admitted call, whose parameters are parsed JSON, to its result."""
        sends = operation.request is SendMessageRequest
        with server_span(operation.name, call.headers):
            # Yielding lets calls that came together take each step together, while its code is in
            # the processor's cache. That saves a busy agent a tenth of its time.
            await asyncio.sleep(0)
            params = self._check(operation, params, call)
            await asyncio.sleep(0)
            await self.supervisor.admit(sends=sends, streams=False)
            if not sends:  # These calls are short, and a cancel must get through.
                return await self._invoke(operation, params, call)
            hold = reserve_call(call)
            self.supervisor.open_sends += 1
            try:
                return await self._invoke(operation, params, call)
            finally:
                self.supervisor.open_sends -= 1
                hold.release()

    @asynccontextmanager
    async def stream(
        self, operation: Operation[Any, Any], params: Any, call: CallContext
    ) -> AsyncIterator[AsyncIterator[Any]]:
        """Like `unary`, for events: `async with pipeline.stream(...) as events`."""
        sends = operation.request is SendMessageRequest
        with server_span(operation.name, call.headers):
            params = self._check(operation, params, call)
            await self.supervisor.admit(sends=sends, streams=True)
            with reserve_call(call):
                async with self.supervisor.streaming(sends=sends):
                    events = await self._invoke(operation, params, call)
                    del params
                    try:
                        yield events
                    finally:
                        if isinstance(events, AsyncGenerator):
                            await events.aclose()

    @staticmethod
    def response_headers(call: CallContext, error: errors.A2AError | None = None) -> dict[str, str]:
        """What goes back beside a result, or beside an error."""
        headers = {}
        if call.activated and error is None:
            name = _EXTENSIONS if call.version == PROTOCOL_VERSION else _LEGACY_EXTENSIONS
            headers[name] = ", ".join(call.activated)
        if error and error.retry_after is not None:
            headers["retry-after"] = str(math.ceil(error.retry_after))
        if error and call.credentials and (challenge := call.credentials.challenge(error)):
            headers["www-authenticate"] = challenge
        return headers

    @staticmethod
    def public_error(error: Exception, call: CallContext) -> errors.A2AError:
        """The error as the caller may see it. Any other exception's text goes to the log alone."""
        if isinstance(error, errors.UnauthenticatedError | errors.PermissionDeniedError):
            logger.info("refused a call from %s: %s", call.peer or "a peer", error.reason)
        if isinstance(error, errors.A2AError):
            return error
        logger.error("a call failed", exc_info=error)
        return errors.InternalError()

    def _check(self, operation: Operation[Any, Any], params: Any, call: CallContext) -> Any:
        if operation.capability and not getattr(self._capabilities, operation.capability):
            raise operation.refusal(table.not_declared(operation.name))
        if operation is not GET_EXTENDED_AGENT_CARD:
            for uri in self._required:
                if uri not in call.extensions:
                    raise errors.ExtensionSupportRequiredError(table.extension_required(uri))
                call.activate(uri)
        elif call.caller is None:
            raise errors.UnauthenticatedError(table.EXTENDED_CARD_NEEDS_CALLER)
        if not isinstance(params, dict):
            raise errors.InvalidParamsError(table.PARAMS_NOT_OBJECT)
        if operation.request is SendMessageRequest:
            if refusal := overlong_list(params, self.limits):
                raise refusal
            repair_message(params.get("message"), call.version)
        try:
            request = operation.request.__pydantic_validator__.validate_python(params)
        except ValidationError as error:
            raise errors.invalid_params(violations(error)) from None
        call.tenant = request.tenant or None
        return request

    async def _invoke(
        self, operation: Operation[Any, Any], request: Any, call: CallContext, step: int = 0
    ) -> Any:
        if step < len(self._interceptors):
            return await self._interceptors[step](
                operation, request, call, lambda it: self._invoke(operation, it, call, step + 1)
            )
        # Interceptors get models, not the JSON of a shortcut.
        shortcut = None if step else self._service.shortcuts.get(operation.name)
        answer = (shortcut or getattr(self._service, operation.method))(request, call)
        if operation is GET_EXTENDED_AGENT_CARD:
            return self.publisher.complete(await answer, call.base_url)
        return answer if operation.streaming else await answer
