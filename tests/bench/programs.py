"""How to start the programs under test, and how to read their clocks."""

import contextlib
import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support import ROOT, Postgres, Server

HERE = Path(__file__).parent
BUILD = HERE / "build"
RELEASE = ROOT / "target" / "release"
LANGUAGES = ["python", "typescript", "rust"]
TITLES = {"python": "Python", "typescript": "TypeScript", "rust": "Rust"}
STORES = {"memory": "memory", "sqlite": "SQLite", "postgres": "PostgreSQL"}
PEER_AGENTS = {
    "python": ["a2a-sdk"],
    "typescript": ["@a2a-js/sdk"],
    "rust": ["a2a-server-lf", "a2a-protocol-server"],
}
ENVIRONMENT = {
    "PYTHONPATH": str(BUILD / "python"),
    "NODE_ENV": "production",
    "OTEL_INSTRUMENTATION_A2A_SDK_ENABLED": "false",
}

_CORES = sorted(os.sched_getaffinity(0))
ON_MEASURED_CORE = ["taskset", "--cpu-list", str(_CORES[0])]
ON_OTHER_CORE = ["taskset", "--cpu-list", str(_CORES[-1])]


def command(language, program):
    """The command for `agent`, `peer_agent`, `client` or `codec`."""
    if (language, program) == ("rust", "agent"):
        return [RELEASE / "bench-agent"]
    return {
        "python": [sys.executable, HERE / "python" / f"{program}.py"],
        "typescript": ["node", HERE / "typescript" / f"{program.replace('_', '-')}.mjs"],
        "rust": [RELEASE / "bench", program.removeprefix("peer_")],
    }[language]


def output(*arguments, **options):
    """Runs a program and returns what it printed."""
    environment = os.environ | ENVIRONMENT
    return subprocess.check_output(arguments, env=environment, text=True, timeout=300, **options)


def agent(language, name, database="memory:", binding="JSONRPC", core=ON_MEASURED_CORE):
    """An echo agent on one core: `ours`, `typed` or a peer's."""
    program = "agent" if name in ("ours", "typed") else "peer_agent"
    settings = {"DATABASE_URL": database, "BINDING": binding}
    return Server([*core, *command(language, program), name], ENVIRONMENT | settings)


def psql(url, script):
    return output("psql", "--no-psqlrc", "--quiet", "--tuples-only", f"--command={script}", url)


@contextlib.contextmanager
def on_other_core():
    """Moves this process off the measured core, for as long as it makes the load itself."""
    os.sched_setaffinity(0, _CORES[-1:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, _CORES)


def in_turns(measure, subjects, rounds):
    """Each subject's median. They take turns, so that a slow spell of the machine hits them all."""
    return medians([measure(subject) for subject in subjects] for _ in range(rounds))


def medians(rows):
    """The median of each column."""
    return [statistics.median(column) for column in zip(*rows, strict=True)]


def cpu_seconds(server):
    """The CPU time that a server has used, on all its threads."""
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(server.process.pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def wait_until_idle(server):
    """Returns for how many seconds the server was still busy."""
    started = busy_at = time.monotonic()
    while time.monotonic() - busy_at < 0.1:
        used = cpu_seconds(server)
        time.sleep(0.01)
        if cpu_seconds(server) - used > 0.001:
            busy_at = time.monotonic()
    return busy_at - started


@contextlib.contextmanager
def databases():
    """Gives a function that returns the URL of a new, empty and durable store of a given kind."""
    with (
        tempfile.TemporaryDirectory(dir=BUILD) as folder,
        Postgres(fsync="on", shared_buffers="512MB", max_wal_size="8GB") as postgres,
    ):

        def create(store):
            if store == "sqlite":
                return f"sqlite:{tempfile.mkdtemp(dir=folder)}/tasks.db"
            return postgres.new_database() if store == "postgres" else "memory:"

        yield create
