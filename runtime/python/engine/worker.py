"""A process that carries on an agent's deferred tasks, and serves nothing."""

from typing import Self

from ..core.agent_id import agent_id
from ..core.budget import Budget
from ..core.settings import setting
from ..limits import Limits
from ..tables import engine as table
from ..types import AgentCard
from .commit import Committer
from .deferred import DeferredTask, take
from .feed import Feed
from .identity import new_id
from .store import Store, create_store
from .store.base import Membership


class Worker:
    """Opens an agent's store. The agent's replicas tell subscribers and webhooks what it writes.

    >>> async with Worker("reports") as worker:
    ...     task = await worker.take(task_id)
    ...     await task.finish("The report.")

    Args:
        agent: The agent's card, or its id, which is its name unless its contract gives one.
        database_url: The agent's database. Defaults to `DATABASE_URL`.
    """

    def __init__(
        self,
        agent: str | AgentCard,
        *,
        database_url: str | None = None,
        store: Store | None = None,
        limits: Limits | None = None,
    ) -> None:
        store = store or setting(database_url or None, "DATABASE_URL", create_store)
        if store is None:
            raise ValueError(table.WORKER_NEEDS_DATABASE)
        self._agent = agent if isinstance(agent, str) else agent_id(agent)
        feed = Feed(store, Budget(0))
        self._committer = Committer(store, feed, limits or Limits(), lambda _: None)

    async def take(self, task_id: str) -> DeferredTask:
        """The handle of one of the agent's tasks, whoever owns it. Raises `TaskNotFoundError`."""
        return await take(self._committer, task_id)

    async def __aenter__(self) -> Self:
        membership = Membership(self._agent, new_id(), self._committer.limits, lambda _: None, list)
        await self._committer.store.open(membership)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._committer.store.close()
