"""Times each codec. Arguments: a type and a file. Prints CPU-seconds per operation as JSON."""

import json
import sys
from pathlib import Path

from a2a import types as official
from google.protobuf import json_format
from timing import print_times

import a2a_bindings

name, data = sys.argv[1], Path(sys.argv[2]).read_bytes()
Ours, Theirs = getattr(a2a_bindings, name), getattr(official, name)
ours, theirs = Ours.from_json(data), json_format.Parse(data, Theirs())
operations = {
    "ours decode": lambda: Ours.from_json(data),
    "ours encode": ours.to_json,
    "a2a-sdk decode": lambda: json_format.ParseDict(json.loads(data), Theirs()),
    "a2a-sdk encode": lambda: json.dumps(json_format.MessageToDict(theirs)).encode(),
}
print_times(operations)
