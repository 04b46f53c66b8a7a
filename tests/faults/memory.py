"""Checks that an agent's memory stays flat while it completes many tasks. Linux only."""

import argparse
import http.client
import json
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from support import LANGUAGES, Postgres, scripted_agent
from support.raw import message

CONNECTIONS = 8
READINGS = 10
# Garbage collectors and allocators move a flat line by about this much.
ALLOWED_GROWTH = 1.15
# Left alone, Node lets about 100 MB of garbage gather, and a reading may fall on any part of that.
COLLECT_EACH_SECOND = "--expose-gc --import=data:text/javascript,setInterval(gc,1000).unref()"


def resident_megabytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1024


def complete_tasks(server, count):
    """Uses `http.client`, which costs far less than the agent it drives."""
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        for index in range(count):
            path, text = (
                ("/message:send", "hello") if index % 4 else ("/message:stream", "chunks 3")
            )
            body = json.dumps({"message": message(text)}).encode()
            connection.request("POST", path, body, {"Content-Type": "application/json"})
            answer = connection.getresponse().read()
            assert b"TASK_STATE_COMPLETED" in answer, answer


def measure(language, database, tasks):
    """The agent's resident size after each tenth of the tasks."""
    share = [tasks // READINGS // CONNECTIONS] * CONNECTIONS
    with (
        scripted_agent(language, DATABASE_URL=database, NODE_OPTIONS=COLLECT_EACH_SECOND) as server,
        ThreadPoolExecutor(CONNECTIONS) as threads,
    ):
        for _ in range(READINGS):
            list(threads.map(lambda count: complete_tasks(server, count), share))
            yield resident_megabytes(server)


def new_database(store, stack):
    if store == "postgres":
        return stack.enter_context(Postgres()).new_database()
    if store == "sqlite":
        return f"sqlite:{stack.enter_context(tempfile.TemporaryDirectory())}/tasks.db"
    return "memory:"


def main():
    parser = argparse.ArgumentParser("tests/run memory", description=__doc__)
    parser.add_argument("--language", choices=LANGUAGES, action="append")
    parser.add_argument("--store", choices=["memory", "sqlite", "postgres"], default="memory")
    parser.add_argument("--tasks", type=int, default=200_000)
    arguments = parser.parse_args()

    all_flat = True
    for language in arguments.language or LANGUAGES:
        with ExitStack() as stack:
            sizes = list(measure(language, new_database(arguments.store, stack), arguments.tasks))
        half = READINGS // 2
        flat = max(sizes[half:]) <= max(sizes[:half]) * ALLOWED_GROWTH
        all_flat &= flat
        readings = " ".join(f"{size:4.0f}" for size in sizes)
        print(f"{language:<10} {readings} MB  {'flat' if flat else 'GROWING'}", flush=True)
    return 0 if all_flat else 1


if __name__ == "__main__":
    sys.exit(main())
