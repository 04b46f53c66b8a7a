"""Puts the engine's parts together, for one run from start to drain."""

from functools import partial

from ..core.agent_id import agent_id
from ..core.budget import Budget
from ..core.timers import wait_until
from ..tables import engine as table
from .background import Background
from .cancels import Cancels
from .commit import Committer
from .conversation import recall
from .feed import Feed
from .identity import new_id
from .intake import Intake
from .policy import Policy
from .push.configs import Configs
from .push.delivery import Pusher
from .running import Running
from .settings import Settings
from .store.base import Membership
from .sweeper import Sweeper
from .tasks import Tasks
from .turn import Host


class Replica:
    """One of the processes that share an agent's store. No part refers back to it."""

    def __init__(self, settings: Settings) -> None:
        card, limits, own_id = settings.card, settings.limits, new_id()
        store = self.store = settings.store
        self._membership = Membership(agent_id(card), own_id, limits, self._changed, self._watched)
        self.background = Background()
        self._feed = Feed(store, Budget(limits.max_buffered_bytes))
        self.running = Running(limits)
        self._pusher = Pusher(settings, self._feed, self.background)
        self.committer = Committer(store, self._feed, limits, self._changed_here)
        self.cancels = Cancels(self.committer, self.background, settings.options.get("on_cancel"))
        self._sweeper = Sweeper(
            own_id, self.committer, self.cancels, self.running, self._pusher, settings
        )
        self.tasks = Tasks(agent_id(card), store, self._feed, limits)
        self.configs = Configs(card, store, self._pusher, limits)
        on_end, on_lost = self.running.turns.pop, self.cancels.report_lost
        host = Host(self.committer, self.background, partial(recall, store), on_end, on_lost)
        policy = Policy(card, settings.extended_card)
        self.intake = Intake(own_id, settings, policy, host, self.running, self.tasks, self.configs)

    async def start(self) -> None:
        """Opens the store, and takes over what dead replicas left in it."""
        await self.store.open(self._membership)
        await self._sweeper.start(self.background)

    async def drain(self) -> None:
        """Ends the running turns, lets their last events out, and closes the store."""
        await self.running.drain()
        self._feed.close()
        await wait_until(self._is_quiet, table.FLUSH_SECONDS)
        await self.background.cancel()
        await self._pusher.close()
        await self.store.close()

    def _is_quiet(self) -> bool:
        return not (self._pusher.held or self._feed.followed or self.cancels.calls)

    def _watched(self) -> list[str]:
        return [*self.running.turns, *self._feed.followed]

    def _changed_here(self, task_id: str) -> None:
        self._changed(task_id)
        self._pusher.wake(task_id)

    def _changed(self, task_id: str | None) -> None:
        self._feed.wake(task_id)
        if task_id is None:
            self._sweeper.due.set()
        elif turn := self.running.turns.get(task_id):
            self.background.spawn(turn.check())
