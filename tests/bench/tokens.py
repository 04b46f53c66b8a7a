"""How many streams of 50 tokens a second one core holds, with 99% of tokens under 100 ms late."""

import contextlib
import re
import select
import time
import uuid

from . import inputs
from .programs import PEER_AGENTS, STORES, TITLES, agent, databases, on_other_core, wait_until_idle
from .raw import Connection
from .report import Row

TOKENS, RAMP_SECONDS, LATE_MILLISECONDS = 300, 2, 100
# Ours and the peers'.
FIRST_TRIES = {
    "memory": {"python": (300, 48), "typescript": (400, 24), "rust": (1000, 400)},
    "postgres": {"python": (200, 3), "typescript": (200, 16), "rust": (300, None)},
}
# The default memory bound admits little more than this.
MOST_STREAMS = 5000
PRECISION = 1.2
TARGETS = {"python": 20, "typescript": 20, "rust": 2}

# A token's text is the time at which it was due, in milliseconds since 1970.
_TOKEN = re.compile(rb'"text":\s?"(\d{13}) "')
_END = b"TASK_STATE_COMPLETED"


def measure(options):
    with databases() as create, on_other_core():
        for store in ("memory", "postgres"):
            for language in options.languages:
                ours_first, theirs_first = FIRST_TRIES[store][language]
                ours = _capacity(agent(language, "ours", create(store)), ours_first)
                # The Rust peers have no database store.
                peers = PEER_AGENTS[language] if store == "memory" or language != "rust" else []
                others = [
                    _capacity(agent(language, peer, create(store)), theirs_first) for peer in peers
                ]
                theirs, peer = max(zip(others, peers, strict=True), default=(None, ""))
                label, target = f"{TITLES[language]}, {STORES[store]}", TARGETS[language]
                if theirs:
                    yield Row(label, "streams", ours, peer, theirs, target)
                else:
                    yield Row(label, "streams", ours, peer and f"{peer} holds none")


def _capacity(server, count):
    """Doubles or halves the count until it finds the edge, and then narrows in on it."""
    held, failed = 0, None
    with server:
        with Connection(server) as connection:
            # A peer's first request creates its tables, which several would race to do.
            connection.send(inputs.SMALL_PARTS)
        _holds(server, max(1, count // 4), tokens=20)
        while count not in (held, failed):
            # One pause of the machine is enough to fail a try.
            if _holds(server, count) or _holds(server, count):
                held = count
            else:
                failed = count
            if failed is None:
                count = min(2 * held, MOST_STREAMS)
            elif failed <= held * PRECISION:
                break
            else:
                count = round((held * failed) ** 0.5) if held else failed // 2
    return held


def _holds(server, count, tokens=TOKENS):
    """A token that has not come when the last one is late counts as late."""
    with contextlib.ExitStack() as stack:
        waiting = [stack.enter_context(Connection(server)) for _ in range(count)]
        poller, streams, punctual, late = stack.enter_context(select.epoll()), {}, 0, 0
        started = time.monotonic()
        deadline = started + RAMP_SECONDS + tokens / 50 + 1
        most_late = count * tokens // 100
        while (waiting or streams) and late <= most_late and (now := time.monotonic()) < deadline:
            while waiting and len(waiting) > count * (1 - (now - started) / RAMP_SECONDS):
                stream = _Stream(waiting.pop(), tokens)
                streams[stream.socket.fileno()] = stream
                poller.register(stream.socket, select.EPOLLIN)
            for descriptor, _ in poller.poll(0.002):
                in_time, read = streams[descriptor].read()
                punctual, late = punctual + in_time, late + read - in_time
                if streams[descriptor].has_ended:
                    poller.unregister(streams.pop(descriptor).socket)
    wait_until_idle(server)
    return punctual >= count * tokens - most_late


class _Stream:
    def __init__(self, connection, tokens):
        self.socket, self.has_ended, self._rest = connection.socket, False, b""
        # The tokens are due from now on, so a slow start counts too.
        parts = [{"text": f"tokens {tokens} {time.time_ns() // 10**6}"}]
        parameters = inputs.send(parts, str(uuid.uuid4()))
        self.socket.sendall(connection.request("SendStreamingMessage", parameters))
        self.socket.setblocking(True)

    def read(self):
        """How many tokens have come in time since the last read, and how many in all."""
        data = b""
        with contextlib.suppress(ConnectionError):
            data = self.socket.recv(1 << 16)
        lines, _, self._rest = (self._rest + data).rpartition(b"\n")
        self.has_ended = not data or _END in lines
        earliest = b"%d" % (time.time_ns() // 10**6 - LATE_MILLISECONDS)
        times = _TOKEN.findall(lines)
        return sum(due >= earliest for due in times), len(times)
