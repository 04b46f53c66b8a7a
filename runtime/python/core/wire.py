"""What the protocol's models stand on: they read all of ProtoJSON and write one canonical form.

The rules live in the annotations, so they also hold when a model is a field of another.
"""

import binascii
import operator
import re
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, is_dataclass
from datetime import UTC, datetime
from enum import StrEnum
from functools import partial
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    NamedTuple,
    Self,
    SupportsIndex,
    TypeAlias,
    TypeVar,
    cast,
)

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    PlainSerializer,
    PlainValidator,
    Strict,
    ValidationError,
    WithJsonSchema,
)
from pydantic_core import (
    MISSING,
    CoreSchema,
    PydanticCustomError,
    SchemaValidator,
    core_schema,
    from_json,
    to_jsonable_python,
)

T = TypeVar("T")

MAX_SAFE_INTEGER = 2**53 - 1
_MAX_VIOLATIONS = 100
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_TIMESTAMP = re.compile(
    r"\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:\d\d(?:\.(?:\d{1,6}|\d{6}(\d{1,3})))?"
    r"(?:Z|[+-]\d\d:[0-5]\d)",
    re.ASCII,
)
_ALWAYS_JSON = frozenset({str, bool, type(None)})
_NUMBERS = frozenset({int, float})
_BEYOND_DOUBLES = 2**1024 - 2**970
# It takes either alphabet, at five times the speed of `binascii`.
_decode_base64 = SchemaValidator(
    core_schema.bytes_schema(), {"val_json_bytes": "base64"}
).validate_python


def _json_name(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word[:1].upper() + word[1:] for word in others)


class Model(BaseModel):
    """A message of the protocol."""

    model_config = ConfigDict(
        alias_generator=_json_name,
        validate_by_name=True,
        serialize_by_alias=True,
        # An error's text must not spread the tokens and files that a message holds.
        hide_input_in_errors=True,
    )

    @classmethod
    def from_json(cls, data: bytes | bytearray | str) -> Self:
        """Reads JSON text, or raises a `ValidationError` that names each faulty field."""
        validator = cls.__pydantic_validator__
        try:
            # This builds no plain values first, but would let NaN pass in a field that it skips.
            model: Self = validator.validate_json(data, extra="forbid")
        except ValidationError:
            model = validator.validate_python(load_json(data, cls.__name__))
        return model

    def to_json(self) -> bytes:
        """The canonical JSON text."""
        return self.__pydantic_serializer__.to_json(self)

    def to_wire(self) -> dict[str, Any]:
        """The canonical JSON as plain values."""
        wire: dict[str, Any] = self.__pydantic_serializer__.to_python(self, mode="json")
        return wire


def load_json(data: bytes | bytearray | str, title: str) -> Any:
    """Parses JSON text. Unlike `model_validate_json`, it refuses NaN, which is not JSON."""
    try:
        return from_json(data, allow_inf_nan=False)
    except (ValueError, TypeError) as error:
        raise ValidationError.from_exception_data(
            title, [{"type": "json_invalid", "input": None, "ctx": {"error": str(error)}}]
        ) from None


class Enum(StrEnum):
    """An enum of the protocol. It is read by name or by number, and written by name."""

    number: int

    if not TYPE_CHECKING:
        # pydantic reads it for each member that it writes, and the inherited one runs Python code.
        value = property(operator.attrgetter("_value_"))

    def __new__(cls, value: str, number: int = 0) -> Self:
        member = str.__new__(cls, value)
        member._value_ = value
        member.number = number
        return member

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        if isinstance(value, bool):
            return None
        return next((member for member in cls if member.number == value), None)


class FieldViolation(NamedTuple):
    """What is wrong with one field."""

    field: str
    """The path to it, such as `message.parts[0].raw`."""
    description: str

    def __str__(self) -> str:
        return f"{self.field}: {self.description}" if self.field else self.description


def violations(error: ValidationError) -> list[FieldViolation]:
    """The first hundred faults in a `ValidationError`, without the values that caused them."""
    found = []
    for entry in error.errors(include_url=False, include_input=False)[:_MAX_VIOLATIONS]:
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in entry["loc"])
        found.append(FieldViolation(path.removeprefix("."), entry["msg"]))
    return found


def invalid(description: str) -> PydanticCustomError:
    """The error for a validator to raise."""
    return PydanticCustomError("invalid_value", "{description}", {"description": description})


def oneof_error(*arms: str) -> PydanticCustomError:
    return invalid(f"Exactly one of {', '.join(map(_json_name, arms))} must be set")


