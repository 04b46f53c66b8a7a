"""Payloads as text, for callers who send and read nothing else."""

from typing import Any

from pydantic_core import to_json

from ...core.schema import PayloadError, identity
from ...tables import skills as table
from ...types import Part
from .json_in_text import JsonReader, follows_an_object_start, latest_turn, unfenced
from .outline import arms, choices_of

_CONTAINERS = ("object", "array")


def text_of(data: object, end: str = "") -> Part:
    """A string as it is, and any other value as JSON followed by `end`."""
    return Part(text=data if isinstance(data, str) else to_json(data).decode() + end)


def read_text(text: str, schema: Any) -> Any:
    """The JSON value that text stands for, not yet validated. Raises `PayloadError` if none."""
    allowed = list(arms(schema, schema))
    choices = [choice for arm in allowed for choice in choices_of(arm)]
    types = {arm.get("type") for arm in allowed if not choices_of(arm)}
    bare = unfenced(text)
    if meant := _named(bare, choices, types):
        return meant[0]
    reader = JsonReader()
    whole = reader.parse(bare)
    if whole and (_types_of(whole.value) & types or "string" not in types):
        return whole.value
    if "string" in types:
        # Space around a date or a code is no part of it.
        return bare if any("format" in arm or "pattern" in arm for arm in allowed) else text
    prose = latest_turn(text)
    for container in _CONTAINERS:
        if types & {container, None} and (found := list(reader.search(prose, container))):
            first = identity(found[0].value)
            if any(identity(each.value) != first for each in found):
                raise PayloadError("", table.SEVERAL_VALUES)
            if not follows_an_object_start(prose, found[0]):
                return found[0].value
    if not choices and types <= {*_CONTAINERS, "null"}:
        raise PayloadError("", table.NO_JSON)
    return text


def _named(text: str, choices: list[Any], types: set[Any]) -> list[Any]:
    """The one choice, truth value or null that a word names, in any case."""
    if text in choices:
        return [text]
    word = text.rstrip(".!").strip("\"'`").lower()
    named = [each for each in choices if isinstance(each, str) and each.lower() == word]
    if named or "string" in types:
        return named if len(named) == 1 else []
    spellings = (
        (True, table.YES, "boolean"),
        (False, table.NO, "boolean"),
        (None, table.NOTHING, "null"),
    )
    return [
        value
        for value, words, name in spellings
        if word in words and (name in types or any(choice is value for choice in choices))
    ]


def _types_of(value: object) -> set[str]:
    """The types that a value may have, other than a string, which is never unquoted."""
    names = {type(None): {"null"}, bool: {"boolean"}, dict: {"object"}, list: {"array"}, str: set()}
    return names.get(type(value), {"integer", "number"})
