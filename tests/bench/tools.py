"""The commands that call agents, against our Rust agent's typed skill."""

import itertools
import json
import statistics
import subprocess
import time
from contextlib import contextmanager

from . import inputs
from .programs import HERE, RELEASE, agent, in_turns
from .report import Row

CLI = RELEASE / "a2a-codegen"
BRIDGE = [HERE / ".venv" / "bin" / "python", HERE / "python" / "bridge.py"]
CALL_TARGET_SECONDS = 0.020


def measure(_):
    small, large = (inputs.order_parts(lines)[0]["data"] for lines in (3, 1000))
    with agent("rust", "typed") as server:
        command = [CLI, "call", server.url, "order", "--data", json.dumps(small)]
        seconds = _median_seconds(lambda: subprocess.run(command, check=True, capture_output=True))
        yield Row("call, start to exit", "s", seconds, "the goal", CALL_TARGET_SECONDS, 1)

        with _mcp([CLI, "mcp", server.url]) as ours, _mcp([*BRIDGE, server.url]) as theirs:
            for name, order, target in [("a call", small, 5), ("1,000 lines", large, None)]:
                times = in_turns(
                    lambda call, order=order: _median_seconds(lambda: call(order)),
                    (ours, theirs),
                    rounds=5,
                )
                yield Row(f"mcp, {name}", "s", times[0], "FastMCP, a2a-sdk", times[1], target)


def _median_seconds(run, count=40):
    def seconds():
        started = time.perf_counter()
        run()
        return time.perf_counter() - started

    return statistics.median(seconds() for _ in range(count))


@contextmanager
def _mcp(command):
    """Gives what calls a server's tool over stdio. An SDK's client would take most of the time."""
    ids = itertools.count()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def send(**message):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()

        def request(method, **params):
            send(id=next(ids), method=method, params=params)
            return json.loads(server.stdout.readline())["result"]

        def call(order):
            result = request("tools/call", name="order", arguments=order)
            assert result["structuredContent"] == order, result

        client = {"name": "bench", "version": "1"}
        request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        send(method="notifications/initialized")
        yield call
