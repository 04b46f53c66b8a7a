"""Finds the skill that a message calls, and its input. The data's shape never decides."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...core.schema import PayloadError, identity
from ...core.wire import FieldViolation
from ...errors import InvalidParamsError, invalid_params
from ...tables import skills as table
from ...types import Message, Part
from ..media_types import essence
from ..skill import AnySkill
from .json_in_text import JsonReader, latest_turn
from .outline import arms
from .text import read_text


class Selection(NamedTuple):
    """The skill that a message names, which the agent may not have."""

    skill_id: str
    part: Part | None = None
    """Its input, if that came with the name."""
    field: str = ""
    """Where in the message the input is."""
    is_labelled: bool = False
    """Whether the skill's own media type selected it. Any other caller gets text too."""


class Selector:
    """Selects in a time that does not depend on the number of skills."""

    def __init__(self, skills: Iterable[AnySkill], ids: Iterable[str]) -> None:
        self._ids = set(ids)
        self._by_essence: dict[str, list[AnySkill]] = {}
        # Among media types that differ only in their parameters, the most specific one wins.
        for skill in sorted(skills, key=lambda skill: -skill.input.media_type.count(";")):
            self._by_essence.setdefault(essence(skill.input.media_type), []).append(skill)

    def select(self, message: Message, metadata: Mapping[str, Any] | None) -> Selection | None:
        """By media type, by the message's or the request's metadata, or by an envelope."""
        if labelled := self.by_media_type(message):
            return labelled
        holders = filter(None, (message.metadata, metadata))
        given = [each.get(key) for each in holders for key in table.SKILL_ID_KEYS]
        names = [Selection(name) for name in given if isinstance(name, str) and name]
        named = next((each for each in names if each.skill_id in self._ids), None)
        envelopes = list(self._envelopes(message))
        if named:
            return _only([each for each in envelopes if each.skill_id == named.skill_id]) or named
        known = _only([each for each in envelopes if each.skill_id in self._ids])
        return known or next(iter(envelopes + names), None)

    def by_media_type(self, message: Message) -> Selection | None:
        """The skill whose input's media type a part has."""
        found = None
        for index, part in enumerate(message.parts):
            candidates = self._by_essence.get(essence(part.media_type or ""), ())
            if skill := next((each for each in candidates if each.input.labels(part)), None):
                if found:
                    raise _second_input(f"message.parts[{index}]")
                found = Selection(skill.id, part, f"message.parts[{index}].data", True)
        return found

    def _envelopes(self, message: Message) -> Iterator[Selection]:
        reader = JsonReader()
        for index, part in enumerate(message.parts):
            values: list[Any] = [part.data] if _is_plain_data(part) else []
            if part.text and '"skill"' in part.text:
                whole = reader.parse(part.text)
                found = [whole] if whole else reader.search(latest_turn(part.text), "object")
                values = [it for each in found for it in self._calls_in(each.value) or [each.value]]
            for value in values:
                name = value.get("skill") if isinstance(value, dict) else None
                if isinstance(name, str) and (
                    "input" in value or (len(value) == 1 and name in self._ids)
                ):
                    field = f"message.parts[{index}].{part.kind}"
                    yield Selection(name, Part(data=value.get("input", {})), field)

    def _calls_in(self, value: Any) -> list[Any]:
        """The outermost envelopes in a value that give an input to one of these skills."""
        if isinstance(value, dict):
            if isinstance(value.get("skill"), str) and "input" in value:
                return [value] if value["skill"] in self._ids else []
            value = list(value.values())
        return [it for item in value for it in self._calls_in(item)] if type(value) is list else []


def input_field(message: Message) -> str:
    """Where a message has an input that nothing marks: in its plain data, or else in its text."""
    data = [index for index, part in enumerate(message.parts) if _is_plain_data(part)]
    if len(data) > 1:
        raise _second_input(f"message.parts[{data[1]}]")
    texts = (index for index, part in enumerate(message.parts) if part.kind == "text")
    return f"message.parts[{data[0]}].data" if data else f"message.parts[{next(texts, 0)}].text"


def unmarked_input(message: Message, skill_id: str, schema: Any) -> Part:
    """The input at `input_field`. Raises `PayloadError` if there is none."""
    part = _data_or_text(message, schema)
    # Taken for the input, a miswritten envelope would run the skill without its arguments.
    is_envelope = isinstance(part.data, dict) and part.data.get("skill") == skill_id
    if is_envelope and not any("skill" in it.get("properties", ()) for it in arms(schema, schema)):
        raise PayloadError("", table.NO_INPUT_KEY)
    return part


def _data_or_text(message: Message, schema: Any) -> Part:
    if data := next(filter(_is_plain_data, message.parts), None):
        return data
    only, *others = [*arms(schema, schema)] or [{}]
    # A skill that takes nothing needs no JSON.
    if not others and only.get("type") == "null":
        return Part(data=None)
    has_fields = only.get("properties") or "patternProperties" in only
    is_empty = not others and only.get("additionalProperties") is False and not has_fields
    if is_empty and "{" not in message.text:
        return Part(data={})
    if not any(part.kind == "text" for part in message.parts):
        raise PayloadError("", table.NO_JSON)
    return Part(data=read_text(message.text, schema))


def read_metadata(skill: AnySkill, message: Message) -> object:
    """The metadata as the skill takes it, less what selects a skill. Raises `PayloadError`."""
    given = (message.metadata or {}).items()
    own = {key: it for key, it in given if key not in table.SKILL_ID_KEYS}
    return skill.input_metadata and skill.input_metadata.payload.parse(own)


def foreign_field(message: Message) -> str | None:
    """The first data part that is labelled for something else, such as another version."""
    for index, part in enumerate(message.parts):
        if part.kind == "data" and not _is_plain_data(part):
            return f"message.parts[{index}]"
    return None


def _is_plain_data(part: Part) -> bool:
    return part.kind == "data" and essence(part.media_type or "") in ("", "application/json")


def _only(envelopes: Sequence[Selection]) -> Selection | None:
    """The one call that they all make."""
    calls = [identity([each.skill_id, each.part and each.part.data]) for each in envelopes]
    for envelope, call in zip(envelopes, calls, strict=True):
        if call != calls[0]:
            raise _second_input(envelope.field)
    return envelopes[0] if envelopes else None


def _second_input(field: str) -> InvalidParamsError:
    return invalid_params([FieldViolation(field, table.SECOND_INPUT)])
