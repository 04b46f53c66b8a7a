"""Committing the output of a running handler."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import ClassVar

from ..core.budget import Hold
from ..core.timers import TICK_SECONDS, Wakeup
from ..errors import UnavailableError
from ..tables import engine as table
from .output import Output
from .store.base import Change, Entry, Head
from .warnings import logger

Commit = Callable[[Change, Callable[[], bool]], Awaitable[bool]]


class Listener:
    """Hears what becomes of a writer's output. This base ignores it."""

    def reveal(self) -> None:
        """The handler has written something, so there is a task for certain."""

    def abandon(self, lost: Change | None = None) -> None:
        """The task has ended, and `lost` was not stored. This must close the writer."""


@dataclass(slots=True, eq=False)
class Writer:
    """Commits output in order and in batches, and holds back a handler that outruns the store.

    While many turns write, each gathers its output for a moment, so that several tokens share a
    commit and a write to the socket.
    """

    head: Head
    """The head as committed."""
    output: Output
    _commit: Commit
    _committed: list[Entry] | None
    _listener: Listener | None
    _hold: Hold
    is_over: bool = False
    """Whether the handler may write no more."""
    _flusher: asyncio.Task[None] | None = None
    _yield_by: float = math.inf
    _commit_at: float = 0.0
    _has_written: bool = False
    _gathering: Wakeup = field(default_factory=Wakeup)
    _last_slot: ClassVar[float] = 0.0
    """When the newest batch of any writer is to be committed."""

    async def ready(self) -> Output:
        """Waits until the handler may write. What it then writes is committed when it yields."""
        while self._flusher and self._is_behind() and not self.is_over:
            self._stop_gathering()
            await asyncio.shield(self._flusher)
        if self.is_over or self._listener is None:
            raise asyncio.CancelledError
        if not self._has_written:
            self._has_written = True
            self._listener.reveal()
        elif not self.output.queue.entries:
            now, slot = time.monotonic(), Writer._last_slot + 1 / table.BATCHES_PER_SECOND
            latest = now + table.MAX_GATHER_MILLISECONDS / 1000
            self._commit_at = Writer._last_slot = min(max(slot, now), latest)
        if self._flusher is None:
            self._flusher = asyncio.create_task(self._flush())
            self._yield_by = time.monotonic() + table.TIME_SLICE_MILLISECONDS / 1000
        return self.output

    def finish(self) -> Awaitable[None]:
        """Commits all that is queued."""
        self._stop_gathering()
        return self._flusher or self._flush()

    def close(self) -> None:
        """Drops what is queued, and stops retrying."""
        self._listener = None
        self._stop_gathering()
        self._hold.release()

    def _stop_gathering(self) -> None:
        self._commit_at = 0.0
        self._gathering.wake()

    def _is_behind(self) -> bool:
        return self.output.queue.size >= table.BATCH_BYTES or time.monotonic() > self._yield_by

    def _is_open(self) -> bool:
        return self._listener is not None

    async def _flush(self) -> None:
        self._yield_by = math.inf
        while self.output.queue.entries and self._listener:
            if self._commit_at and (wait := self._commit_at - time.monotonic()) > TICK_SECONDS:
                await self._gathering.wait(wait)
            if self._listener:
                await self._commit_batch()
        self._flusher = None

    async def _commit_batch(self) -> None:
        queue, hold = self.output.queue, self._hold
        change, fits = self.output.change(self.head)
        held = hold.size
        hold.resize(held + queue.size, force=True)
        queue.clear()
        try:
            stored = await self._commit(change, self._is_open)
        except Exception as error:
            stored = False
            if not isinstance(error, UnavailableError):
                logger.exception("Could not store task %s", self.head.id)
        if stored:
            self.head = change.head
        if stored and self._committed is not None:
            self._committed += change.entries
        else:
            hold.resize(min(held, hold.size), force=True)
        if self._listener and not (stored and fits):
            rest = queue.change(change.head) if queue.entries else change
            entries = [*change.entries, *queue.entries]
            self._listener.abandon(None if stored else Change(rest.head, entries, change.base))
