"""An agent's options, and what they come to with the environment and the defaults applied."""

import math
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..core.settings import setting
from ..limits import Limits
from ..server import ServerOptions, Service
from ..types import AgentCard, Task
from .context import Admission, Admit
from .push.guard import Guard
from .store import Store, create_store

CancelHook = Callable[[Task], object]


class AgentOptions(ServerOptions, total=False):
    """The settings that every kind of agent takes."""

    database_url: str | None
    """`memory:`, `sqlite:PATH` or `postgres://...`. By default `DATABASE_URL`, or else memory."""
    store: Store | None
    """A store of your own, in place of `database_url`."""
    retention_seconds: float | None
    """How long finished tasks are kept. By default `RETENTION_SECONDS`, or else for ever."""
    question_timeout_seconds: float | None
    """Cancels a task that waits this long for its caller. By default `QUESTION_TIMEOUT_SECONDS`."""
    webhook_allow: Sequence[str] | None
    """Private hosts, addresses and networks that webhooks may reach. By default `WEBHOOK_ALLOW`."""
    anonymous_listing: bool
    """Lets anonymous callers list tasks, and so see each other's."""
    on_start: Callable[[], Awaitable[object]] | None
    """Runs before the first call."""
    on_stop: Callable[[], Awaitable[object]] | None
    """Runs after the last handler."""
    on_cancel: CancelHook | None
    """Runs in the background when a task is canceled while it waits or is deferred, which no
    handler sees. It gets the task as it stood before."""
    wrap: Callable[[Service], Service] | None
    """Is given the engine, and returns the `Service` to serve in its place."""


@dataclass
class Settings:
    """Raises for an option or a variable that cannot be used."""

    card: AgentCard
    extended_card: AgentCard | None
    admit: Admit | Admission
    options: AgentOptions

    def __post_init__(self) -> None:
        options = self.options
        self.limits = options.get("limits") or Limits()
        store, url = options.get("store"), options.get("database_url") or None
        self.store = store or setting(url, "DATABASE_URL", create_store) or create_store("memory:")
        retention = options.get("retention_seconds")
        self.retention_seconds = setting(retention, "RETENTION_SECONDS", _seconds)
        patience = options.get("question_timeout_seconds")
        self.question_timeout_seconds = setting(patience, "QUESTION_TIMEOUT_SECONDS", _seconds)
        self.guard = setting(options.get("webhook_allow"), "WEBHOOK_ALLOW", Guard) or Guard(())


def _seconds(given: str | float) -> float:
    with suppress(ValueError):
        if 0 < float(given) < math.inf:
            return float(given)
    raise ValueError(f"The time must be a positive number of seconds, not {given!r}.")
