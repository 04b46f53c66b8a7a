"""What generated payload types stand on: annotations that hold a value to its JSON Schema.

Python code may build a model by attribute name and pass `None` for what it leaves out. JSON, read
by `parse` or `from_json`, gets no such leeway, so all three languages accept the same values.
"""

import uuid
from collections.abc import Callable, Hashable, Iterable, Mapping
from datetime import date
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Final, Generic, Literal, TypeAlias, TypeVar

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    Field,
    Strict,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    WrapValidator,
)
from pydantic_core import SchemaValidator, core_schema, to_json
from typing_extensions import deprecated

from ..formats import FORMATS
from ..tables.schemas import MAX_FAULTS
from .automaton import Automaton
from .faults import Fault as Fault
from .faults import Faults, error_of, faults_in, nearest_arm
from .faults import PayloadError as PayloadError
from .guards import INTEGER as INTEGER
from .guards import NOT_NULL
from .guards import NUMBER as NUMBER
from .json_schemas import Schemas as Schemas
from .models import ABSENT as ABSENT
from .models import Absent as Absent
from .models import ClosedModel as ClosedModel
from .models import Model as Model
from .models import OpenEnum as OpenEnum
from .models import OpenModel as OpenModel
from .models import PassAbsent
from .models import default as default
from .models import required_in_json as required_in_json
from .models import warns_of_deprecated as warns_of_deprecated
from .payload import Payload as Payload
from .payload import Reading, reading_of
from .wire import invalid, is_none

T = TypeVar("T")


