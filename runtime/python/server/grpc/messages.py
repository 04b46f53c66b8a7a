"""Reads calls' messages within the limits, and a few at a time."""

import asyncio
import sys
from collections.abc import Awaitable
from ctypes import CDLL
from dataclasses import dataclass
from time import monotonic
from typing import Any, TypeAlias

import grpc

from ... import errors
from ...core.budget import Hold
from ...core.grpc_status import encode_status
from ...core.protobuf import decode, measure
from ...core.timers import wait_until
from ...limits import Limits
from ...tables import grpc as table
from ...tables import server as server_table
from ..memory import no_room, reserve_request, reserve_wide_text

Context: TypeAlias = "grpc.aio.ServicerContext[bytes, bytes]"

_CHECK_SECONDS = 0.005
_SLOW_SECONDS = 0.5
# Overlapping calls are gathered until they pause for a moment.
_PAUSE_SECONDS, _MAX_GATHER_SECONDS = 0.001, 0.005
_MAX_WAITING = 512
_TRIM_BYTES = 8 << 20
# Protobuf's own limit is reached before this one.
_UNREACHABLE_DEPTH = 100


@dataclass(slots=True, eq=False)
class _Read:
    context: Context
    hold: Hold
    since: float
    checks: int = 0
    refusal: asyncio.Task[None] | None = None

    def refuse(self, error: errors.A2AError | None = None) -> None:
        """Ends the call, and so the read. Cancelling the read would leak what had arrived."""
        if not self.refusal:
            headers = {} if error else {"retry-after": str(server_table.RETRY_AFTER_SECONDS)}
            self.refusal = asyncio.create_task(fail(self.context, error or no_room(), headers))


class Inbox:
    """Bounds what the library buffers, by the number of reads that are open at once.

    An open read takes in up to `max_body_bytes`, and shows nothing until it has it all. Flow
    control keeps a call that waits for its turn to 64 KiB. When slow reads have every slot and a
    call waits, the newest is refused. So the oldest can finish, and small calls get through.
    """

    def __init__(self, limits: Limits, slots: int) -> None:
        self._limits = limits
        self._slots = asyncio.Semaphore(slots)
        self._reads: list[_Read] = []
        self._huge: asyncio.Task[None] | None = None
        self._waiting = 0
        self._is_moving = False
        """Whether a read has ended since the last check."""
        self._timer: asyncio.TimerHandle | None = None
        self._latest: tuple[asyncio.Task[Any] | None, float] = (None, 0)
        self._gathered = asyncio.Event()
        self._gathered.set()

    async def read(self, context: Context, name: str, hold: Hold) -> Any:
        """The next message as JSON values, or None if the messages or the call have ended."""
        read = _Read(context, hold, monotonic())
        if self._waiting >= _MAX_WAITING:
            raise no_room()
        self._waiting += 1
        try:
            await self._slots.acquire()
        finally:
            self._waiting -= 1
        self._reads.append(read)
        if not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_CHECK_SECONDS, self._check)
        data = None
        try:
            data = await context.read()
        finally:
            self._reads.remove(read)
            self._is_moving = True
            hold.release()
            self._free_slot(len(data) if isinstance(data, bytes) else 0, hold)
            if read.refusal:
                await read.refusal
        if read.refusal or not isinstance(data, bytes):
            return None
        if len(data) <= table.UNCOUNTED_BYTES:
            await self._gather()
        return _decoded(name, data, hold, self._limits)

    def _free_slot(self, size: int, hold: Hold) -> None:
        """Huge messages take many copies, so they keep their slots until the first is answered."""
        if size * 4 / 3 <= self._limits.max_buffered_bytes / 2:
            self._slots.release()
            return
        if not self._huge or self._huge.done():
            answered = wait_until(lambda: not hold.size, self._limits.stall_seconds)
            self._huge = asyncio.create_task(answered)
        self._huge.add_done_callback(lambda _: self._slots.release())

    def _gather(self) -> Awaitable[object]:
        """The library starts calls one by one. Those that overlap cost a third less together."""
        previous, previous_at = self._latest
        self._latest = _, now = asyncio.current_task(), monotonic()
        overlaps = previous and not previous.done() and now - previous_at < _PAUSE_SECONDS
        if overlaps and self._gathered.is_set():
            self._gathered.clear()
            self._end_gathering(now + _MAX_GATHER_SECONDS)
        return self._gathered.wait()

    def _end_gathering(self, deadline: float) -> None:
        if monotonic() < min(self._latest[1] + _PAUSE_SECONDS, deadline):
            asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._end_gathering, deadline)
        else:
            self._gathered.set()

    def _check(self) -> None:
        limits, loop, now = self._limits, asyncio.get_running_loop(), monotonic()
        self._timer = loop.call_later(_CHECK_SECONDS, self._check) if self._reads else None
        is_blocked, self._is_moving = self._waiting and not self._is_moving, False
        for read in self._reads:
            read.checks += 1
            # The first check may follow a pause of the event loop, which is not the caller's fault.
            if read.checks < 2 or now - read.since < _SLOW_SECONDS:
                continue
            if now - read.since > limits.request_timeout_seconds:
                reason = server_table.body_too_late(limits.request_timeout_seconds)
                read.refuse(errors.InvalidRequestError(reason))
            elif is_blocked and read is self._reads[-1]:
                read.refuse()
            elif not (read.hold.size or read.refusal):
                # Its size is unknown. This share keeps large HTTP uploads from coming on top.
                if read.hold.resize(limits.max_body_bytes // 4):
                    read.hold.watch(limits.stall_seconds, read.refuse)
                else:
                    read.refuse()


async def fail(context: Context, error: errors.A2AError, headers: dict[str, str]) -> None:
    """Ends the call with the error and its details. It returns once they have been sent."""
    trailers: dict[str, str | bytes] = {**headers, table.STATUS_TRAILER: encode_status(error)}
    text = error.message[: table.MAX_MESSAGE_CHARACTERS]
    try:
        await context.abort(grpc.StatusCode[error.grpc_status], text, tuple(trailers.items()))
    except grpc.aio.BaseError as end:
        end.__traceback__ = None  # The call keeps it, in a cycle with the call's buffers.


def make_room(size: int) -> None:
    """Before a large message is copied, has glibc give back the memory that is free.

    It keeps the library's small buffers once they are freed, and large copies cannot use them.
    """
    if size > _TRIM_BYTES and sys.platform == "linux" and hasattr(CDLL(None), "malloc_trim"):
        CDLL(None).malloc_trim(0)


def _decoded(name: str, data: bytes, hold: Hold, limits: Limits) -> Any:
    reserve_request(hold, len(data), 0, limits)  # Measuring copies the strings.
    make_room(len(data))
    size, values = measure(name, data, limits.max_values)
    reserve_request(hold, size, values, limits)
    # A file is stored as base64, and so counts for as much as it does over HTTP.
    if not hold.resize(hold.size + len(data) // 3):
        raise no_room()
    try:
        json = decode(name, data)
    except ValueError as error:
        raise errors.InvalidRequestError(str(error)) from None
    if limits.max_depth < _UNREACHABLE_DEPTH and _depth(json) > limits.max_depth:
        raise errors.InvalidRequestError(server_table.too_deep(limits.max_depth))
    if len(data) > table.UNCOUNTED_BYTES:
        reserve_wide_text(hold, json, limits)
    return json


def _depth(json: Any) -> int:
    if not isinstance(json, (dict, list)):
        return 0
    return 1 + max(map(_depth, json.values() if isinstance(json, dict) else json), default=0)
