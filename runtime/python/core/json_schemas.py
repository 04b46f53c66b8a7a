"""The JSON Schemas of one agent's types."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

_PREFIX = "#/$defs/"
_MAX_INLINED = 200
_ANNOTATIONS = {"description", "default", "deprecated", "examples", "format"}


class _TooLargeError(Exception):
    """A schema holds itself, or refers to too many others to be written in one piece."""


def with_definitions(root: Any, define: Callable[[str], Any]) -> dict[str, Any]:
    """A schema, with all that it refers to under its `$defs`. `define` gives each, or None."""
    definitions: dict[str, Any] = {}
    pending: list[Any] = [root]
    while pending:
        if isinstance(value := pending.pop(), list):
            pending += value
        elif isinstance(value, dict):
            pending += value.values()
            if (name := _target(value)) not in definitions and (it := define(name)) is not None:
                definitions[name] = it
                pending.append(it)
    return {**root, "$defs": dict(sorted(definitions.items()))} if definitions else root


def _target(schema: dict[str, Any]) -> str:
    reference = schema.get("$ref")
    return reference.removeprefix(_PREFIX) if isinstance(reference, str) else ""


class Schemas:
    """Takes each schema as JSON text by its key, and the automata of some patterns by source."""

    def __init__(self, texts: Mapping[str, str], automata: Mapping[str, str] | None = None) -> None:
        self._texts = texts
        self.automata = automata or {}

    def document(self, key: str) -> dict[str, Any]:
        """A schema, with all that it refers to under its `$defs`."""
        return with_definitions(self._schema(key), self._schema)

    def correct(self, made: dict[str, Any], key: str) -> None:
        """Puts what the contract says of an object into the schema that pydantic made of it."""
        own = self._schema(key)
        declared, properties = own.pop("properties"), made.get("properties", {})
        if not declared.keys() <= properties.keys():
            return
        own["required"] = list(dict.fromkeys(own.get("required", []) + made.get("required", [])))
        for target, source in ((properties, declared), (made, own)):
            for name, value in source.items():
                try:
                    target[name] = self._inlined(value, iter(range(_MAX_INLINED)))
                except _TooLargeError:
                    if target is properties:
                        properties[name].pop("default", None)
                        notes = value.keys() & _ANNOTATIONS
                        properties[name] |= {note: value[note] for note in notes}

    def _schema(self, key: str) -> Any:
        return json.loads(self._texts.get(key, "null"))

    def _inlined(self, value: Any, budget: Iterator[int], path: tuple[str, ...] = ()) -> Any:
        """Without references, since pydantic follows only those that it made."""
        if isinstance(value, list):
            return [self._inlined(item, budget, path) for item in value]
        if not isinstance(value, dict):
            return value
        copy = {name: self._inlined(item, budget, path) for name, item in value.items()}
        if (key := _target(value)) not in self._texts:
            return copy
        if key in path or next(budget, None) is None:
            raise _TooLargeError
        del copy["$ref"]
        target = self._inlined(self._schema(key), budget, (*path, key))
        if isinstance(target, dict) and copy.keys() <= _ANNOTATIONS:
            return target | copy
        return copy | {"allOf": [*copy.get("allOf", []), target]}
