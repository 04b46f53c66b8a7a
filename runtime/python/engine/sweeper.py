"""Looking after the tasks that nobody else does."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

from ..tables import engine as table
from ..types import TaskState
from .background import Background
from .cancels import Cancels
from .commit import Committer
from .identity import now
from .log import ending
from .push.delivery import Pusher
from .running import Running
from .settings import Settings
from .store.base import Head
from .warnings import logger


@dataclass(slots=True)
class Sweeper:
    """Fails the tasks of dead replicas, takes up their webhooks, and ends or purges old tasks."""

    replica: str
    committer: Committer
    cancels: Cancels
    running: Running
    pusher: Pusher
    settings: Settings
    due: asyncio.Event = field(default_factory=asyncio.Event)
    """Set it to sweep at once."""

    async def start(self, background: Background) -> None:
        """Sweeps once, and from then on in the background."""
        await asyncio.wait([background.spawn(self._sweep())])
        background.spawn(self._keep_sweeping(background))
        if self.settings.retention_seconds:
            background.spawn(self._keep_purging(background, self.settings.retention_seconds))

    async def _sweep(self) -> None:
        """Makes the store and this process agree on who runs what."""
        turns = self.running.turns
        # Turns come and go while the store answers. Asking after each would flood it.
        earlier = {task_id: turn for task_id, turn in turns.items() if turn.is_claimed}
        heads = {head.id: head for head in await self.committer.store.unattended()}
        for task_id in earlier.keys() - heads.keys():
            await earlier[task_id].check()
        ours = earlier | turns
        orphans = [h for h in heads.values() if h.replica != self.replica or h.id not in ours]
        await asyncio.gather(*map(self._interrupt, orphans))
        self.pusher.wake(None)
        patience = self.settings.question_timeout_seconds
        asked_before = max(0, now() - round(patience * 1_000_000)) if patience else 0
        if overdue := await self.committer.store.overdue(now(), asked_before):
            await asyncio.gather(*map(self._expire, overdue))
            self.due.set()  # The store gives only so many at a time.

    async def _expire(self, head: Head) -> None:
        if head.state is TaskState.WORKING:
            await self.committer.end(ending(head, TaskState.FAILED, table.TIMED_OUT, head.version))
        else:
            await self.cancels.cancel(head, table.UNANSWERED, head.version)

    async def _interrupt(self, head: Head) -> None:
        failure = ending(head, TaskState.FAILED, table.INTERRUPTED, head.version)
        if await self.committer.end(failure):
            logger.warning("Task %s lost its handler, and is failed as interrupted", head.id)

    async def _keep_sweeping(self, background: Background) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(self.settings.limits.replica_lease_seconds / 4):
                    await self.due.wait()
            self.due.clear()
            await asyncio.wait([background.spawn(self._sweep())])

    async def _keep_purging(self, background: Background, retention_seconds: float) -> None:
        while True:
            before = max(0, now() - round(retention_seconds * 1_000_000))
            await asyncio.wait([background.spawn(self.committer.store.purge(before))])
            await asyncio.sleep(min(retention_seconds, table.PURGE_SECONDS))
