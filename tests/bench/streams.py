"""The time to stream one artifact in many chunks, read by curl."""

import json
import statistics
import subprocess
import uuid

from . import inputs
from .programs import (
    BUILD,
    ON_OTHER_CORE,
    PEER_AGENTS,
    STORES,
    TITLES,
    agent,
    cpu_seconds,
    databases,
)
from .report import Row

CHUNKS, TARGET = 10_000, 40
OFFICIAL = ("a2a-sdk", "@a2a-js/sdk", "a2a-server-lf")
_CURL_TIMED_OUT = 28


def measure(options):
    with databases() as create:
        for language in options.languages:
            for store, title in STORES.items():
                label = f"{TITLES[language]}, {title}"
                with agent(language, "ours", create(store)) as server:
                    runs = [_stream(server, CHUNKS, options)[0] for _ in range(5)]
                    long, _ = _stream(server, 10 * CHUNKS, options)
                ours = statistics.median(runs)
                for peer in PEER_AGENTS[language] if store == "memory" else []:
                    with agent(language, peer, create(store)) as server:
                        _stream(server, 100, options)
                        limit = max(4, 1.25 * TARGET * ours)
                        theirs, cut_off = _stream(server, CHUNKS, options, limit)
                    target = TARGET if peer in OFFICIAL else None
                    yield Row(label, "s", ours, peer, theirs, target, cut_off)
                if store != "memory":
                    yield Row(label, "s", ours)
                yield Row(
                    f"{label}, 100,000", "s", long, "10 times ours for 10,000", 10 * ours, 1 / 1.25
                )


def _stream(server, count, options, limit=120):
    """Returns the seconds taken, and whether the limit cut the stream off."""
    parameters = inputs.send([{"text": f"chunks {count}"}], str(uuid.uuid4()))
    request = inputs.encode(inputs.call("SendStreamingMessage", parameters))
    events, started = BUILD / "events.txt", cpu_seconds(server)
    flags = ["--silent", "--noproxy", "*", "--max-time", str(limit), "--write-out", "%{time_total}"]
    headers = ["-H", "Content-Type: application/json", "-H", "A2A-Version: 1.0"]
    curl = subprocess.run(
        [*ON_OTHER_CORE, "curl", *flags, *headers, "-d", request, "-o", events, server.url],
        capture_output=True,
    )
    seconds = cpu_seconds(server) - started if options.busy else float(curl.stdout)
    if curl.returncode == _CURL_TIMED_OUT and limit < 120:
        return seconds, True
    curl.check_returncode()
    _check(events.read_text(), count)
    return seconds, False


def _check(stream, count):
    lines = [line for line in stream.splitlines() if line.startswith("data:")]
    assert "TASK_STATE_COMPLETED" in lines[-1], lines[-1]
    texts = []
    for line in lines:
        event = json.loads(line.removeprefix("data:"))["result"]
        update = event.get("artifactUpdate")
        artifacts = [update["artifact"]] if update else event.get("task", {}).get("artifacts", [])
        texts += [part["text"] for artifact in artifacts for part in artifact["parts"]]
    assert "".join(texts) == "".join(f"{index} " for index in range(count)), "chunks were lost"
