"""Waiting."""

from asyncio import Future, get_running_loop, sleep
from collections.abc import Callable
from time import monotonic

TICK_SECONDS = 0.001
"""The shortest time that a timer can wait."""
_POLL_SECONDS = 0.01


class Wakeup:
    """Lets one task sleep until another wakes it, at a fraction of the cost of an `Event`."""

    _woken: Future[None] | None = None

    async def wait(self, seconds: float | None = None) -> None:
        """Returns on the next `wake`, or after `seconds`."""
        loop = get_running_loop()
        self._woken = loop.create_future()
        timer = None if seconds is None else loop.call_later(seconds, self.wake)
        try:
            await self._woken
        finally:
            if timer:
                timer.cancel()

    def wake(self) -> None:
        """Ends the wait, if there is one."""
        if self._woken and not self._woken.done():
            self._woken.set_result(None)


async def wait_until(condition: Callable[[], bool], seconds: float) -> None:
    """Waits for a condition, or until the time is up.

    It polls, so it is only for rare waits, and keeps notifications off the path of usual calls.
    """
    deadline = monotonic() + seconds
    while not condition() and monotonic() < deadline:  # noqa: ASYNC110
        await sleep(_POLL_SECONDS)
