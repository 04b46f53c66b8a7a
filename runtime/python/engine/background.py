"""Work that no request waits for."""

import asyncio
from collections.abc import Coroutine
from typing import TypeVar

from ..core.timers import wait_until
from ..errors import UnavailableError
from .warnings import logger

T = TypeVar("T")


class Background:
    """Keeps tasks alive until they end, and logs their failures."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[object]] = set()

    def spawn(self, work: Coroutine[object, object, T]) -> asyncio.Task[T]:
        """Starts a task. One that the store fails is dropped: the next sweep makes up for it."""
        task = asyncio.create_task(work)
        self.adopt(task)
        return task

    def adopt(self, task: asyncio.Task[object]) -> None:
        """Looks after a task that is already running."""
        self._tasks.add(task)
        task.add_done_callback(self._done)

    async def cancel(self) -> None:
        """Cancels every task, and gives each a moment to clean up."""
        for task in self._tasks:
            task.cancel()
        await wait_until(lambda: not self._tasks, 1)

    def _done(self, task: asyncio.Task[object]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, UnavailableError):
            logger.error("Background work failed", exc_info=error)
