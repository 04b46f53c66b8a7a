"""Connections to the one of a URL's servers that can write, replaced together when one fails."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

import asyncpg

from ...tables import store as table
from . import sql
from .postgres_tls import bound_tls, public_tls
from .postgres_url import Location
from .relational import Outages, Row

FAILURES = (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError)
_IDLE_SECONDS = 300
_NEVER_TAKEN = (
    asyncpg.DataError,
    asyncpg.IntegrityConstraintViolationError,
    asyncpg.ProgramLimitExceededError,
)


@dataclass(slots=True)
class Server:
    """A server that answered, and a pool of connections to it."""

    options: dict[str, Any]
    """The arguments of `asyncpg.connect`."""
    is_direct: bool
    """False behind a pooler, where a session keeps no prepared statement and hears nothing."""
    connections: asyncpg.Pool[asyncpg.Record]
    found_at: float = field(default_factory=time.monotonic)


class Pool:
    """After a failover the old connections are silent or read-only, so none is tried again."""

    def __init__(self, location: Location, outages: Outages) -> None:
        self._location = location
        self._outages = outages
        self._current: Server | None = None
        self._search: asyncio.Task[Server] | None = None
        self._closers: set[asyncio.Task[None]] = set()

    async def server(self) -> Server:
        """The server in use, which is looked for if there is none."""
        if self._current:
            return self._current
        if self._search is None or self._search.done():
            self._search = asyncio.create_task(self._find_server())
            # Its waiters may all have given up before it fails.
            self._search.add_done_callback(lambda task: task.cancelled() or task.exception())
        return await asyncio.shield(self._search)

    def discard(self, server: Server) -> None:
        """Gives a server's statements time to end, and makes the next one look for a server."""
        age = time.monotonic() - server.found_at
        if server is self._current and age >= table.POOL_MIN_AGE_MS / 1000:
            self._current = None
            closer = asyncio.create_task(_close(server, table.STATEMENT_MS))
            self._closers.add(closer)
            closer.add_done_callback(self._closers.discard)

    async def close(self) -> None:
        """Disconnects."""
        for task in filter(None, [self._search, *self._closers]):
            task.cancel()
        if self._current:
            await _close(self._current, table.POOL_MIN_AGE_MS)

    async def run(
        self, statement: str, parameters: Row, seconds: float, *, writes: bool
    ) -> Sequence[Row]:
        """Runs a statement as a transaction of its own."""
        server, is_sent = None, False
        try:
            async with asyncio.timeout(seconds):
                server = await self.server()
                connection = await server.connections.acquire()
            try:
                is_sent = True
                async with asyncio.timeout(seconds):
                    return await _fetch(connection, statement, parameters)
            except (TimeoutError, asyncio.CancelledError):
                # Giving it back would wait for an answer that may never come.
                with suppress(asyncpg.InterfaceError):
                    connection.terminate()
                raise
            finally:
                await server.connections.release(connection)
        except _NEVER_TAKEN:
            raise
        except FAILURES as error:
            # Only the server's word proves that a statement which was sent had no effect.
            is_refused = getattr(error, "severity_en", None) == "ERROR"
            if server and (
                not is_refused or isinstance(error, asyncpg.ReadOnlySQLTransactionError)
            ):
                self.discard(server)
            in_doubt = writes and is_sent and not is_refused
            raise self._outages.report(error, in_doubt=in_doubt) from error

    async def _find_server(self) -> Server:
        """The first that can write. Failing that, one that can at least be read."""
        found, failure, settings = None, None, self._location.settings
        for host, port in self._location.servers:
            options = _options(host, port, settings)
            try:
                async with asyncio.timeout(options["timeout"]):
                    if settings.get("channel_binding") == "require":
                        options["ssl"] = await bound_tls(host, port, settings)
                    can_write, is_direct = await _describe(options)
                if not can_write and settings.get("target_session_attrs", "any") != "any":
                    raise OSError(table.READ_ONLY_SERVER)
            except FAILURES as error:
                failure = error
                continue
            found = options, is_direct
            if can_write:
                break
        if found is None:
            raise failure or OSError()
        options, is_direct = found
        if not is_direct:
            options["statement_cache_size"] = 0
        connections = await asyncpg.create_pool(
            **options,
            min_size=0,
            max_size=table.POOL_SIZE,
            max_inactive_connection_lifetime=_idle_seconds(settings),
            reset=_keep_session,
        )
        self._current = Server(options, is_direct, connections)
        return self._current


async def _fetch(connection: Any, statement: str, parameters: Row) -> Sequence[Row]:
    for _ in range(table.CONFLICT_RETRIES):
        # If a concurrent insert won, the statement checks for that row, and now sees it.
        with suppress(asyncpg.UniqueViolationError):
            return list(map(tuple, await connection.fetch(statement, *parameters)))
    return list(map(tuple, await connection.fetch(statement, *parameters)))


async def _describe(options: dict[str, Any]) -> Row:
    connection = await asyncpg.connect(**options, statement_cache_size=0)
    try:
        return (await _fetch(connection, sql.POSTGRES_DESCRIBE_SESSION, ()))[0]
    finally:
        connection.terminate()


async def _close(server: Server, milliseconds: int) -> None:
    with suppress(*FAILURES):
        # A pool whose closing is cut short terminates its connections.
        await asyncio.wait_for(server.connections.close(), milliseconds / 1000)


async def _keep_session(_connection: object) -> None:
    """Statements leave no session state, so the pool's reset would only cost a round trip."""


def _options(host: str, port: int, settings: dict[str, str]) -> dict[str, Any]:
    session = {"application_name": settings.get("application_name", table.APPLICATION_NAME)}
    if "options" in settings:
        session["options"] = settings["options"]
    tls = {name: value for name, value in settings.items() if name.startswith("ssl")}
    return {
        # The driver takes the files of TLS from a URL alone.
        "dsn": f"postgres://?{urlencode(tls)}",
        "ssl": False if host.startswith("/") else public_tls(tls),
        "host": host,
        "port": port,
        "user": settings.get("user"),
        "password": settings.get("password"),
        "database": settings.get("dbname"),
        "timeout": int(settings.get("connect_timeout", 0)) or table.CONNECT_MS / 1000,
        "server_settings": session,
        "target_session_attrs": "any",
    }


def _idle_seconds(settings: dict[str, str]) -> int:
    """The driver sends no keep-alive probes, so a connection is closed when one would be due."""
    probes = int(settings.get("keepalives", 1))
    return (probes and int(settings.get("keepalives_idle", 0))) or _IDLE_SECONDS
