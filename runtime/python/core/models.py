"""The base classes of generated payload types."""

import copy
import enum
from dataclasses import dataclass
from typing import Any, ClassVar, Final, Literal, Self, Union, cast, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    ValidationInfo,
    model_validator,
)
from pydantic_core import CoreSchema, SchemaSerializer, core_schema

from .faults import error_of
from .json_schemas import Schemas
from .payload import Reading, reading_of, room_to_build
from .wire import load_json, require_finite


def _has_serializer(schema: object) -> bool:
    """Whether a field's core schema, not counting the models in it, says how to write it."""
    if isinstance(schema, dict) and schema.get("type") != "model":
        return "serialization" in schema or any(map(_has_serializer, schema.values()))
    return isinstance(schema, list) and any(map(_has_serializer, schema))


class _LazySerializer:
    """Builds a model's serializer when first asked for it, and is then replaced by it.

    A model that was read as a field of another has none, and pydantic would not build it to write.
    """

    def __get__(self, model: object, owner: type[BaseModel]) -> SchemaSerializer:
        owner.model_rebuild()
        return owner.__pydantic_serializer__


class Model(BaseModel):
    """An object in a payload. Properties that it does not name are dropped."""

    model_config = ConfigDict(
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
        protected_namespaces=(),
        hide_input_in_errors=True,
        ser_json_inf_nan="constants",
    )

    __contract__: ClassVar[tuple[Schemas, str] | None] = None
    """The schemas of the generated class that this is or extends, and its name among them."""

    def __init_subclass__(cls, schemas: Schemas | None = None, **config: Any) -> None:
        super().__init_subclass__(**config)
        if schemas is not None:
            cls.__contract__ = (schemas, cls.__name__)

    @classmethod
    def __pydantic_init_subclass__(cls, **config: Any) -> None:
        if not cls.__pydantic_complete__:
            cls.__pydantic_serializer__ = cast(SchemaSerializer, _LazySerializer())

    @classmethod
    def model_json_schema(cls, *args: Any, **options: Any) -> dict[str, Any]:
        """The JSON Schema, which means what the contract says."""
        contract = vars(cls).get("__contract__")
        if contract is None or args or options.keys() - {"mode"}:
            return super().model_json_schema(*args, **options)
        schemas: Schemas = contract[0]
        return {"title": cls.__name__, **schemas.document(cls.__name__)}

    @classmethod
    def __get_pydantic_json_schema__(
        cls, core: CoreSchema, get: GetJsonSchemaHandler, /
    ) -> dict[str, Any]:
        """For the schema that pydantic makes itself, as that of a model which holds this one."""
        schema = get(core)
        if cls.__contract__ is not None:
            schemas, name = cls.__contract__
            schemas.correct(get.resolve_ref_schema(schema), name)
        return schema

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, get: GetCoreSchemaHandler, /) -> CoreSchema:
        """Has each field written as the value that it holds, and not as the type that it declares.

        pydantic would write a subclass as its base, without the serializers that mask its secrets.
        """
        schema = get(source)
        inner: Any = get.resolve_ref_schema(schema)
        while "schema" in inner:
            inner = inner["schema"]
        for field in inner.get("fields", {}).values():
            if not _has_serializer(field["schema"]):
                field["schema"] = {**field["schema"], "serialization": {"type": "any"}}
        return schema

    @classmethod
    def model_rebuild(cls, *, _parent_namespace_depth: int = 2, **options: Any) -> bool | None:
        # The caller's names are one frame further up, unless none are wanted.
        depth = _parent_namespace_depth and _parent_namespace_depth + 1
        with room_to_build():
            return super().model_rebuild(_parent_namespace_depth=depth, **options)

    @classmethod
    def from_json(cls, data: bytes | bytearray | str) -> Self:
        """Reads JSON text, or raises a `ValidationError` that names each faulty field."""
        value = require_finite(load_json(data, cls.__name__))
        return cls.model_validate(value, context=Reading.EXACT, by_alias=True, by_name=False)

    def to_json(self) -> bytes:
        """The JSON text."""
        return self.model_dump_json().encode()


class OpenModel(Model):
    """An object that keeps the properties that it does not name, in `model_extra`."""

    model_config = ConfigDict(extra="allow")


class ClosedModel(Model):
    """An object that refuses the properties that it does not name."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _drop_added_fields(cls, value: object, info: ValidationInfo) -> object:
        if info.context is not Reading.TOLERANT or not isinstance(value, dict):
            return value
        known = {name if it.alias is None else it.alias for name, it in cls.model_fields.items()}
        return {key: item for key, item in value.items() if key in known}


class OpenEnum(enum.StrEnum):
    """An enum that also takes the values which a later contract may add."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        if not isinstance(value, str):
            return None
        member = str.__new__(cls, value)
        member._name_ = member._value_ = value
        return member


def required_in_json(*keys: str) -> Any:
    """Makes JSON state the constants that Python code may leave to their defaults."""

    def check(value: object, info: ValidationInfo) -> object:
        if reading_of(info) and isinstance(value, dict):
            for key in keys:
                if key not in value:
                    raise error_of({(key,): "Field required"})
        return value

    return model_validator(mode="before")(staticmethod(check))


def warns_of_deprecated() -> Any:
    """Builds a model that was read as a field of another. Only then do its fields warn."""

    def build(model: Model) -> Model:
        if not model.__pydantic_complete__:
            model.model_rebuild()
        return model

    return model_validator(mode="after")(build)


def default(value: object) -> Any:
    """A default, given as JSON."""
    return Field(default_factory=lambda: copy.deepcopy(value), validate_default=True)


class Absent(enum.Enum):
    """The type of `ABSENT`."""

    ABSENT = enum.auto()

    def __bool__(self) -> Literal[False]:
        return False

    def __repr__(self) -> str:
        return "ABSENT"


ABSENT: Final = Absent.ABSENT
"""The value of a field that was left out, where that differs from null."""


@dataclass(frozen=True)
class PassAbsent:
    """Lets `ABSENT` through, and validates any other value."""

    def __get_pydantic_core_schema__(self, source: Any, get: GetCoreSchemaHandler) -> CoreSchema:
        arms = tuple(arm for arm in get_args(source) if arm is not Absent)
        return core_schema.no_info_wrap_validator_function(
            lambda value, validate: value if value is ABSENT else validate(value),
            get.generate_schema(Union[arms]),  # noqa: UP007
        )
