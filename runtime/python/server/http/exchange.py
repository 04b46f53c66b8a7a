"""One HTTP request and its response, over ASGI."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterator, MutableMapping
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Any
from urllib.parse import parse_qsl, quote

from ...core.budget import Hold
from ...core.call import joined_headers
from ...errors import InvalidRequestError
from ...limits import Limits
from ...tables import server as table
from ..encoded import Pieces

Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[MutableMapping[str, Any]]]
Send = Callable[[MutableMapping[str, Any]], Awaitable[None]]
_Common = Callable[["Exchange"], dict[str, str]]
"""Gives the headers to add to any response, at the time that it is sent."""
Watch = Callable[[asyncio.Timeout], None]

_HOST = re.compile(r"([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?", re.ASCII | re.IGNORECASE)


class Exchange:
    """A request being answered. `path` is still percent-encoded, and relative to the mount."""

    def __init__(
        self, scope: Scope, receive: Receive, send: Send, arrived: int, common: _Common
    ) -> None:
        self.scope = scope
        self.arrived = arrived
        """How many bytes after the head are known to be here already."""
        self._receive = receive
        self._send = send
        self.peer: str = client[0] if (client := scope.get("client")) else ""
        self.method: str = scope["method"]
        self.path = _relative_path(scope)
        pairs = [(name.decode("latin-1"), it.decode("latin-1")) for name, it in scope["headers"]]
        self.headers = joined_headers(pairs)
        query = scope["query_string"]
        self.query = dict(reversed(parse_qsl(query.decode("latin-1")))) if query else {}
        """Of a repeated name, the first counts."""
        size = sum(map(len, chain(*pairs))) + len(self.path) + len(query)
        self.head_bytes = size + (len(pairs) + len(self.query)) * table.VALUE_BYTES
        """What the path and the headers take of the budget."""
        self.has_more_body = self.method == "POST"
        self.has_begun = False
        """Whether the head of the response has been sent."""
        self._common_headers = common

    def base_url(self) -> str:
        """The URL by which the caller reached the server."""
        scope, header = self.scope, self.headers.get
        schemes = (scope.get("scheme"), header("x-forwarded-proto", ""))
        return _base_url(*schemes, header("host", ""), scope.get("root_path", ""))

    async def read(self) -> bytes:
        """The next piece of the body."""
        message = await self._receive()
        self.has_more_body = message.get("more_body", False)
        if message["type"] != "http.request":
            raise InvalidRequestError(table.BODY_CUT_SHORT)
        piece: bytes = message.get("body", b"")
        return piece

    async def respond(self, status: int, headers: dict[str, str], body: bytes) -> None:
        """Sends a whole response."""
        await self.begin(status, headers | {"content-length": str(len(body))})
        if self.has_more_body:
            # Closing on a caller who is still sending would lose the refusal to a TCP reset.
            with suppress(OSError, InvalidRequestError):
                await self.write([body], table.DISCARD_SECONDS)
                async with asyncio.timeout(table.DISCARD_SECONDS):
                    while self.has_more_body:
                        await self.read()
            body = b""
        await self.end(body)

    def begin(self, status: int, headers: dict[str, str]) -> Awaitable[None]:
        """Sends the head of a response whose body follows by `write` or `end`."""
        raw = list(map(_encoded, (headers | self._common_headers(self)).items()))
        self.has_begun = True
        return self._send({"type": "http.response.start", "status": status, "headers": raw})

    async def write(self, data: Pieces, seconds: float, watch: Watch | None = None) -> None:
        """Sends part of the body. Raises `TimeoutError` if the caller reads nothing that long."""
        for piece in _writes(data):
            async with asyncio.timeout(seconds) as deadline:
                if watch:
                    watch(deadline)
                await self._send({"type": "http.response.body", "body": piece, "more_body": True})

    def end(self, data: bytes = b"") -> Awaitable[None]:
        """Sends the last of the body."""
        return self._send({"type": "http.response.body", "body": data})

    async def disconnected(self) -> None:
        """Returns when the caller has gone."""
        while (await self._receive())["type"] != "http.disconnect":
            pass


def watch(hold: Hold, limits: Limits, deadline: asyncio.Timeout) -> None:
    """Ends a transfer early if it stalls while other calls need its share of the budget."""

    def evict() -> None:
        with suppress(RuntimeError):  # The transfer has ended meanwhile.
            deadline.reschedule(0)

    hold.watch(limits.stall_seconds, evict)


def uncached(media_type: str) -> dict[str, str]:
    """The headers of a response that no cache may keep."""
    return {"content-type": media_type, "cache-control": "no-store"}


@lru_cache(maxsize=16)
def _base_url(scheme: str | None, forwarded: str, host: str, root_path: str) -> str:
    if not _HOST.fullmatch(host):
        raise InvalidRequestError(table.MALFORMED_HOST)
    # Each proxy appends to the list, so the caller's own scheme is the first.
    secure = "https" in (scheme, forwarded.partition(",")[0].strip().lower())
    mount = quote(root_path.rstrip("/"))
    # Starlette answers a mount's path with a redirect unless it ends in a slash.
    return f"{'https' if secure else 'http'}://{host}{mount and mount + '/'}"


@lru_cache(maxsize=256)
def _encoded(header: tuple[str, str]) -> tuple[bytes, bytes]:
    return header[0].encode(), header[1].encode("latin-1")


def _writes(pieces: Pieces) -> Iterator[bytes]:
    """The same bytes, joined or cut to the size of a write."""
    if sum(map(len, pieces)) <= table.PIECE_BYTES:
        yield b"".join(pieces)
        return
    write = bytearray()
    for piece in pieces:
        rest = memoryview(piece)
        while len(rest) >= (room := table.PIECE_BYTES - len(write)):
            yield b"".join((write, rest[:room]))
            write, rest = bytearray(), rest[room:]
        write += rest
    yield bytes(write)


def _relative_path(scope: Scope) -> str:
    # Only the raw path tells a slash inside an id from one between segments.
    raw = scope.get("raw_path")
    path: str = raw.decode("latin-1") if raw else quote(scope["path"], safe="/:")
    mount = scope.get("root_path", "").rstrip("/")
    if mount and f"{scope['path']}/".startswith(f"{mount}/"):
        return "/" + "/".join(path.split("/")[mount.count("/") + 1 :])
    return path
