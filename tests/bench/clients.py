"""Calls for each second of a client's CPU time, against our Rust agent, and the bundle's size."""

import gzip
import json

from . import inputs
from .programs import HERE, ON_MEASURED_CORE, ON_OTHER_CORE, TITLES, agent, command, output
from .report import Row

PEERS = {"python": ("a2a-sdk", 2), "typescript": ("@a2a-js/sdk", 1), "rust": ("a2a-client-lf", 1)}
DEFAULTS = {"client": "ours", "binding": "JSONRPC", "streaming": False, "concurrency": 1}
CASES = {
    "JSON-RPC": (inputs.SMALL_PARTS, {}),
    "HTTP+JSON": (inputs.SMALL_PARTS, {"binding": "HTTP+JSON"}),
    "16 at once": (inputs.SMALL_PARTS, {"concurrency": 16}),
    "90 KB": (inputs.LARGE_PARTS, {}),
    "1,000 chunks": ([{"text": "chunks 1000"}], {"streaming": True}),
    "typed": (inputs.order_parts(3), {"client": "typed"}),
}
TYPESCRIPT_CASES = CASES | {"nodeFetch": (inputs.SMALL_PARTS, {"nodeFetch": True})}
OUR_ENTRY = 'export { Client } from "a2a-bindings"'
# With 0.3 left off, which makes it smaller.
PEER_ENTRY = 'export { ClientFactory } from "@a2a-js/sdk/client"'


def measure(options):
    for language in options.languages:
        peer, target = PEERS[language]
        cases = TYPESCRIPT_CASES if language == "typescript" else CASES
        for name, (parts, settings) in cases.items():
            job = DEFAULTS | settings | {"parts": inputs.save("parts", parts), "seconds": 0.7}
            ours, theirs = _rate(language, job), _rate(language, job, peer)
            is_plain = name not in ("typed", "nodeFetch")
            label = f"{TITLES[language]}, {name}"
            yield Row(label, "/s", ours, peer, theirs, target if is_plain else None)
    if "typescript" in options.languages:
        ours, theirs = _bundle_size(OUR_ENTRY), _bundle_size(PEER_ENTRY)
        yield Row("TypeScript, bundle", "B", ours, "@a2a-js/sdk", theirs, 2)


def _rate(language, job, peer=None):
    with agent("rust", job["client"], core=ON_OTHER_CORE) as server:
        job = job | {"url": server.url, "client": peer or job["client"]}
        return 1 / float(output(*ON_MEASURED_CORE, *command(language, "client"), json.dumps(job)))


def _bundle_size(entry):
    flags = ["--bundle", "--minify", "--format=esm", "--platform=browser"]
    return len(gzip.compress(output("esbuild", *flags, input=entry, cwd=HERE).encode()))
