"""The descriptions of skills that generated code consists of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeAlias

from typing_extensions import TypeVar

from .media_types import PartType

Input = TypeVar("Input")
Output = TypeVar("Output")
Chunk = TypeVar("Chunk")
Name = TypeVar("Name", bound=str, default=Any)
InputMetadata = TypeVar("InputMetadata", default=Any)
OutputMetadata = TypeVar("OutputMetadata", default=Any)


@dataclass(frozen=True, kw_only=True)
class Ask:
    """A question that a skill may ask."""

    answer: PartType[Any]
    schema: object
    """The answer's JSON Schema, which is sent with the question."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Skill(Generic[Input, Output, Chunk, Name, InputMetadata, OutputMetadata]):
    """A typed skill: what it takes, gives, streams and asks."""

    id: str
    input: PartType[Input]
    output: PartType[Output] | None = None
    chunk: PartType[Chunk] | None = None
    asks: Mapping[Name, Ask] = field(default_factory=dict)
    input_files: Sequence[str] = ()
    output_files: Sequence[str] = ()
    input_metadata: PartType[InputMetadata] | None = None
    output_metadata: PartType[OutputMetadata] | None = None
    timeout_seconds: int | None = None


AnySkill: TypeAlias = Skill[Any, Any, Any]
