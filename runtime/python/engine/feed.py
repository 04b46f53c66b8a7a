"""Following a task's log as it grows."""

import asyncio
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from ..core.budget import Budget, Hold
from ..core.timers import Wakeup
from ..errors import TaskNotFoundError, UnavailableError
from ..tables import engine as table
from ..tables.server import SMALL_BYTES
from .store.base import Entry, Store


class Follower:
    """Reads one log from a position on, at its own pace, with no gap or repeat.

    The store is the truth. Entries committed by this replica are also handed over directly, for as
    long as the follower keeps up and its hold on the budget has room.
    """

    def __init__(self, store: Store, task_id: str, position: int, hold: Hold) -> None:
        self._store = store
        self._task_id = task_id
        self._hold = hold
        self._lent = 0
        self._inbox: list[Entry] = []
        self._start = self._end = position
        self._stale = True
        self._closed = False
        self._news = Wakeup()

    async def next(self) -> list[Entry]:
        """The next entries, once there are any. They count as held until the next call."""
        self._lent = 0
        self._hold.resize(self._end - self._start, force=True)
        while not self._inbox:
            if self._stale:
                await self._catch_up()
            elif self._closed:
                raise UnavailableError(table.STREAM_CLOSED)
            else:
                await self._news.wait()
        self._lent = self._end - self._start
        entries, self._inbox, self._start = self._inbox, [], self._end
        return entries

    def hand_over(self, entry: Entry) -> None:
        """Stops counting a large entry that goes to a stream, which counts it from then on."""
        if entry.size > SMALL_BYTES:
            self._lent -= entry.size
            self._hold.resize(self._hold.size - entry.size)

    def offer(self, start: int, stop: int, entries: Sequence[Entry]) -> None:
        """Takes entries that were just committed, if they come next and there is room."""
        comes_next = start == self._end and self._end - self._start < table.READ_BYTES
        if comes_next and self._hold.resize(self._lent + stop - self._start):
            self._inbox += entries
            self._end = stop
        elif stop > self._end:
            self._stale = True
        self._news.wake()

    def wake(self) -> None:
        """Says that the store may hold more."""
        self._stale = True
        self._news.wake()

    def close(self) -> None:
        """Makes `next` raise instead of waiting."""
        self._closed = True
        self._news.wake()

    async def _catch_up(self) -> None:
        self._stale = False
        start = self._start
        try:
            head = await self._store.head(self._task_id)
            if head and head.version <= start:
                return
            span = table.READ_BYTES if self._hold.fits(table.READ_BYTES) else table.SMALL_READ_BYTES
            entries = await self._store.read(self._task_id, start, start + span)
        except UnavailableError:
            self._stale = not self._closed
            await asyncio.sleep(table.READ_RETRY_MILLISECONDS / 1000)
            return
        if head is None or not entries:
            raise TaskNotFoundError(table.DELETED)
        stop = start + sum(entry.size for entry in entries)
        if stop > self._end and self._hold.resize(stop - start):
            self._inbox, self._end = entries, stop
        elif not self._inbox:
            # They are read again once the budget has room for them.
            del entries
            while not (self._closed or self._inbox or self._hold.resize(stop - start)):  # noqa: ASYNC110
                await asyncio.sleep(table.READ_RETRY_MILLISECONDS / 1000)
            self._stale = not self._closed
            return
        if head.version > self._end:
            self._stale = True


class Feed:
    """Everyone on this replica who follows a log."""

    def __init__(self, store: Store, budget: Budget) -> None:
        self._store = store
        self._budget = budget
        self._followers: dict[str, set[Follower]] = {}
        self._closed = False

    @property
    def followed(self) -> Collection[str]:
        """The ids of the tasks that have followers."""
        return self._followers.keys()

    @contextmanager
    def follow(
        self, task_id: str, position: int, budget: Budget | None = None
    ) -> Iterator[Follower]:
        """Follows a task's log from a position, within a call's budget or else the feed's own."""
        hold = Hold(budget or self._budget)
        follower = Follower(self._store, task_id, position, hold)
        if self._closed:
            follower.close()
        followers = self._followers.setdefault(task_id, set())
        followers.add(follower)
        try:
            yield follower
        finally:
            hold.release()
            followers.remove(follower)
            if not followers:
                del self._followers[task_id]

    def publish(self, task_id: str, start: int, stop: int, entries: Sequence[Entry]) -> None:
        """Hands over the entries that this replica committed between two positions."""
        for follower in self._followers.get(task_id, ()):
            follower.offer(start, stop, entries)

    def wake(self, task_id: str | None) -> None:
        """Sends the followers of one task, or of all, to the store."""
        for key in self._followers if task_id is None else (task_id,):
            for follower in self._followers.get(key, ()):
                follower.wake()

    def close(self) -> None:
        """Ends every follower, once it has read what there is."""
        self._closed = True
        for followers in self._followers.values():
            for follower in followers:
                follower.close()
