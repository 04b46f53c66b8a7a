"""Whether reads slow down as a store fills: the median time of calls made one after another."""

import contextlib
import itertools
import json
import random
import re
import socket
import sqlite3
import time
import uuid

from . import inputs, servers
from .programs import STORES, TITLES, agent, databases, medians, output
from .report import Row

FEW, MANY = 1000, 1_000_000
ROOM_FOR_MANY = {"max_memory_tasks": 2 * MANY, "max_memory_bytes": 2**32}
TASKS_PER_CONTEXT, CALLS, ROUNDS = 20, 150, 5

# Copies the one stored task. A context's tasks lie far apart, as they do after months of use.
_COPY = """
WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {count})
INSERT INTO a2a_tasks
    (id, agent, owner, context_id, state, updated_at, version, finished, listed, status)
SELECT 'task-' || (10000000 + n), agent, owner, 'context-' || (n % {contexts}), state,
    updated_at - {count} + n, version, finished, listed, status
FROM numbers, (SELECT * FROM a2a_tasks LIMIT 1) AS original;
INSERT INTO a2a_entries (task_id, position, size, kind, body)
SELECT id, position, size, kind, body
FROM a2a_tasks CROSS JOIN (SELECT * FROM a2a_entries LIMIT 10) AS original
WHERE id LIKE 'task-%';
"""


def measure(options):
    with databases() as create:
        for store, title in STORES.items():
            urls = {count: _fill(create(store), count) for count in (FEW, MANY)}
            for language in options.languages:
                with (
                    _reader(language, urls[MANY], MANY) as large,
                    _reader(language, urls[FEW], FEW) as small,
                ):
                    for method in ("GetTask", "ListTasks"):
                        rounds = [_round(small, large, method, urls[MANY]) for _ in range(ROUNDS)]
                        before, after = medians(rounds)
                        label = f"{TITLES[language]}, {title}, {method} of {MANY:,}"
                        yield Row(label, "s", after, "ours with 1,000", before, 1 / 2)


def _round(small, large, method, url):
    """The two take turns, and the first half of the calls warms them up."""
    _bring_into_memory(url)
    return medians([(small(method), large(method)) for _ in range(2 * CALLS)][CALLS:])


def _fill(url, count):
    if url == "memory:":
        return url
    with agent("python", "ours", url) as server, _connect(server) as call:
        _send(call, "original")
    script = _COPY.format(count=count, contexts=count // TASKS_PER_CONTEXT)
    if url.startswith("sqlite:"):
        with contextlib.closing(sqlite3.connect(url.removeprefix("sqlite:"))) as database:
            database.executescript(f"PRAGMA cache_size = -1000000; {script}")
    else:
        # As a replica, PostgreSQL does not check the foreign key of each copied row.
        _psql(url, f"SET session_replication_role = replica; {script} ANALYZE;")
        _psql(url, "CREATE EXTENSION pg_prewarm")
    return url


def _bring_into_memory(url):
    """Some systems drop idle pages within seconds, and the round would then time the disk."""
    if url.startswith("sqlite:"):
        with open(url.removeprefix("sqlite:"), "rb") as database:
            while database.read(2**20):
                pass
    elif url != "memory:":
        names = "SELECT oid FROM pg_class WHERE relname LIKE 'a2a%'"
        warm = f"SELECT pg_prewarm(oid, 'read') FROM ({names}) AS ours"
        _psql(url, warm)


def _psql(url, script):
    output("psql", "--no-psqlrc", "--quiet", f"--command={script}", url)


@contextlib.contextmanager
def _reader(language, url, count):
    """Gives a function that times one random read, by an agent whose store holds `count` tasks."""

    def read(method):
        if method == "GetTask":
            parameters, tasks = {"id": random.choice(ids)}, 1
        else:
            parameters = {"contextId": f"context-{random.randrange(contexts)}"}
            tasks = TASKS_PER_CONTEXT
        answer, seconds = call(method, parameters)
        assert answer.count(b"TASK_STATE_COMPLETED") == tasks, answer
        return seconds

    with agent(language, "ours", url, limits=ROOM_FOR_MANY) as server, _connect(server) as call:
        if url == "memory:":
            contexts = FEW // TASKS_PER_CONTEXT
            ids = list(_fill_memory(server, call, count, contexts))
        else:
            contexts = count // TASKS_PER_CONTEXT
            ids = [f"task-{10000000 + random.randrange(count)}" for _ in range(20 * CALLS * ROUNDS)]
        yield read


def _fill_memory(server, call, count, contexts):
    """Stores `count` tasks, and yields the ids of a few that are spread evenly among them."""
    stored = 0
    for index in range(FEW):
        while stored + 1 < count * (index + 1) // FEW:
            stored += servers.apply(server, servers.ECHO, 1)[0]
        yield _send(call, f"context-{index % contexts}")
        stored += 1


def _send(call, context_id):
    parameters = inputs.send(inputs.SMALL_PARTS, str(uuid.uuid4()), contextId=context_id)
    return json.loads(call("SendMessage", parameters)[0])["result"]["task"]["id"]


@contextlib.contextmanager
def _connect(server):
    """A bare HTTP client, since a library's own time would hide the store's."""

    def call(method, parameters):
        body = inputs.encode(inputs.call(method, parameters))
        head = f"POST / HTTP/1.1\r\nHost: {server.url.removeprefix('http://')}\r\n"
        head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        started = time.perf_counter()
        connection.sendall((head + body).encode())
        headers = b"".join(itertools.takewhile(bytes.strip, reader))
        answer = reader.read(int(re.search(rb"(?i)content-length: (\d+)", headers)[1]))
        return answer, time.perf_counter() - started

    with (
        socket.create_connection((server.env["HOST"], server.port), timeout=60) as connection,
        connection.makefile("rb") as reader,
    ):
        yield call
