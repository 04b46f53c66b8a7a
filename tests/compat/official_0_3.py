"""Validates JSON with the types of the official Python SDK's 0.3 line: one call a line."""

import json
import sys

from a2a import types
from pydantic import ValidationError

for line in sys.stdin:
    _, type_name, value = json.loads(line)
    try:
        parsed = getattr(types, type_name).model_validate_json(json.dumps(value), strict=True)
        # Only the fields that it knows and that were sent.
        outcome = {"value": parsed.model_dump(mode="json", exclude_unset=True)}
    except ValidationError as error:
        outcome = {"error": str(error)}
    print(json.dumps(outcome), flush=True)
