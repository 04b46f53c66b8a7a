"""Serves HTTP on uvicorn, with the bounds that uvicorn lacks on a connection."""

import asyncio
import math
import re
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from functools import partial
from typing import Any, cast

import uvicorn
from uvicorn.protocols.http.auto import AutoHTTPProtocol

from ...core.timers import wait_until
from ...limits import Limits
from ...tables import server as table
from .exchange import Receive, Scope, Send
from .router import Router
from .waiting import Waiting

_CHECKS_PER_TIMEOUT = 4
# Uvicorn stops reading a body well before this much of it waits for the application.
_MAX_UNREAD_BYTES = 1 << 20
_MAX_LINES = table.MAX_HEADERS + 2
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_UPGRADE = re.compile(rb"\nupgrade:[^\n]*(?=\n)", re.IGNORECASE)
_REFUSAL = b"HTTP/1.1 431 Request Header Fields Too Large\r\nconnection: close\r\n\r\n"


class Listener(uvicorn.Server):
    """A uvicorn server for one router."""

    def __init__(self, router: Router, limits: Limits) -> None:
        self._router = router
        self._open: set[_Connection] = set()
        protocol = partial(_Connection, self._open, Waiting(limits), limits.request_timeout_seconds)
        config = uvicorn.Config(
            self._handle,
            http=cast(type[asyncio.Protocol], protocol),
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,  # A URL may hold an API key.
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=math.ceil(limits.idle_timeout_seconds),
            timeout_graceful_shutdown=table.CLOSE_SECONDS,
        )
        super().__init__(config)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leaves signals alone: uvicorn would wait for open streams, which only a drain ends."""
        yield

    async def close(self) -> None:
        """Tells `serve` to return, once busy connections have had time to be told to close."""
        await wait_until(lambda: not self._open, table.LINGER_MILLISECONDS / 1000)
        self.should_exit = True

    async def _handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection: _Connection = scope["state"]["connection"]
        has_more_body = scope["method"] == "POST"

        async def receive_body() -> MutableMapping[str, Any]:
            nonlocal has_more_body
            connection.unread = 0
            if not has_more_body:
                return await connection.unless_lost(receive)
            message = await receive()
            if not (has_more_body := message.get("more_body", False)):
                connection.end_body()
            return message

        connection.begin_request()
        if not has_more_body:
            connection.end_body()
        try:
            await self._router.handle(scope, receive_body, send, connection.arrived)
        finally:
            connection.end_request()


class _CoalescingTransport:
    """A transport that sends the small writes of one round of the event loop as one packet."""

    def __init__(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._call_soon = asyncio.get_running_loop().call_soon
        self._unsent = b""
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> object:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        is_first = not self._unsent
        self._unsent += data
        if len(self._unsent) >= table.PIECE_BYTES:
            self._flush()
        elif is_first:
            self._call_soon(self._flush)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        data, self._unsent = self._unsent, b""
        if data and not self.is_closing():
            self._transport.write(data)


class _Connection(asyncio.Protocol):
    """Stands between a socket and uvicorn's protocol, and bounds a head in size and time.

    It also closes on a caller who reads nothing of an answer.
    """

    def __init__(
        self, all_open: "set[_Connection]", waiting: Waiting, timeout_seconds: float, **options: Any
    ) -> None:
        self._all_open = all_open
        self._waiting = waiting if len(all_open) >= table.UNWEIGHED_CONNECTIONS else None
        options["app_state"] = {"connection": self}
        self._http: asyncio.Protocol = AutoHTTPProtocol(**options)
        self._period = (timeout_seconds or 1) / _CHECKS_PER_TIMEOUT
        self._requests = 0
        self._is_busy = False
        self._in_head, self._has_body = True, False
        self._head_bytes = self._lines = 0
        self._partial_line = b""
        self._receiver: asyncio.Task[Any] | None = None
        self.unread = 0
        """The bytes received since the application last asked for any."""
        self.arrived = 0
        """The bytes received after the last line break, and so after any complete head."""

    def begin_request(self) -> None:
        self._requests += 1
        self._is_busy, self._in_head, self.unread = True, False, 0
        if self._partial_line:
            self.data_received(b"")

    def end_body(self) -> None:
        self._has_body = True
        if self._waiting:
            self._waiting.remove(self._transport)

    async def unless_lost(self, receive: Receive) -> MutableMapping[str, Any]:
        """Is cancelled if the caller leaves. Uvicorn tells only the last pipelined request."""
        if self._transport.is_closing():
            return {"type": "http.disconnect"}
        self._receiver = asyncio.current_task()
        return await receive()

    def end_request(self) -> None:
        self._is_busy, self._in_head, self._has_body = False, True, False
        self.unread = self._lines = 0
        self._receiver = None
        self._weigh()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, _CoalescingTransport(transport))
        self._http.connection_made(self._transport)
        self._all_open.add(self)
        self._check(None, 0)
        self._weigh()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self._all_open.discard(self)
        if self._receiver:
            self._receiver.cancel()
        self.end_body()
        if self._waiting:
            self._waiting.note_closed(self._head_bytes)
        self._http.connection_lost(exc)

    def pause_writing(self) -> None:
        self._http.pause_writing()

    def resume_writing(self) -> None:
        self._http.resume_writing()

    def data_received(self, data: bytes) -> None:
        self.unread += len(data)
        data, self._partial_line = self._partial_line + data, b""
        if self._in_head:
            blank_line = _END_OF_HEAD.search(data)
            end = blank_line.end() if blank_line else max(data.rfind(b"\n"), 0)
            head, data = data[:end], data[end:]
            if blank_line:
                self._in_head = False
            else:
                data, self._partial_line = b"", data
            self._head_bytes = self.unread - len(data)
            self._lines += head.count(b"\n")
            if self._head_bytes > table.MAX_HEAD_BYTES or self._lines > _MAX_LINES:
                self._transport.write(_REFUSAL)
                self._transport.close()
                return
            # We speak no other protocol, and httptools drops the body that follows such an offer.
            data = (_UPGRADE.sub(b"", head) if b"upgrade" in head.lower() else head) + data
        if self.unread > _MAX_UNREAD_BYTES or (self._waiting and self._waiting.is_flooded):
            self._transport.abort()
        self._weigh()
        if data and not self._transport.is_closing():
            self.arrived = len(data) - data.rfind(b"\n") - 1
            self._http.data_received(data)

    def _weigh(self) -> None:
        if self._waiting and not self._transport.is_closing():
            # A body is on the budget, but what follows one is not.
            self._waiting.put(self._transport, self._head_bytes + self._has_body * self.unread)

    def _check(self, last_seen: object, stalled_checks: int) -> None:
        unsent = self._transport.get_write_buffer_size()
        awaits_head = not self._is_busy and (self.unread or not self._requests)
        seen = (self._requests, unsent) if unsent or awaits_head else None
        stalled_checks = stalled_checks + 1 if seen and seen == last_seen else 0
        if stalled_checks == _CHECKS_PER_TIMEOUT:
            self._transport.abort()
        else:
            loop = asyncio.get_running_loop()
            self._timer = loop.call_later(self._period, self._check, seen, stalled_checks)
