"""Validating a typed payload beside hand-written schemas, and importing the client, in CPU time."""

import json
import sys

from . import inputs
from .programs import ON_MEASURED_CORE, TITLES, command, in_turns, output
from .report import Row

PEERS = {"python": ("pydantic", 1 / 1.25), "typescript": ("zod", 2)}
IMPORTS = ["from a2a_bindings import Client", "from a2a.client import ClientFactory"]


def measure(options):
    for language in [each for each in options.languages if each in PEERS]:
        peer, target = PEERS[language]
        for lines in (3, 1000):
            path = inputs.save("order", inputs.order(lines))
            times = json.loads(output(*ON_MEASURED_CORE, *command(language, "payload"), path))
            label = f"{TITLES[language]}, validate {lines:,} lines"
            yield Row(label, "s", times["ours"], peer, times[peer], target)
    if "python" in options.languages:
        ours, theirs = in_turns(_import_seconds, IMPORTS, rounds=7)
        yield Row("Python, import the client", "s", ours, "a2a-sdk", theirs, 1.5)


def _import_seconds(statement):
    program = [
        "import sys, time",
        "sys.dont_write_bytecode, started = False, time.process_time()",
        statement,
        "print(time.process_time() - started)",
    ]
    return float(output(*ON_MEASURED_CORE, sys.executable, "-c", "; ".join(program)))
