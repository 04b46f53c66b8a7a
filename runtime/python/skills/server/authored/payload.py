"""Reads and writes payloads with the author's own validators and serializers."""

from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails, PydanticSerializationError, to_json

from ....core.faults import pointer_to
from ....core.schema import Fault, Payload, PayloadError
from ....tables.schemas import MAX_FAULTS

T = TypeVar("T")


class OwnPayload(Payload[T]):
    """Any type that pydantic knows."""

    def parse(self, value: object) -> T:
        """Reads a JSON value, or raises `PayloadError`."""
        try:
            # As JSON, so that a strict model takes a string for a date.
            return self.adapter.validate_json(to_json(_with_integers(value)))
        except ValidationError as error:
            raise _payload_error(error, value) from None

    def dump(self, value: T) -> Any:
        """The JSON value, as the type's serializers write it."""
        try:
            valid = self.adapter.validate_python(value)
            # `dump_json` would write NaN as null, which the contract rules out. A part refuses it.
            return self.adapter.dump_python(valid, mode="json", by_alias=True, warnings="error")
        except ValidationError as error:
            raise _payload_error(error, value) from None
        except PydanticSerializationError as error:
            raise PayloadError("", str(error)) from None


def _with_integers(value: Any) -> object:
    """Protobuf peers write every number as a float, so 40.0 is an integer."""
    if isinstance(value, dict):
        return {key: _with_integers(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_with_integers, value))
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) <= 2**53
    return int(value) if is_whole else value


def _payload_error(error: ValidationError, value: object) -> PayloadError:
    entries = error.errors(include_url=False, include_context=False, include_input=False)
    first, *others = (Fault(_pointer(entry, value), entry["msg"]) for entry in entries[:MAX_FAULTS])
    return PayloadError(*first, *others)


def _pointer(entry: ErrorDetails, value: Any) -> str:
    """Follows a location through the value, past the names of a union's arms that pydantic adds."""
    path = []
    for position, key in enumerate(entry["loc"], 1):
        length = len(value) if isinstance(value, list) else 0
        if key in (value if isinstance(value, dict) else range(length)):
            value = value[key]
        elif entry["type"] != "missing" or position < len(entry["loc"]):
            continue
        path.append(key)
    return pointer_to(path)
