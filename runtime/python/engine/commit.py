"""The one way by which a change reaches the store."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from ..errors import UnavailableError
from ..limits import Limits
from ..tables import engine as table
from .feed import Feed
from .store.base import Change, Head, Store, is_in_doubt

T = TypeVar("T")


@dataclass(slots=True)
class Committer:
    """Writes changes, finds out what became of one whose answer was lost, and tells followers."""

    store: Store
    feed: Feed
    limits: Limits
    on_outside_change: Callable[[str], None]
    """Is given the id of a task that was ended or resumed from outside a turn."""

    async def commit(self, change: Change, is_wanted: Callable[[], bool] | None = None) -> bool:
        """Whether the change was stored. False if another change to the task came first.

        With `is_wanted` it waits out a store that is down for as long as that holds. Without, it
        raises `UnavailableError`: at once if nothing was written, or else after a replica's lease.
        """
        try:
            stored = await self.store.write(change)
        except UnavailableError as error:
            if is_wanted is None and not is_in_doubt(error):
                raise
            deadline = time.monotonic() + self.limits.replica_lease_seconds
            stored = await self._retry(change, is_wanted or (lambda: time.monotonic() < deadline))
        if stored and change.base:
            self.feed.publish(change.head.id, change.base, change.head.version, change.entries)
        elif change.base != 0:
            self.feed.wake(change.head.id)
        return stored

    async def follow_up(self, claimed: Head, step: Callable[[], Awaitable[object]]) -> bool:
        """Repeats a step after a claim until the store takes it. False if the task was lost."""
        with suppress(UnavailableError):
            await step()
            return True
        await retry_while_down(step)
        stored = await retry_while_down(partial(self.store.head, claimed.id))
        return stored is not None and stored.replica == claimed.replica

    async def end(self, ending: Change) -> bool:
        """Commits a change that ends a task from outside its turn."""
        try:
            return await self.commit(ending)
        finally:
            self.on_outside_change(ending.head.id)

    async def _retry(self, change: Change, is_wanted: Callable[[], bool]) -> bool:
        pause = table.FIRST_RETRY_MILLISECONDS
        while is_wanted():
            await asyncio.sleep(pause / 1000)
            pause = min(2 * pause, table.MAX_RETRY_MILLISECONDS)
            with suppress(UnavailableError):
                # An attempt that seemed to fail may be the very write that this one loses to.
                return await self.store.write(change) or await self.holds(change)
        raise UnavailableError(table.OUTCOME_UNKNOWN)

    async def holds(self, change: Change) -> bool:
        """Whether the store has this very change."""
        ours, stored = change.head, await self.store.head(change.head.id)
        if stored is None or ours.replica not in (None, stored.replica):
            return False
        if change.base is None:
            return (stored.status, stored.updated_at) == (ours.status, ours.updated_at)
        return await self.store.read(ours.id, change.base, ours.version) == list(change.entries)


async def retry_while_down(step: Callable[[], Awaitable[T]]) -> T:
    """Repeats a step for as long as the store is down."""
    while True:
        with suppress(UnavailableError):
            return await step()
        await asyncio.sleep(table.READ_RETRY_MILLISECONDS / 1000)
