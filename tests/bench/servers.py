"""Completed tasks a second, under load from wrk."""

import contextlib
import secrets
import time
from typing import NamedTuple

from . import inputs
from .programs import (
    HERE,
    ON_OTHER_CORE,
    PEER_AGENTS,
    STORES,
    TITLES,
    agent,
    cpu_seconds,
    databases,
    in_turns,
    output,
)
from .report import Row

CONNECTIONS = 32
WARM_UP_SECONDS, ROUND_SECONDS = 1.5, 0.5


class Load(NamedTuple):
    body: dict
    binding: str = "JSONRPC"
    version: str = "1.0"
    agent: str = "ours"


def _send(parts):
    return inputs.call("SendMessage", inputs.send(parts))


_LEGACY_PARTS = [{"kind": "text", **part} for part in inputs.SMALL_PARTS]
_LEGACY = inputs.send(_LEGACY_PARTS, kind="message", role="user")
ECHO = Load(_send(inputs.SMALL_PARTS))
LOADS = {
    "JSON-RPC": ECHO,
    "HTTP+JSON": Load(inputs.send(inputs.SMALL_PARTS), binding="HTTP+JSON"),
    "0.3": Load(
        inputs.call("message/send", _LEGACY | {"configuration": {"blocking": True}}), version="0.3"
    ),
    "90 KB": Load(_send(inputs.LARGE_PARTS)),
    "typed": Load(_send(inputs.order_parts(3)), agent="typed"),
}
TARGETS = {"python": 20, "typescript": 5, "rust": 2}


def measure_memory(options):
    for language in options.languages:
        for name, load in LOADS.items():
            label, is_echo = f"{TITLES[language]}, {name}", load is ECHO
            # Neither Rust peer is measured on 0.3.
            peers = [] if (language, load.version) == ("rust", "0.3") else PEER_AGENTS[language]
            agents = [agent(language, each, binding=load.binding) for each in (load.agent, *peers)]
            ours, *others = _rates(agents, load, rounds=11 if is_echo else 3, by_cpu=True)
            theirs, peer = max(zip(others, peers, strict=True), default=(None, ""))
            yield Row(label, "/s", ours, peer, theirs, TARGETS[language] if is_echo else None)


def measure_databases(options):
    with databases() as create:
        for store in ("sqlite", "postgres"):
            # The official Rust server has no database store.
            peers = {each: PEER_AGENTS[each][0] for each in options.languages if each != "rust"}
            names = [*((each, "ours") for each in options.languages), *peers.items()]
            agents = [agent(*name, create(store)) for name in names]
            rates = dict(zip(names, _rates(agents, ECHO, 3, options.busy), strict=True))
            for language in options.languages:
                label, ours = f"{TITLES[language]}, {STORES[store]}", rates[language, "ours"]
                if peer := peers.get(language):
                    target = 30 if (language, store) == ("python", "sqlite") else None
                    yield Row(label, "/s", ours, peer, rates[language, peer], target)
                if language != "python" and "python" in options.languages:
                    target = 1 if store == "sqlite" else None
                    yield Row(label, "/s", ours, "our Python", rates["python", "ours"], target)


def apply(server, load, seconds, connections=CONNECTIONS):
    """Returns how many tasks were completed, and in how many seconds. Any other answer is fatal."""
    url = server.url + ("/" if load.binding == "JSONRPC" else "/message:send")
    flags = ["-t1", f"-c{connections}", f"-d{seconds}", "--timeout=60", f"-s{HERE / 'load.lua'}"]
    arguments = [inputs.save("load", load.body), load.version, secrets.token_hex(4)]
    printed = output(*ON_OTHER_CORE, "wrk", *flags, url, *arguments)
    completed, others, elapsed, sample = printed.rpartition("result\t")[2].split("\t", 3)
    if int(others):
        raise RuntimeError(
            f"{others} answers were no completed task: {sample}\n{server.log[-2000:]}"
        )
    return int(completed), float(elapsed)


def _rates(agents, load, rounds, by_cpu):
    with contextlib.ExitStack() as stack:
        for server in map(stack.enter_context, agents):
            if server.env["DATABASE_URL"] != "memory:":
                # A peer's first request creates its tables, which several would race to do.
                apply(server, load, 1, connections=1)
            if "node" in server.command:
                _round(server, load, WARM_UP_SECONDS, by_cpu)
        return in_turns(lambda server: _round(server, load, ROUND_SECONDS, by_cpu), agents, rounds)


def _round(server, load, least_seconds, by_cpu):
    started, tasks, seconds = cpu_seconds(server), 0, 0
    while seconds < least_seconds:
        completed, elapsed = apply(server, load, 1)
        # The tasks in flight when wrk stops are a large share of a slow server's, so they count.
        tasks += completed + CONNECTIONS
        elapsed += _seconds_until_idle(server)
        seconds = cpu_seconds(server) - started if by_cpu else seconds + elapsed
    return tasks / seconds


def _seconds_until_idle(server):
    started = busy_at = time.monotonic()
    while time.monotonic() - busy_at < 0.1:
        used = cpu_seconds(server)
        time.sleep(0.01)
        if cpu_seconds(server) - used > 0.001:
            busy_at = time.monotonic()
    return busy_at - started
