"""SQLite: one durable commit for all the writes that are waiting, and a lock file per replica."""

import asyncio
import os
import sqlite3
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from ...errors import UnavailableError
from ...tables import store as table
from . import sql
from .base import Membership, StoreSetupError
from .group import GroupCommit
from .relational import Database, Outages, Row, Write

T = TypeVar("T")
_Job = Callable[[], Sequence[Row]]

_BUSY_SECONDS = table.SQLITE_BUSY_MS / 1000
_SCANS = {sql.SQLITE.count_tasks, sql.SQLITE.count_state_tasks, sql.SQLITE.count_context_tasks}


class Sqlite(Database):
    """Short statements run on the event loop. Counts, and waits for a lock or the disk, do not.

    On a thread, every step of a statement would queue for the interpreter's lock.
    """

    sql = sql.SQLITE

    def __init__(self, path: str, membership: Membership) -> None:
        self._path = Path(path).resolve()
        self._replica = membership.replica
        self._on_change = membership.on_change
        self._thread = ThreadPoolExecutor(1, "a2a-sqlite")
        self._scan_thread = ThreadPoolExecutor(1, "a2a-sqlite-scan")
        self._group = GroupCommit(self._commit)
        self._closed = False
        self._outages = Outages()

    async def open(self) -> None:
        try:
            await self._on_thread(self._connect)
        except (OSError, sqlite3.Error) as error:
            raise StoreSetupError(f"Cannot open the SQLite file {self._path}: {error}") from None
        await self.execute(sql.SQLITE_ADD_REPLICA, self._replica)
        await self._remove_dead_replicas()
        self._watcher = asyncio.create_task(self._watch())

    async def close(self) -> None:
        self._watcher.cancel()
        last_write = self.execute(self.sql.remove_replica, self._replica)
        self._closed = True
        with suppress(UnavailableError):
            await last_write
        await asyncio.to_thread(self._scan_thread.shutdown)
        for connection in (self._reader, self._scanner, self._writer, self._lock):
            await self._on_thread(connection.close)
        self._lock_path(self._replica).unlink(missing_ok=True)
        self._thread.shutdown()

    async def query(self, statement: str, *parameters: object) -> Sequence[Row]:
        self._require_open()
        try:
            if statement not in _SCANS:
                # This connection never waits for a lock. If it meets one, the other takes over.
                with suppress(sqlite3.OperationalError):
                    return self._reader.execute(statement, parameters).fetchall()
            return await asyncio.get_running_loop().run_in_executor(
                self._scan_thread, lambda: self._scanner.execute(statement, parameters).fetchall()
            )
        except sqlite3.OperationalError as error:
            raise self._outages.report(error) from error

    def execute(self, statement: str, *parameters: object) -> Awaitable[Sequence[Row]]:
        self._require_open()
        return self._group.submit(lambda: self._writer.execute(statement, parameters).fetchall())

    async def write(self, write: Write) -> bool:
        self._require_open()
        return bool(await self._group.submit(lambda: self._apply(write)))

    def _apply(self, write: Write) -> Sequence[Row]:
        written = self._writer.execute(sql.SQLITE_WRITE_TASK, write.task).fetchall()
        if written:
            self._writer.executemany(sql.SQLITE_INSERT_ENTRY, write.entries)
        return written

    async def _commit(self, jobs: list[_Job]) -> list[Sequence[Row]]:
        try:
            await self._on_thread(lambda: self._writer.execute("BEGIN IMMEDIATE"))
            results = [job() for job in jobs]
            await self._on_thread(self._writer.commit)
            return results
        except sqlite3.OperationalError as error:
            raise self._outages.report(error) from error
        finally:
            with suppress(sqlite3.Error):
                self._writer.rollback()

    async def _watch(self) -> None:
        """SQLite cannot notify, so this looks for other processes' commits, and their deaths."""
        seen = 0
        while True:
            for _ in range(table.SQLITE_POLLS_PER_REAP):
                await asyncio.sleep(table.SQLITE_POLL_MS / 1000)
                with suppress(UnavailableError):
                    seen = await self._report_changes(seen)
            with suppress(UnavailableError):
                await self._remove_dead_replicas()

    async def _report_changes(self, seen: int) -> int:
        [(last, has_gap, task_ids)] = await self.query(sql.SQLITE_POLL_CHANGES, seen, self._replica)
        if has_gap:
            self._on_change(None)
        for task_id in filter(None, task_ids.split(",")):
            self._on_change(task_id)
        return int(last)

    async def _remove_dead_replicas(self) -> None:
        for (replica,) in await self.query(sql.SQLITE_LIST_OTHER_REPLICAS, self._replica):
            path = self._lock_path(replica)
            try:
                _hold_lock(path).close()
            except sqlite3.OperationalError:
                continue
            path.unlink(missing_ok=True)
            await self.execute(self.sql.remove_replica, replica)
            self._on_change(None)

    def _connect(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        # The file holds callers' messages and webhook credentials.
        with suppress(FileExistsError):
            os.close(os.open(self._path, os.O_CREAT | os.O_EXCL, 0o600))
        with closing(self._configured_connection(table.SQLITE_START_MS / 1000)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            connection.execute(sql.SQLITE_CREATE_FORMAT)
            (found,) = connection.execute(sql.SQLITE_GET_FORMAT).fetchone()
            if found > table.FORMAT_VERSION:
                raise StoreSetupError(table.newer_format(found, table.FORMAT_VERSION))
            for step in (sql.SQLITE_FORMAT_1, sql.SQLITE_FORMAT_2)[found:]:
                for statement in step.split(";"):
                    connection.execute(statement)
            connection.commit()
            connection.executescript(sql.SQLITE_CREATE_HELPERS)
        self._writer = self._configured_connection()
        self._scanner = self._configured_connection()
        self._reader = _connection(self._path, 0)
        self._lock = _hold_lock(self._lock_path(self._replica))

    def _configured_connection(self, patience: float = _BUSY_SECONDS) -> sqlite3.Connection:
        connection = _connection(self._path, patience)
        # The switch to WAL does not wait for other processes that make it at the same moment.
        deadline = time.monotonic() + patience
        while True:
            try:
                connection.executescript(sql.SQLITE_CONFIGURE)
                return connection
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(table.SQLITE_BUSY_PAUSE_MS / 1000)

    def _lock_path(self, replica: str) -> Path:
        return self._path.with_name(f"{self._path.name}-replica-{replica}")

    def _require_open(self) -> None:
        if self._closed:
            raise UnavailableError(table.STORE_CLOSED, retry_after=1)

    def _on_thread(self, work: Callable[[], T]) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._thread, work)


def _connection(path: Path, timeout: float) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=timeout, isolation_level=None, check_same_thread=False)


def _hold_lock(path: Path) -> sqlite3.Connection:
    """Locks a file until the connection closes. Raises at once if it is locked already."""
    connection = _connection(path, 0)
    try:
        connection.executescript(sql.SQLITE_HOLD_LOCK)
    except sqlite3.Error:
        connection.close()
        raise
    return connection
