"""Where tasks are kept: in memory, in SQLite or in PostgreSQL."""

from collections.abc import Callable

from ...limits import Limits
from .base import Store
from .memory import MemoryStore
from .relational import RelationalStore

__all__ = ["create_store"]


def create_store(
    url: str, agent: str, replica: str, limits: Limits, on_change: Callable[[str | None], None]
) -> Store:
    """The store that `url` names, not yet open.

    It calls `on_change` with a task's id when another replica changed that task, and with None
    when any task may have changed.
    """
    scheme, _, path = url.partition(":")
    if url == "memory:":
        return MemoryStore(limits)
    if scheme == "sqlite" and path not in ("", ":memory:"):
        from .sqlite import Sqlite

        return RelationalStore(Sqlite(path, replica, on_change), agent, replica)
    if scheme in ("postgres", "postgresql"):
        try:
            from .postgres import Postgres
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(
                "A PostgreSQL store needs asyncpg: install a2a-bindings[postgres]."
            ) from error
        database = Postgres(url, replica, limits.replica_lease_seconds, on_change)
        return RelationalStore(database, agent, replica)
    # The URL may hold a password, so it stays out of the message.
    raise ValueError("The database URL must be memory:, sqlite:PATH or postgres://...")
