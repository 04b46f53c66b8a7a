"""Gathers the writes that are waiting, so that they share a commit."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from ...core.timers import TICK_SECONDS
from ...errors import UnavailableError

T = TypeVar("T")
R = TypeVar("R")


class GroupCommit(Generic[T, R]):
    """A write that comes alone does not wait for others.

    Commits are spread over the time that one takes. Far from the database they would otherwise
    leave together, and a write that just missed them would wait a whole round trip.

    Args:
        commit: Applies writes as one transaction, and gives the result of each.
        at_once: How many commits may be under way.
        fitting: How many of the waiting writes the next commit takes.
    """

    def __init__(
        self,
        commit: Callable[[list[T]], Awaitable[Sequence[R]]],
        at_once: int = 1,
        fitting: Callable[[list[T]], int] = len,
    ) -> None:
        self._commit, self._at_once, self._fitting = commit, at_once, fitting
        self._writes: list[T] = []
        self._futures: list[asyncio.Future[R]] = []
        self._workers: set[asyncio.Task[object] | None] = set()
        self._began, self._seconds = 0.0, TICK_SECONDS

    def submit(self, write: T) -> Awaitable[R]:
        """The write's result, once it is committed."""
        loop = asyncio.get_running_loop()
        if not self._writes and len(self._workers) < self._at_once:
            self._workers.add(loop.create_task(self._work()))
        self._writes.append(write)
        self._futures.append(loop.create_future())
        return self._futures[-1]

    async def _work(self) -> None:
        try:
            while self._writes:
                pause = self._began + self._seconds / self._at_once - time.monotonic()
                await (asyncio.sleep(pause) if pause > TICK_SECONDS else self._take_group())
        finally:
            self._workers.discard(asyncio.current_task())

    async def _take_group(self) -> None:
        count, began = self._fitting(self._writes), time.monotonic()
        writes, futures, self._began = self._writes[:count], self._futures[:count], began
        del self._writes[:count], self._futures[:count]
        await self._apply(writes, futures)
        # One slow commit must not hold back the next ones.
        self._seconds = min(time.monotonic() - began, 2 * self._seconds)
        # Most of those who waited write again at once, and so still catch the next commit.
        await asyncio.sleep(0)

    async def _apply(self, writes: list[T], futures: list[asyncio.Future[R]]) -> None:
        try:
            for future, result in zip(futures, await self._commit(writes), strict=True):
                if not future.done():
                    future.set_result(result)
        except Exception as error:
            # A write that the database refuses is no reason to fail the others.
            is_shared = isinstance(error, UnavailableError) or len(writes) == 1
            for write, future in zip(writes, futures, strict=True):
                if not is_shared:
                    await self._apply([write], [future])
                elif not future.done():
                    future.set_exception(error)
