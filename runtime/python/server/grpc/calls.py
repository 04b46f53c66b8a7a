"""Carries one call from gRPC into the pipeline, and its answer back."""

import re
from functools import lru_cache
from typing import Any, NoReturn
from urllib.parse import unquote

import grpc

from ... import errors
from ...core.budget import Hold
from ...core.call import CallContext, CallMetadata
from ...core.grpc_status import encode_status
from ...core.protobuf import encode, message_name
from ...protocol import PROTOCOL_VERSION, VERSION_HEADER, Operation
from ...tables import grpc as table
from ...tables import server as server_table
from ..memory import reserve_answer
from ..pipeline import Pipeline
from .messages import Context, Inbox

_VERSION = re.compile(rf"{re.escape(PROTOCOL_VERSION)}(\.\d+)?")
_VERSION_KEY = VERSION_HEADER.lower()


class Method:
    """Answers the calls of one operation."""

    def __init__(
        self, pipeline: Pipeline, inbox: Inbox, operation: Operation[Any, Any], base_url: str
    ) -> None:
        self._pipeline = pipeline
        self._inbox = inbox
        self._operation = operation
        self._base_url = base_url
        self._request = message_name(operation.request)
        self._response = message_name(operation.response)

    async def answer(self, _: object, context: Context) -> bytes | None:
        """Answers one call, whatever goes wrong. A stream's events are written to `context`."""
        pipeline, operation = self._pipeline, self._operation
        call = pipeline.open(_metadata(context, self._base_url))
        try:
            with call.hold as hold:
                await pipeline.admit(call)
                if operation.streaming:
                    await self._stream(context, call, hold)
                    return None
                reading = self._read(context, call, hold)
                result = await pipeline.unary(operation, await reading, call)
            await self._send_headers(context, call)
            data = self._encode(result)
            if len(data) > server_table.FREE_BYTES:
                # It is sent after this method has returned.
                context.add_done_callback(lambda _: hold.release())  # type: ignore[arg-type]
                reserve_answer(hold, len(data), repeatable=operation.idempotent)
            return data
        except grpc.aio.BaseError:
            return None  # The caller has gone.
        except Exception as cause:
            error = pipeline.public_error(cause, call)
        return await fail(context, error, pipeline.response_headers(call, error))

    async def _stream(self, context: Context, call: CallContext, hold: Hold) -> None:
        params = await self._read(context, call, hold)
        async with self._pipeline.stream(self._operation, params, call) as events:
            del params
            is_first = True
            async for event in events:
                if is_first:
                    await self._send_headers(context, call)
                    is_first = False
                data = self._encode(event)
                del event
                reserve_answer(hold, len(data), repeatable=False)
                await context.write(data)
                del data
                hold.release()

    async def _read(self, context: Context, call: CallContext, hold: Hold) -> Any:
        if not _VERSION.fullmatch(call.headers.get(_VERSION_KEY) or PROTOCOL_VERSION):
            reason = server_table.unsupported_version(PROTOCOL_VERSION)
            raise errors.VersionNotSupportedError(reason)
        if (params := await self._inbox.read(context, self._request, hold)) is None:
            raise errors.InvalidRequestError(table.unreadable(self._request))
        return params

    def _encode(self, result: Any) -> bytes:
        json = result.to_wire()
        try:
            return encode(self._response, json)
        except ValueError as error:
            raise errors.InternalError(str(error)) from None

    async def _send_headers(self, context: Context, call: CallContext) -> None:
        if headers := self._pipeline.response_headers(call):
            await context.send_initial_metadata(tuple(headers.items()))


async def fail(context: Context, error: errors.A2AError, headers: dict[str, str]) -> NoReturn:
    """Ends the call with the error and its details."""
    trailers: dict[str, str | bytes] = {**headers, table.STATUS_TRAILER: encode_status(error)}
    text = error.message[: table.MAX_MESSAGE_CHARACTERS]
    await context.abort(grpc.StatusCode[error.grpc_status], text, tuple(trailers.items()))


def _metadata(context: Context, base_url: str) -> CallMetadata:
    headers: dict[str, str] = {}
    for name, value in context.invocation_metadata() or ():
        if isinstance(value, str):
            separator = "; " if name == "cookie" else ", "
            headers[name] = headers[name] + separator + value if name in headers else value
    scope = {"type": "grpc", "context": context}
    size = sum(map(len, headers.values()))
    return CallMetadata(headers, {}, _address(context.peer()), base_url, scope, size)


@lru_cache
def _address(peer: str) -> str:
    """The address in a name such as `ipv6:%5B::1%5D:50000`."""
    return unquote(peer.partition(":")[2].rpartition(":")[0]).strip("[]")
