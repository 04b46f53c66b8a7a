"""The store on a SQL database, whichever it is."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple, Protocol

from ...errors import UnavailableError
from ...tables import store as table
from ...types import TaskState
from ..warnings import Warnings, logger
from .base import Change, Entry, Head, Kind, Membership, Query, Store, Webhook
from .compaction import compact, is_worth_compacting, may_compact, unpack
from .sql import Statements

Row = Sequence[Any]


class Write(NamedTuple):
    """A change, as the parameters of SQLite's `write_task` and `insert_entry`."""

    task_id: str
    size: int
    task: Row
    entries: Sequence[Row]


class Database(Protocol):
    """What differs between SQLite and PostgreSQL. It also keeps the table of live replicas."""

    sql: Statements

    async def open(self) -> None:
        """See `Store.open`."""

    async def close(self) -> None:
        """See `Store.close`."""

    async def query(self, statement: str, *parameters: object) -> Sequence[Row]:
        """Runs a statement that only reads."""

    def execute(self, statement: str, *parameters: object) -> Awaitable[Sequence[Row]]:
        """Runs a statement that writes, and commits it."""

    async def write(self, write: Write) -> bool:
        """See `Store.write`."""


class Outages(Warnings):
    """Reports a database's failures without a line in the log for every call."""

    def __init__(self) -> None:
        super().__init__(table.OUTAGE_LOG_PAUSE_MS / 1000)

    def report(self, cause: BaseException, *, in_doubt: bool = False) -> UnavailableError:
        """Logs why the database failed, and gives the error that callers may see."""
        self.warn(f"The task store is unavailable: {cause!r}")
        return UnavailableError(table.STORE_UNAVAILABLE, retry_after=None if in_doubt else 1)


