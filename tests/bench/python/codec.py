"""Times each codec. Arguments: a type and a file. Prints CPU-seconds per operation as JSON."""

import json
import statistics
import sys
import time
from pathlib import Path

from a2a import types as official
from google.protobuf import json_format

import a2a_bindings

ROUNDS, ROUND_SECONDS = 7, 0.04


def cpu_seconds(operation, count):
    started = time.process_time()
    for _ in range(count):
        operation()
    return (time.process_time() - started) / count


name, data = sys.argv[1], Path(sys.argv[2]).read_bytes()
Ours, Theirs = getattr(a2a_bindings, name), getattr(official, name)
ours, theirs = Ours.from_json(data), json_format.Parse(data, Theirs())
operations = {
    "ours decode": lambda: Ours.from_json(data),
    "ours encode": ours.to_json,
    "a2a-sdk decode": lambda: json_format.ParseDict(json.loads(data), Theirs()),
    "a2a-sdk encode": lambda: json.dumps(json_format.MessageToDict(theirs)).encode(),
}
counts = {key: int(ROUND_SECONDS / cpu_seconds(run, 5)) + 1 for key, run in operations.items()}
rounds = [
    {key: cpu_seconds(run, counts[key]) for key, run in operations.items()} for _ in range(ROUNDS)
]
print(json.dumps({key: statistics.median(each[key] for each in rounds) for key in operations}))
