"""The transport of the JSON-RPC and HTTP+JSON bindings."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import nullcontext
from typing import Any

from ... import compat
from ...errors import A2AError, TaskNotFoundError
from ...limits import Limits
from ...protocol import HTTP_JSON_BINDING, VERSION_HEADER
from ...tables import client as table
from ...types import AgentInterface, StreamResponse
from ..errors import CallTimeoutError, not_run
from ..options import ClientOptions
from ..transport import ClientCall
from ..urls import parse_url, with_query
from .answers import AnswerReader, http_error
from .binding import BINDINGS
from .exchange import Connections, HttpResponse, checked_headers, read_body, send
from .sse import EVENT_STREAM, EventDecoder


def connections_for(options: ClientOptions) -> Connections:
    """What the options ask for. Its library is slow to import, so that waits until now."""
    given = options.get("transport")
    if isinstance(given, Connections):
        return given
    if given is not None:
        from .httpx_adapter import HttpxAdapter

        return HttpxAdapter(given)
    from .network import Network

    return Network(options.get("tls"))


def _documents(body: bytes) -> list[bytes]:
    """A body, or each of its lines if it has one object after another."""
    if b"}\n{" not in body and b"}\r\n{" not in body:
        return [body]
    return [line for line in body.split(b"\n") if line.startswith(b"{")]


class HttpTransport:
    """Carries calls to one interface over HTTP."""

    def __init__(
        self, connections: Connections, options: ClientOptions, interface: AgentInterface
    ) -> None:
        is_legacy = compat.is_legacy_version(interface.protocol_version)
        name = interface.protocol_binding.upper()
        self._binding = BINDINGS[name, is_legacy]
        self._has_bare_errors = is_legacy and name == HTTP_JSON_BINDING
        self._logged: set[str] = set()
        self._url = parse_url(interface.url)
        self._connections = connections
        self._limits = options.get("limits", Limits())
        self._sign = options.get("sign")

    async def unary(self, call: ClientCall) -> Any:
        body = await read_body(await self._open(call), self._limits.max_response_bytes)
        return AnswerReader(call, self._binding, self._logged).read(body)

    async def stream(self, call: ClientCall) -> AsyncGenerator[StreamResponse, None]:
        response, reader = await self._open(call), AnswerReader(call, self._binding, self._logged)
        content_type = response.headers.get("content-type", "").lower()
        is_lines = any(word in content_type for word in table.JSON_LINES)
        if not (is_lines or EVENT_STREAM in content_type):
            # Some agents answer with one plain result, and most send an early error that way.
            for data in _documents(await read_body(response, self._limits.max_response_bytes)):
                if event := reader.read(data):
                    yield event
            return
        decoder = None
        # Until the first event, the call's own timeout applies.
        has_begun = False
        try:
            while True:
                async with asyncio.timeout(call.idle_timeout) if has_begun else nullcontext():
                    chunk = await response.read()
                # Some agents label lines of JSON as server-sent events.
                decoder = decoder or EventDecoder(
                    self._limits.max_event_bytes, is_lines=is_lines or chunk.startswith(b"{")
                )
                for data in decoder.feed(chunk):
                    # What is no object carries no event: `ping`, `[DONE]` and their like.
                    if data.lstrip().startswith(b"{") and (event := reader.read(data)):
                        has_begun = True
                        yield event
                if not chunk:
                    return
        except TimeoutError:
            raise CallTimeoutError(table.no_answer(call.idle_timeout)) from None
        finally:
            await response.close()

    async def _open(self, call: ClientCall) -> HttpResponse:
        """Send the call, and return a successful response."""
        binding = self._binding
        try:
            request = binding.encode(self._url, call.operation, call.request)
        except A2AError as error:
            raise not_run(error) from None
        headers = request.headers
        headers |= {"accept": binding.media_type, VERSION_HEADER.lower(): binding.version}
        if call.operation.streaming:
            # A compressor may hold events back until it has a block's worth.
            headers |= {"accept": EVENT_STREAM, "accept-encoding": "identity"}
        if request.body is not None:
            headers["content-type"] = binding.media_type
        listed = {binding.extensions_header: ",".join(call.extensions)} if call.extensions else {}
        headers |= checked_headers(call.trace | listed | call.headers)
        if call.query:
            request.url = with_query(request.url, call.query)
        response = await send(self._connections, request, self._sign)
        if 200 <= response.status < 300:
            return response
        body = await read_body(response, self._limits.max_response_bytes)
        failure = http_error(response, body, [*call.headers.values(), *call.query.values()])
        # In 0.3 only the status tells what went wrong.
        names_task = "{" in call.operation.routes[0].path
        if self._has_bare_errors and response.status == 404 and names_task:
            raise TaskNotFoundError(failure.message)
        raise failure