def whole(value: object) -> object:
    """Protobuf peers write every number as a float, so 40.0 is an integer."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _read_number(value: object) -> object:
    return whole(float(value) if isinstance(value, str) and _NUMBER.fullmatch(value) else value)


def require_finite(value: Any) -> Any:
    """Refuses free JSON with NaN in it, or a number that other languages read as infinity."""
    kind = type(value)
    for item in value.values() if kind is dict else value if kind is list else _members(value):
        kind = type(item)
        if kind in _ALWAYS_JSON or (kind in _NUMBERS and -1e308 < item < 1e308):
            continue
        try:
            require_finite(item)
        except ValidationError as error:
            pairs = value.items() if isinstance(value, dict) else enumerate(_members(value))
            key = next(key for key, member in pairs if member is item)
            raise _not_finite(key, *error.errors()[0]["loc"]) from None
        except RecursionError:
            raise invalid("Input should be JSON, which has no cycle") from None
    return value


def _members(value: Any) -> Collection[Any]:
    if isinstance(value, (list, tuple, set, frozenset, deque)):
        return value
    if isinstance(value, dict):
        return value.values()
    if isinstance(value, int | float) and not abs(value) < _BEYOND_DOUBLES:
        raise _not_finite()
    if isinstance(value, BaseModel) or is_dataclass(type(value)):
        require_finite(to_jsonable_python(value, serialize_unknown=True))
    return ()


def _not_finite(*path: str | int) -> ValidationError:
    return ValidationError.from_exception_data(
        "JSON", [{"type": "finite_number", "loc": path, "input": None}], hide_input=True
    )


def _read_bytes(value: object) -> bytes:
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if isinstance(value, str):
        if len(value) % 4 == 0 and not value.endswith("==="):
            with suppress(ValueError):  # The usual form is decoded with no copy of a large file.
                return cast(bytes, _decode_base64(value))
        symbols = value.rstrip("=")
        missing = -len(symbols) % 4
        if missing < 3 and len(value) - len(symbols) in (0, missing):
            with suppress(ValueError):
                # Zeros in place of padding, since the decoder refuses spare bits that are set.
                decoded: bytes = _decode_base64(symbols + "A" * missing)
                return decoded[: len(decoded) - missing]
    raise invalid("Input should be base64")


def _write_bytes(value: bytes) -> bytes:
    # pydantic writes bytes as the text that they spell, which saves a copy.
    return binascii.b2a_base64(value, newline=False)


class _PreciseDatetime(datetime):
    """Keeps the digits that `datetime` has no room for, so that they are written back."""

    nanosecond = 0

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return (*super().__reduce_ex__(protocol), vars(self))


def _read_timestamp(value: object) -> datetime:
    if isinstance(value, datetime) and value.utcoffset() is None:
        raise invalid("Input should have a time zone")
    with suppress(ValueError, OverflowError):
        if isinstance(value, datetime):
            return value.astimezone(UTC)
        if isinstance(value, str) and (match := _TIMESTAMP.fullmatch(value)):
            moment = datetime.fromisoformat(value).astimezone(UTC)
            if match[1] and (nanosecond := int(match[1].ljust(3, "0"))):
                moment = _PreciseDatetime.combine(moment.date(), moment.timetz())
                moment.nanosecond = nanosecond
            return moment
    raise invalid("Input should be an RFC 3339 timestamp, such as 2030-01-31T12:00:00Z")


def write_timestamp(value: datetime) -> str:
    text = value.astimezone(UTC).isoformat(timespec="microseconds")[:26]
    if nanosecond := getattr(value, "nanosecond", 0):
        return f"{text}{nanosecond:03}Z"
    return text.removesuffix("000").removesuffix(".000") + "Z"


@dataclass(frozen=True)
class _NullIsEmpty:
    """Reads null as the empty value of the field's type."""

    def __get_pydantic_core_schema__(self, source: Any, get: GetCoreSchemaHandler) -> CoreSchema:
        empty = getattr(source, "__origin__", source)
        return core_schema.no_info_after_validator_function(
            lambda value: empty() if value is None else value,
            core_schema.nullable_schema(get(source)),
        )


def zero_is_absent(name: str) -> BeforeValidator:
    """Reads the enum value that stands for "not set", by name or number, as `None`."""
    return BeforeValidator(
        lambda value: None if value in (name, 0) and value is not False else value
    )


is_none = partial(operator.is_, None)

UNWRITTEN: Any = MISSING
"""What a computed field returns to be left out."""

Bool: TypeAlias = Annotated[bool, Strict()]
Number: TypeAlias = Annotated[
    float, Field(strict=True, allow_inf_nan=False), BeforeValidator(_read_number)
]
Integer: TypeAlias = Annotated[int, Strict(), BeforeValidator(_read_number)]
Int32: TypeAlias = Annotated[Integer, Field(ge=-(2**31), lt=2**31)]
Bytes: TypeAlias = Annotated[
    bytes,
    PlainValidator(_read_bytes),
    PlainSerializer(_write_bytes, when_used="json"),
    WithJsonSchema({"type": "string", "contentEncoding": "base64"}),
]
Timestamp: TypeAlias = Annotated[
    datetime,
    PlainValidator(_read_timestamp),
    PlainSerializer(write_timestamp, when_used="json"),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]
Json: TypeAlias = Annotated[T, AfterValidator(require_finite)]
"""Free JSON, which is the user's."""

NonEmpty: TypeAlias = Annotated[T, Field(min_length=1)]
"""A required string or list, which protobuf takes to be absent when it is empty."""
Defaulted: TypeAlias = Annotated[T, _NullIsEmpty()]
"""A field that is always written, and read as empty when it is missing."""
Explicit: TypeAlias = Annotated[T | None, Field(exclude_if=is_none)]
"""An optional field that is written whenever it is set."""
Implicit: TypeAlias = Annotated[T, _NullIsEmpty(), Field(exclude_if=operator.not_)]
"""An optional field that is not written when it is empty, zero or false."""
OptionalText: TypeAlias = Annotated[
    str | None, AfterValidator(lambda text: text or None), Field(exclude_if=operator.not_)
]
"""An optional string, which is `None` rather than empty."""
