"""Completed tasks a second, under load from wrk."""

import contextlib
import secrets
from typing import NamedTuple

from . import inputs
from .programs import (
    HERE,
    ON_OTHER_CORE,
    PEER_AGENTS,
    TITLES,
    agent,
    cpu_seconds,
    in_turns,
    output,
    wait_until_idle,
)
from .raw import Connection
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
TARGETS = {"python": 12, "typescript": 5, "rust": 2}


def measure(options):
    for language in options.languages:
        for name, load in LOADS.items():
            label, is_echo = f"{TITLES[language]}, {name}", load is ECHO
            # Neither Rust peer is measured on 0.3.
            peers = [] if (language, load.version) == ("rust", "0.3") else PEER_AGENTS[language]
            agents = [agent(language, each, binding=load.binding) for each in (load.agent, *peers)]
            ours, *others = rates(agents, load, rounds=7 if is_echo else 3, by_cpu=True)
            theirs, peer = max(zip(others, peers, strict=True), default=(None, ""))
            yield Row(label, "/s", ours, peer, theirs, TARGETS[language] if is_echo else None)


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


def rates(agents, load, rounds, by_cpu):
    """Each agent's median of tasks a second, of its CPU time or by the clock."""
    with contextlib.ExitStack() as stack:
        for server in map(stack.enter_context, agents):
            if server.env["DATABASE_URL"] != "memory:":
                # A peer's first request creates its tables, which several would race to do.
                with Connection(server) as connection:
                    connection.send(inputs.SMALL_PARTS)
            if "node" in server.command:
                _round(server, load, WARM_UP_SECONDS, by_cpu)
        return in_turns(lambda server: _round(server, load, ROUND_SECONDS, by_cpu), agents, rounds)


def _round(server, load, least_seconds, by_cpu):
    started, tasks, seconds = cpu_seconds(server), 0, 0
    while seconds < least_seconds:
        completed, elapsed = apply(server, load, 1)
        # The tasks in flight when wrk stops are a large share of a slow server's, so they count.
        tasks += completed + CONNECTIONS
        elapsed += wait_until_idle(server)
        seconds = cpu_seconds(server) - started if by_cpu else seconds + elapsed
    return tasks / seconds