def identity(value: object) -> Hashable:
    """Equal for values that JSON Schema takes as equal: 1 is 1.0, but is not true."""
    if isinstance(value, dict):
        return frozenset((key, identity(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(identity, value))
    if isinstance(value, BaseModel):
        return identity(value.model_dump())
    return (bool, value) if isinstance(value, bool) else value


def _unique(items: object) -> object:
    if isinstance(items, list) and len(set(map(identity, items))) < len(items):
        raise invalid("Items should be unique")
    return items


def _check(test: Callable[[Any], object], description: str) -> AfterValidator:
    def validate(value: object) -> object:
        if not test(value):
            raise invalid(description)
        return value

    return AfterValidator(validate)


@cache
def matcher(source: str, automaton: str | None = None) -> Callable[[str], bool]:
    """Matches in linear time. A pattern that pydantic's engine lacks comes with its automaton."""
    if automaton:
        return Automaton(automaton).is_match
    return SchemaValidator(core_schema.str_schema(pattern=source)).isinstance_python


def pattern(source: str, automaton: str | None = None) -> AfterValidator:
    """A string that matches."""
    return _check(matcher(source, automaton), f"String should match pattern '{source}'")


def formatted(name: str, convert: Callable[[str], object] = str) -> BeforeValidator:
    """A string in one of the checked formats. Python code may pass what `convert` returns."""

    def validate(value: object, info: ValidationInfo) -> object:
        if isinstance(value, str) and matcher(FORMATS[name])(value):
            return convert(value)
        if isinstance(value, str) or reading_of(info):
            raise invalid(f"Input should be a string in the format {name}")
        return value

    return BeforeValidator(validate)


def one_of(*allowed: float) -> BeforeValidator:
    """One of these numbers or booleans."""
    by_identity = {identity(value): value for value in allowed}

    def validate(value: object) -> object:
        if isinstance(value, int | float) and identity(value) in by_identity:
            return by_identity[identity(value)]
        raise invalid(f"Input should be one of {to_json(allowed).decode()}")

    return BeforeValidator(validate)


def multiple_of(step: float) -> AfterValidator:
    """A multiple in decimal arithmetic, so 0.3 is one of 0.1."""
    exact = Fraction(str(step))
    return _check(lambda it: not Fraction(str(it)) % exact, f"Input should be a multiple of {step}")


def _validate_each(
    members: Iterable[tuple[str | int, Payload[Any], object]], info: ValidationInfo
) -> None:
    """Holds each member of a list or an object, given with its key, to its own type."""
    faults: Faults = {}
    for key, payload, value in members:
        try:
            payload.validate(value, reading_of(info))
        except ValidationError as error:
            faults |= {(key, *keys): it for keys, it in faults_in(error).items()}
            if len(faults) >= MAX_FAULTS:
                break
    if faults:
        raise error_of(faults)


def positions(*first: Any, others: Any) -> AfterValidator:
    """A list of plain JSON, whose first items and other items fit these types."""
    payloads: list[Payload[Any]] = [Payload(item) for item in (*first, others)]

    def validate(items: list[object], info: ValidationInfo) -> object:
        _validate_each(((n, payloads[min(n, len(first))], it) for n, it in enumerate(items)), info)
        return items

    return AfterValidator(validate)


def where_key(key: Any, values: Any) -> AfterValidator:
    """A map of plain JSON, in which the values under keys of one type fit another."""
    matches = TypeAdapter(key).validator.isinstance_python
    payload: Payload[Any] = Payload(values)

    def validate(entries: dict[str, object], info: ValidationInfo) -> object:
        _validate_each(((name, payload, it) for name, it in entries.items() if matches(name)), info)
        return entries

    return AfterValidator(validate)


def tagged(key: str, arms: Mapping[str, Any], *, optional: bool = False) -> WrapValidator:
    """A union whose arm is named by the property `key`, if `optional` only where that is given."""
    payloads: dict[str, Payload[Any]] = {tag: Payload(arm) for tag, arm in arms.items()}

    def validate(value: object, as_union: Callable[[Any], Any], info: ValidationInfo) -> object:
        is_untagged = optional and not (isinstance(value, dict) and key in value)
        if is_untagged or isinstance(value, BaseModel):
            return as_union(value)
        if not isinstance(value, dict):
            raise invalid("Input should be an object")
        _validate_each([(key, tags, value.get(key))], info)
        return payloads[value[key]].validate(value, reading_of(info))

    tags: Payload[str] = Payload(Literal[tuple(arms)])
    return WrapValidator(validate)


def first_match(*arms: Any, exclusive: bool = False) -> WrapValidator:
    """A union that takes the first arm that fits and, if `exclusive`, allows no other to fit."""
    payloads: list[Payload[Any]] = [Payload(arm) for arm in arms]

    def validate(value: object, as_union: Callable[[Any], Any], info: ValidationInfo) -> object:
        if isinstance(value, BaseModel):
            return as_union(value)
        reading = reading_of(info)
        matches, errors = [], []
        for payload in payloads:
            try:
                matches.append(payload.validate(value, reading))
            except ValidationError as error:
                errors.append(error)
            if matches and (not exclusive or reading is Reading.TOLERANT):
                break
        if len(matches) > 1:
            raise invalid("Input fits more than one of the allowed schemas")
        if not matches:
            raise error_of(nearest_arm(value, map(faults_in, errors)))
        return matches[0]

    return WrapValidator(validate)


UNIQUE: Final = BeforeValidator(_unique)
"""A list with no two equal items."""

Boolean: TypeAlias = Annotated[bool, Strict()]
Integer: TypeAlias = Annotated[int, INTEGER]
Number: TypeAlias = Annotated[float, NUMBER]
Date: TypeAlias = Annotated[date, formatted("date")]
DateTime: TypeAlias = Annotated[AwareDatetime, formatted("date-time", str.upper)]
Uuid: TypeAlias = Annotated[uuid.UUID, formatted("uuid")]
Never: TypeAlias = Annotated[Any, _check(lambda _: False, "No value is allowed here")]

Omittable: TypeAlias = Annotated[T | None, NOT_NULL, Field(exclude_if=is_none)]
"""An optional field that cannot be null, so `None` means that it is left out."""
Clearable: TypeAlias = Annotated[
    T | Absent, PassAbsent(), Field(exclude_if=lambda value: value is ABSENT)
]
"""An optional field that can be null, so `ABSENT` means that it is left out."""

if TYPE_CHECKING:
    # Type checkers know of no deprecated attribute, but they do of a deprecated descriptor.
    class Deprecated(Generic[T]):
        @deprecated("The contract has deprecated this field.")
        def __get__(self, model: object, owner: object = None) -> T: ...
        def __set__(self, model: object, value: T) -> None: ...
else:
    Deprecated = Annotated[T, Field(deprecated=True)]


def unchecked(default: object) -> Any:
    """The default of a `Deprecated` field, which is no descriptor."""
    return default
