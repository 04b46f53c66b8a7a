"""Decoding and encoding, in CPU time."""

import json

from . import inputs
from .programs import ON_MEASURED_CORE, TITLES, command, output
from .report import Row


def measure(options):
    for language in options.languages:
        for name, (type_name, document) in inputs.DOCUMENTS.items():
            path = inputs.save(name, document)
            times = json.loads(
                output(*ON_MEASURED_CORE, *command(language, "codec"), type_name, path)
            )
            for key, seconds in times.items():
                peer, way = key.split()
                if peer != "ours":
                    label, ours = f"{TITLES[language]}, {way} {name}", times[f"ours {way}"]
                    yield Row(label, "s", ours, peer, seconds, _target(peer, name))


def _target(peer, document):
    match peer, document:
        case "a2a-sdk", "task":
            return 8
        case "JSON.parse", _:
            return 1 / 1.25
        case "a2a-protocol-types", "file":
            return None  # It leaves base64 undecoded, which is not the same work.
        case "a2a-lf" | "a2a-protocol-types", _:
            return 1
    return None
