"""Annotations that refuse what pydantic would let through, with no Python call for usual values."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, Final

from pydantic import GetCoreSchemaHandler, ValidationInfo
from pydantic_core import CoreSchema, core_schema

from .payload import reading_of
from .wire import MAX_SAFE_INTEGER, invalid


@dataclass(frozen=True, eq=False)
class _Guard:
    """Passes a value on if it fits `usual`, or else if `allows` says so."""

    usual: CoreSchema
    allows: Callable[[Any, ValidationInfo], bool]
    refusal: str
    defaults: dict[str, object]
    """Settings of the guarded type, where no earlier annotation has made them."""

    def __get_pydantic_core_schema__(self, source: Any, get: GetCoreSchemaHandler) -> CoreSchema:
        guarded: Any = {**self.defaults, **get(source)}
        guard = core_schema.union_schema(
            [self.usual, core_schema.with_info_plain_validator_function(self._check)],
            mode="left_to_right",
            custom_error_type="invalid_value",
            custom_error_message=self.refusal,
        )
        # pydantic derives a JSON Schema from the first, and could not from a chain.
        return core_schema.json_or_python_schema(
            core_schema.with_info_before_validator_function(self._check, guarded),
            core_schema.chain_schema([guard, guarded]),
        )

    def _check(self, value: object, info: ValidationInfo) -> object:
        if not self.allows(value, info):
            raise invalid(self.refusal)
        return value


def _is_exact(value: Any, info: ValidationInfo) -> bool:
    """pydantic makes a float of any `Decimal` or `Fraction`, whatever digits that loses."""
    return not isinstance(value, Decimal | Fraction) or type(value)(repr(float(value))) == value


INTEGER: Final = _Guard(
    core_schema.int_schema(strict=True),
    lambda value, _: isinstance(value, int | float) and not isinstance(value, bool),
    "Input should be a valid integer",
    {"ge": -MAX_SAFE_INTEGER, "le": MAX_SAFE_INTEGER, "strict": False},
)
"""An `int` that JavaScript can hold. Protobuf peers write 40 as 40.0, which therefore counts."""

NUMBER: Final = _Guard(
    core_schema.is_instance_schema((float, int)),
    _is_exact,
    "Input should be a number that a float holds without rounding",
    {"strict": True, "allow_inf_nan": False},
)
"""A finite `float`."""

NOT_NULL: Final = _Guard(
    core_schema.is_instance_schema((str, int, list, dict, float)),
    lambda value, info: value is not None or not reading_of(info),
    "Input should not be null",
    {},
)
"""Lets Python code pass `None`, but not JSON."""
