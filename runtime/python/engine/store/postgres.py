"""PostgreSQL: a pool for statements, and one connection that listens and renews the lease."""

from collections.abc import Sequence
from contextlib import suppress

from pydantic_core import to_json

from ...errors import UnavailableError
from ...tables import store as table
from . import sql
from .base import Membership, StoreSetupError
from .group import GroupCommit
from .postgres_listener import Listener
from .postgres_pool import FAILURES, Pool
from .postgres_url import Location
from .relational import Database, Outages, Row, Write


class Postgres(Database):
    """The database that replicas share."""

    sql = sql.POSTGRES

    def __init__(self, location: Location, membership: Membership) -> None:
        outages = Outages()
        self._replica = membership.replica
        self._pool = Pool(location, outages)
        self._listener = Listener(self._pool, membership, outages)
        self._group = GroupCommit(self._commit, table.GROUPS_AT_ONCE, _fitting)
        most_of_lease = membership.limits.replica_lease_seconds * 750
        self._seconds = max(table.COMMIT_MS, min(table.STATEMENT_MS, most_of_lease)) / 1000

    async def open(self) -> None:
        try:
            server = await self._pool.server()
            await server.connections.execute(sql.POSTGRES_MIGRATE)
            await self._listener.start(server)
        except FAILURES as error:
            await self._pool.close()
            raise StoreSetupError(f"Cannot use PostgreSQL: {str(error) or repr(error)}") from None

    async def close(self) -> None:
        await self._listener.stop()
        # If this fails, the lease runs out instead.
        with suppress(UnavailableError):
            seconds = table.COMMIT_MS / 1000
            await self._pool.run(self.sql.remove_replica, [self._replica], seconds, writes=True)
        await self._pool.close()

    async def query(self, statement: str, *parameters: object) -> Sequence[Row]:
        return await self._pool.run(statement, parameters, self._seconds, writes=False)

    async def execute(self, statement: str, *parameters: object) -> Sequence[Row]:
        return await self._pool.run(statement, parameters, self._seconds, writes=True)

    async def write(self, write: Write) -> bool:
        return await self._group.submit(write)

    async def _commit(self, group: list[Write]) -> list[bool]:
        tasks = to_json({write.task_id: write.task for write in group}).decode()
        entries = to_json([entry for write in group for entry in write.entries]).decode()
        seconds = (table.COMMIT_MS + len(entries) / table.COMMIT_BYTES_PER_MS) / 1000
        parameters = (tasks, entries, self._replica)
        rows = await self._pool.run(sql.POSTGRES_WRITE_TASKS, parameters, seconds, writes=True)
        changed = {row[0] for row in rows}
        return [write.task_id in changed for write in group]


def _fitting(waiting: list[Write]) -> int:
    """One statement takes a bounded size, and at most one write to a task."""
    task_ids, size = set[str](), 0
    for write in waiting:
        if size >= table.GROUP_BYTES or write.task_id in task_ids:
            break
        task_ids.add(write.task_id)
        size += write.size + table.WRITE_OVERHEAD_BYTES
    return len(task_ids)
