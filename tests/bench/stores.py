"""Reads from a full database: the median time of calls made one after another."""

import contextlib
import random
import sqlite3
import statistics
from datetime import UTC, datetime, timedelta

from . import inputs
from .programs import STORES, TITLES, agent, databases, psql
from .raw import Connection
from .report import Row

TASKS, TASKS_PER_CONTEXT, CALLS = 500_000, 20, 21
BOUND_SECONDS = 0.02

# Copies the one stored task. A context's tasks lie far apart, as they do after months of use.
_COPY = f"""
WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {TASKS})
INSERT INTO a2a_tasks
    (id, agent, owner, context_id, state, updated_at, version, finished, listed, status)
SELECT 'task-' || (10000000 + n), agent, owner, 'context-' || (n % {TASKS // TASKS_PER_CONTEXT}),
    CASE WHEN n % 50 = 0 THEN 'TASK_STATE_FAILED' ELSE state END,
    updated_at - CAST({TASKS} - n AS BIGINT) * 1000000, version, finished, listed, status
FROM numbers, (SELECT * FROM a2a_tasks LIMIT 1) AS original;
INSERT INTO a2a_entries (task_id, position, size, kind, body)
SELECT id, position, size, kind, body
FROM a2a_tasks CROSS JOIN (SELECT * FROM a2a_entries LIMIT 10) AS original
WHERE id LIKE 'task-%';
"""


def _a_day_ago():
    return f"{datetime.now(UTC) - timedelta(days=1):%Y-%m-%dT%H:%M:%SZ}"


# A method, and a function that gives the parameters of one call.
READS = {
    "GetTask": ("GetTask", lambda: {"id": f"task-{10000000 + random.randrange(TASKS)}"}),
    "ListTasks by context": (
        "ListTasks",
        lambda: {"contextId": f"context-{random.randrange(TASKS // TASKS_PER_CONTEXT)}"},
    ),
    "ListTasks by state": ("ListTasks", lambda: {"status": "TASK_STATE_FAILED"}),
    "ListTasks of the last day": ("ListTasks", lambda: {"statusTimestampAfter": _a_day_ago()}),
    "ListTasks of all": ("ListTasks", dict),
}


def measure(options):
    with databases() as create:
        for store in ("sqlite", "postgres"):
            url = create(store)
            _fill(url)
            for language in options.languages:
                with agent(language, "ours", url) as server, Connection(server) as connection:
                    for name, read in READS.items():
                        seconds = statistics.median(_time(connection, *read) for _ in range(CALLS))
                        label = f"{TITLES[language]}, {STORES[store]}, {name}"
                        yield Row(label, "s", seconds, bound=BOUND_SECONDS)


def _time(connection, method, parameters):
    answer, seconds = connection.call(method, parameters())
    assert answer.count(b'"history"') >= (1 if method == "GetTask" else TASKS_PER_CONTEXT), answer
    return seconds


def _fill(url):
    with agent("python", "ours", url) as server, Connection(server) as connection:
        connection.send(inputs.SMALL_PARTS)
    if url.startswith("sqlite:"):
        with contextlib.closing(sqlite3.connect(url.removeprefix("sqlite:"))) as database:
            database.executescript(f"PRAGMA cache_size = -1000000; {_COPY}")
    else:
        # As a replica, PostgreSQL does not check the foreign key of each copied row.
        psql(url, f"SET session_replication_role = replica; {_COPY}")
        psql(url, "VACUUM ANALYZE")
