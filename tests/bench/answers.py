"""What a long answer costs once it is finished, and what a large file costs while it passes."""

import base64
import contextlib
import random
import re
import sqlite3
import uuid
from pathlib import Path

from support import wait_until

from . import inputs
from .programs import STORES, TITLES, agent, databases, in_turns, psql
from .raw import Connection
from .report import Row

TOKENS, UPDATES, FILE_BYTES = 20_000, 10_000, 40_000_000
_ROWS = "SELECT count(*) FROM a2a_entries"


def measure(options):
    with databases() as create:
        for store in STORES:
            for language in options.languages:
                yield from _finished(language, store, create(store))
    for language in options.languages:
        label = f"{TITLES[language]}, memory for a 40 MB file"
        yield Row(label, "B", _peak_memory(language), bound=4 * FILE_BYTES)


def _finished(language, store, url):
    name = f"{TITLES[language]}, {STORES[store]}"
    with agent(language, "ours", url) as server, Connection(server) as connection:

        def finish(parts):
            task = connection.send(parts)
            if store != "memory":
                wait_until(lambda: _number(url, _ROWS) < 200)  # It is compacted in the background.
            return task

        def read(task):
            return connection.call("GetTask", {"id": task["id"], "historyLength": 0})[1]

        empty = _disk(url)
        tokens = finish([{"text": f"chunks {TOKENS}"}])
        if store != "memory":
            size = len(inputs.encode(tokens))
            yield Row(f"{name}, disk", "B", _disk(url) - empty, "its JSON", size, 1 / 2)
        pairs = {
            "tokens": (tokens, finish([{"text": f"whole {TOKENS}"}])),
            "progress": (finish([{"text": f"progress {UPDATES}"}]), finish(inputs.SMALL_PARTS)),
        }
        for kind, tasks in pairs.items():
            ours, at_once = in_turns(read, tasks, rounds=41)
            yield Row(f"{name}, GetTask of {kind}", "s", ours, "written at once", at_once, 1 / 2)


def _disk(url):
    """The bytes of the tables and their indexes, without the room that later rows will reuse."""
    if url == "memory:":
        return 0
    if url.startswith("sqlite:"):
        pages = "pragma_page_count, pragma_freelist_count, pragma_page_size"
        return _number(url, f"SELECT (page_count - freelist_count) * page_size FROM {pages}")
    psql(url, "VACUUM FULL a2a_tasks, a2a_entries")
    sizes = "pg_total_relation_size('a2a_tasks') + pg_total_relation_size('a2a_entries')"
    return _number(url, f"SELECT {sizes}")


def _number(url, query):
    if not url.startswith("sqlite:"):
        return int(psql(url, query))
    with contextlib.closing(sqlite3.connect(url.removeprefix("sqlite:"))) as database:
        return database.execute(query).fetchone()[0]


def _peak_memory(language):
    """Above idle, for a file that is sent, kept in the history, and not sent back."""

    def resident(field):
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        return 1024 * int(re.search(rf"{field}:\s+(\d+)", status)[1])

    file = {"raw": base64.b64encode(random.randbytes(FILE_BYTES)).decode()}
    with agent(language, "ours") as server, Connection(server) as connection:
        connection.send(inputs.SMALL_PARTS)
        idle = resident("VmRSS")
        parameters = inputs.send([{"text": "whole 1"}, file], str(uuid.uuid4()))
        answer, _ = connection.call(
            "SendMessage", parameters | {"configuration": {"historyLength": 0}}
        )
        assert b"TASK_STATE_COMPLETED" in answer, answer
        return resident("VmHWM") - idle
