"""Calls for each second of a client's CPU time, against our Rust agent, and the bundle's size."""

import gzip
import json
import re
import sys
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from support.process import HOST, Server, free_port
from support.raw import http

from . import inputs
from .programs import (
    BUILD,
    HERE,
    ON_MEASURED_CORE,
    ON_OTHER_CORE,
    TITLES,
    agent,
    command,
    in_turns,
    output,
)
from .report import Row

PEERS = {"python": ("a2a-sdk", 2), "typescript": ("@a2a-js/sdk", 1), "rust": ("a2a-client-lf", 1)}
DEFAULTS = {
    "client": "ours",
    "binding": "JSONRPC",
    "streaming": False,
    "concurrency": 1,
    "version": "1.0",
}
CASES = {
    "JSON-RPC": (inputs.SMALL_PARTS, {}),
    "HTTP+JSON": (inputs.SMALL_PARTS, {"binding": "HTTP+JSON"}),
    "0.3": (inputs.SMALL_PARTS, {"version": "0.3"}),
    "16 at once": (inputs.SMALL_PARTS, {"concurrency": 16}),
    "90 KB": (inputs.LARGE_PARTS, {}),
    "1,000 chunks": ([{"text": "chunks 1000"}], {"streaming": True}),
    "typed": (inputs.order_parts(3), {"client": "typed"}),
}
OPTIONS = {"typescript": {"with the global fetch": (inputs.SMALL_PARTS, {"globalFetch": True})}}
CARD_PATH = "/.well-known/agent-card.json"
OUR_ENTRY = 'export { Client } from "a2a-bindings"'
# With 0.3 left off, which makes it smaller.
PEER_ENTRY = 'export { ClientFactory } from "@a2a-js/sdk/client"'


def measure(options):
    for language in options.languages:
        peer, target = PEERS[language]
        for name, (parts, settings) in (CASES | OPTIONS.get(language, {})).items():
            job = DEFAULTS | settings | {"parts": inputs.save("parts", parts), "seconds": 0.5}
            label = f"{TITLES[language]}, {name}"
            # The official Rust client does not speak 0.3.
            if (language, job["version"]) == ("rust", "0.3"):
                yield Row(label, "/s", *_rates(language, job, [job["client"]]))
                continue
            ours, theirs = _rates(language, job, [job["client"], peer])
            # A typed call validates both payloads, which the peer does not.
            least = 1 if name == "typed" else target
            yield Row(label, "/s", ours, peer, theirs, least if name in CASES else None)
    if "typescript" in options.languages:
        ours, theirs = _bundle_size(OUR_ENTRY), _bundle_size(PEER_ENTRY)
        yield Row("TypeScript, bundle", "B", ours, "@a2a-js/sdk", theirs, 2)


def _rates(language, job, clients):
    def rate(client):
        argument = json.dumps(job | {"url": url, "client": client})
        return 1 / float(output(*ON_MEASURED_CORE, *command(language, "client"), argument))

    with (
        agent("rust", job["client"], core=ON_OTHER_CORE) as server,
        _only_legacy(server) if job["version"] == "0.3" else nullcontext(server) as publisher,
    ):
        url = publisher.url
        return in_turns(rate, clients, rounds=3)


def _only_legacy(server):
    """A file server whose card offers the agent's 0.3 interface alone, so that clients take it."""
    card = http.get(server.url + CARD_PATH).json()
    interfaces = [each for each in card["supportedInterfaces"] if each["protocolVersion"] == "0.3"]
    path, port = BUILD / f"legacy{CARD_PATH}", free_port()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(card | {"supportedInterfaces": interfaces}))
    serve = [sys.executable, "-m", "http.server", str(port), "--bind", HOST]
    return Server(serve, cwd=BUILD / "legacy", port=port)


def _bundle_size(entry):
    """The gzipped size of what a page loads first, without the chunks that come on demand."""
    flags = ["--bundle", "--minify", "--splitting", "--format=esm", "--platform=browser"]
    with TemporaryDirectory() as folder:
        output("esbuild", *flags, f"--outdir={folder}", "--log-level=error", input=entry, cwd=HERE)
        first = Path(folder, "stdin.js").read_bytes()
        shared = re.findall(rb'from"\./([^"]+)"', first)
        chunks = [first, *(Path(folder, name.decode()).read_bytes() for name in shared)]
    return sum(len(gzip.compress(chunk)) for chunk in chunks)