class RelationalStore(Store):
    """Turns each request of the engine into one of the shared statements."""

    def __init__(self, connect: Callable[[Membership], Database]) -> None:
        self._connect = connect
        self._written_at = -math.inf
        self._is_failing = False
        self._to_compact: deque[str] = deque(maxlen=table.COMPACT_BACKLOG)
        self._compactor: asyncio.Task[None] | None = None

    async def open(self, membership: Membership) -> None:
        self._agent, self._replica = membership.agent, membership.replica
        self._database = self._connect(membership)
        self._sql = self._database.sql
        await self._database.open()

    async def close(self) -> None:
        self._to_compact.clear()
        if self._compactor:
            await self._compactor
        await self._database.close()

    async def check(self) -> None:
        is_proven = time.monotonic() - self._written_at < table.PROVEN_WRITABLE_MS / 1000
        if is_proven and not self._is_failing:
            await self.head("")
            return
        size = table.PROBE_BYTES if self._is_failing else 0
        await self._database.execute(self._sql.put_probe, self._replica, size)
        await self._database.execute(self._sql.delete_probe, self._replica)
        self._written_at, self._is_failing = time.monotonic(), False

    async def write(self, change: Change) -> bool:
        head, key = change.head, change.resend_key
        size = rest = sum(entry.size for entry in change.entries)
        task = (
            *(head.id, head.state.value, head.status.decode(), head.updated_at, head.replica),
            *(head.state.is_terminal, head.listed, size, self._agent, head.owner),
            *(head.context_id, head.deadline, key, change.base),
        )
        entries = []
        for entry in change.entries:
            entries.append((head.id, rest, entry.size, entry.kind, key, entry.body.decode()))
            rest, key = rest - entry.size, None
        try:
            is_written = await self._database.write(Write(head.id, size, task, entries))
        except UnavailableError:
            self._is_failing = True
            raise
        if is_written and may_compact(head):
            self._to_compact.append(head.id)
            self._compactor = self._compactor or asyncio.create_task(self._compact_all())
        return is_written

    async def head(self, task_id: str) -> Head | None:
        return next(iter(await self._heads(self._sql.get_task, task_id, self._agent)), None)

    async def find_resend(self, key: str) -> Head | None:
        return next(iter(await self._heads(self._sql.find_resend, key)), None)

    async def read(
        self, task_id: str, start: int, stop: int, kind: Kind | None = None
    ) -> list[Entry]:
        rows = await self._database.query(self._sql.read_log, task_id, start, stop, kind or "")
        return unpack(rows, start, stop, kind)

    async def page(self, query: Query) -> tuple[list[Head], int]:
        select, count = self._sql.list_tasks, self._sql.count_tasks
        if query.context_id:
            select, count = self._sql.list_context_tasks, self._sql.count_context_tasks
        elif query.state:
            select, count = self._sql.list_state_tasks, self._sql.count_state_tasks
        state = query.state.value if query.state else ""
        filters = (query.owner, query.since, state, query.context_id or "", query.with_replies)
        heads, [(total,)] = await asyncio.gather(
            self._heads(select, *filters, *query.before, query.limit),
            self._database.query(count, *filters),
        )
        return heads, total

    async def unattended(self) -> list[Head]:
        return await self._heads(self._sql.list_unattended_tasks, self._agent, self._replica)

    async def overdue(self, now: int, asked_before: int) -> list[Head]:
        statement = self._sql.list_overdue_tasks
        return await self._heads(statement, self._agent, now, asked_before, table.SWEEP_TASKS)

    async def purge(self, before: int) -> None:
        statement = self._sql.purge_tasks
        while await self._database.execute(statement, self._agent, before, table.SWEEP_TASKS):
            pass

    async def put_webhook(self, webhook: Webhook, limit: int) -> bool:
        ids, config = (webhook.task_id, webhook.id), webhook.config.decode()
        parameters = (*ids, config, webhook.protocol_version, webhook.position, limit)
        return bool(await self._database.execute(self._sql.put_webhook, *parameters))

    async def webhooks(self, task_id: str) -> list[Webhook]:
        return list(map(_webhook, await self._database.query(self._sql.list_webhooks, task_id)))

    async def delete_webhook(self, task_id: str, webhook_id: str) -> None:
        await self._database.execute(self._sql.delete_webhook, task_id, webhook_id)

    async def due_webhooks(self, task_id: str | None) -> list[Webhook]:
        statement = self._sql.list_due_task_webhooks if task_id else self._sql.list_due_webhooks
        rows = await self._database.query(statement, task_id or self._agent, self._replica)
        return [_webhook(row) for row in rows]

    async def advance_webhook(self, webhook: Webhook, position: int) -> Webhook | None:
        rows = await self._database.execute(
            self._sql.advance_webhook, webhook.task_id, webhook.id, self._replica, position
        )
        return _webhook(rows[0]) if rows else None

    async def release_webhook(self, webhook: Webhook) -> None:
        await self._database.execute(
            self._sql.release_webhook, webhook.task_id, webhook.id, self._replica
        )

    async def _compact_all(self) -> None:
        while self._to_compact:
            task_id = self._to_compact.popleft()
            try:
                await self._compact(task_id)
            except Exception as error:
                logger.warning("Task %s stays uncompacted: %r", task_id, error)
        self._compactor = None

    async def _compact(self, task_id: str) -> None:
        [(count,)] = await self._database.query(self._sql.count_entries, task_id)
        head = await self.head(task_id) if count >= table.COMPACT_MIN_ENTRIES else None
        if head and may_compact(head) and is_worth_compacting(head, count):
            rows = await asyncio.to_thread(compact, head, await self.read(task_id, 0, head.version))
            await self._database.execute(self._sql.compact_log, task_id, rows)

    async def _heads(self, statement: str, *parameters: object) -> list[Head]:
        return [_head(row) for row in await self._database.query(statement, *parameters)]


def _head(row: Row) -> Head:
    task_id, owner, context_id, state, status, at, version, replica, listed, deadline = row
    state, status, listed = TaskState(state), status.encode(), bool(listed)
    return Head(task_id, owner, context_id, state, status, at, version, replica, listed, deadline)


def _webhook(row: Row) -> Webhook:
    task_id, webhook_id, config, protocol_version, position = row
    return Webhook(task_id, webhook_id, config.encode(), protocol_version, position)
