"""Reads and writes the values of a generated type."""

import enum
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError, ValidationInfo
from pydantic_core import PydanticSerializationError, to_json

from .faults import Fault, PayloadError, faults_in, pointer_to
from .wire import load_json

T = TypeVar("T")

_BUILD_FRAMES = 10_000
_building = threading.RLock()


@contextmanager
def room_to_build() -> Iterator[None]:
    """pydantic takes some 30 frames for each type in a chain, and real contracts have long ones."""
    with _building:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(max(limit, _BUILD_FRAMES))
        try:
            yield
        finally:
            sys.setrecursionlimit(limit)


class Reading(enum.Enum):
    """The validation context that marks a value as JSON from a peer."""

    EXACT = enum.auto()
    TOLERANT = enum.auto()


def _serialized(value: object) -> Any:
    """The JSON of a value, in which each model is as its own serializers write it."""
    try:
        # Going through text exposes NaN, which JSON cannot hold.
        return load_json(to_json(value, by_alias=True, inf_nan_mode="constants"), "payload")
    except (PydanticSerializationError, ValidationError):
        raise PayloadError("", "Input should be a JSON value") from None


def _with_own_json(value: object) -> object:
    """Like `_serialized`, but with each bare `Decimal` as it is, to be a number or a string."""
    if isinstance(value, dict):
        return {key: _with_own_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_with_own_json, value))
    return value if isinstance(value, Decimal | Fraction) else _serialized(value)


class Payload(Generic[T]):
    """Reads and writes the values of one generated type, which need not be a model."""

    def __init__(self, annotation: Any) -> None:
        self._annotation = annotation

    @cached_property
    def adapter(self) -> TypeAdapter[T]:
        """Made late, since a model may refer to one that is defined after it."""
        with room_to_build():
            adapter: TypeAdapter[T] = TypeAdapter(self._annotation)
            adapter.rebuild()
            return adapter

    def parse(self, value: object) -> T:
        """Reads a JSON value, or raises `PayloadError`."""
        return self._read(value, Reading.EXACT)

    def parse_result(self, value: object) -> T:
        """Like `parse`, but passes over fields that a newer agent has added to a closed object."""
        try:
            return self._read(value, Reading.EXACT)
        except PayloadError:
            return self._read(value, Reading.TOLERANT)

    def dump(self, value: T) -> Any:
        """The JSON value, checked: it may be the caller's own model, or have been changed."""
        written = _serialized(value)
        with suppress(PayloadError):
            if _serialized(self.parse(written)) == written:
                return written
        # Such a model may have more fields, use attribute names, and hold None for what is absent.
        wire = _serialized(self._read(_with_own_json(value), None))
        self.parse(wire)
        return wire

    def _read(self, value: object, reading: Reading | None) -> T:
        try:
            return self.validate(value, reading)
        except ValidationError as error:
            first, *others = (Fault(pointer_to(keys), it) for keys, it in faults_in(error).items())
            raise PayloadError(*first, *others) from None

    def validate(self, value: object, reading: Reading | None) -> T:
        """For a validator, inside which pydantic's own error is to be raised."""
        valid: T = self.adapter.validator.validate_python(
            value, context=reading, by_alias=True, by_name=reading is None
        )
        return valid


def reading_of(info: ValidationInfo) -> Reading | None:
    if isinstance(info.context, Reading):
        return info.context
    return Reading.EXACT if info.mode == "json" else None
