"""The CPU that idle streams take while another process writes to their SQLite file."""

import contextlib
import time
from concurrent.futures import ThreadPoolExecutor

from . import inputs
from .programs import ON_OTHER_CORE, TITLES, agent, cpu_seconds, databases
from .raw import Connection
from .report import Row

STREAMS, BATCH, TASKS_PER_SECOND = 5000, 50, 50
# One period of the keep-alive comments, so that every stream sends one.
SECONDS = 15


def measure(options):
    with databases() as create, contextlib.ExitStack() as stack:
        url = create("sqlite")
        writer = stack.enter_context(agent(options.languages[-1], "ours", url, core=ON_OTHER_CORE))
        with ThreadPoolExecutor(BATCH) as threads:
            task_ids = list(threads.map(_ask, [writer] * STREAMS))
        servers = {
            each: stack.enter_context(agent(each, "ours", url)) for each in options.languages
        }
        for server in servers.values():
            for start in range(0, STREAMS, BATCH):
                _subscribe(stack, server, task_ids[start : start + BATCH])
        time.sleep(1)
        connection = stack.enter_context(Connection(writer))
        before = {language: cpu_seconds(server) for language, server in servers.items()}
        started = time.monotonic()
        while (elapsed := time.monotonic() - started) < SECONDS:
            connection.send(inputs.SMALL_PARTS)
            time.sleep(1 / TASKS_PER_SECOND)
        for language, server in servers.items():
            share = 100 * (cpu_seconds(server) - before[language]) / elapsed
            yield Row(f"{TITLES[language]}, {STREAMS:,} idle streams", "%", share, bound=2)


def _ask(server):
    with Connection(server) as connection:
        return connection.send([{"text": "ask"}])["id"]


def _subscribe(stack, server, task_ids):
    streams = [stack.enter_context(Connection(server)) for _ in task_ids]
    for stream, task_id in zip(streams, task_ids, strict=True):
        stream.socket.sendall(stream.request("SubscribeToTask", {"id": task_id}))
    assert all(stream.socket.recv(12) == b"HTTP/1.1 200" for stream in streams)
