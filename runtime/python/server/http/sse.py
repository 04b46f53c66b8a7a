"""Turns a service's events into Server-Sent Events."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager
from typing import Any

from ...core.budget import Hold
from ...core.timers import Wakeup
from ...tables import server as table
from ..encoded import Pieces
from ..memory import reserve_answer

KEEP_ALIVE = b": keep-alive\n\n"
STREAM_HEADERS = {
    "content-type": "text/event-stream",
    "cache-control": table.STREAM_CACHE_CONTROL,
    "x-accel-buffering": "no",
}

_Stream = AbstractAsyncContextManager[AsyncIterator[Any]]


def error_frame(json: bytes) -> bytes:
    """The event that ends a stream with an error."""
    return b"event: error\ndata: %b\n\n" % json


class EventPump:
    """Reads events in a task of its own, so that all those that are ready go out in one write.

    It reads at most one batch ahead: a slow caller slows the service's iterator.
    """

    def __init__(self, stream: _Stream, encode: Callable[[Any], Pieces], hold: Hold) -> None:
        self._hold = hold
        self._taken = 0
        self._finished = False
        self.error: Exception | None = None
        self._batch: Pieces = []
        self._size = 0
        self._news, self._room = Wakeup(), Wakeup()
        self._reader = asyncio.create_task(self._read(stream, encode))

    @property
    def exhausted(self) -> bool:
        """Whether the last frame has been taken."""
        return self._finished and not self._batch

    async def take(self, seconds: float) -> Pieces:
        """The frames that are ready. Empty after about `seconds` with none, or at the end."""
        if self._taken:
            self._taken = 0
            self._hold.unwatch()
            self._hold.resize(self._size // table.ANSWER_DIVISOR)
        if not (self._batch or self._finished):
            await self._news.wait(seconds - time.monotonic() % (seconds / table.KEEP_ALIVE_MOMENTS))
        batch, self._batch = self._batch, []
        self._taken, self._size = self._size, 0
        self._room.wake()
        return batch

    def stop(self) -> None:
        """Ends the stream after the frames already read, and closes the service's iterator."""
        if not self._finished:
            self._finished = True
            self._news.wake()
            self._reader.cancel()

    def _add(self, json: Pieces) -> None:
        size = sum(map(len, json))
        reserve_answer(self._hold, self._taken + self._size + size, repeatable=False)
        # Joined, a small event takes a fraction of the memory.
        frame: Pieces = [b"data: ", *json, b"\n\n"]
        self._batch += frame if size > table.BATCH_BYTES else [b"".join(frame)]
        self._size += size

    async def _read(self, stream: _Stream, encode: Callable[[Any], Pieces]) -> None:
        try:
            async with stream as events:
                async for event in events:
                    self._add(encode(event))
                    del event
                    self._news.wake()
                    if self._size >= table.BATCH_BYTES:
                        await self._room.wait()
        except Exception as error:
            self.error = error
        finally:
            self._finished = True
            self._news.wake()
