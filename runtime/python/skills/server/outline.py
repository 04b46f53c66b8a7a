"""A JSON Schema in few words, for people and models."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeAlias

from pydantic_core import to_json

from ...core.wire import MAX_SAFE_INTEGER
from ...tables import skills as table

Schema: TypeAlias = dict[str, Any]
_Text: TypeAlias = Callable[[], str]


def arms(schema: Any, root: Any, seen: set[str] | None = None) -> Iterator[Schema]:
    """The alternatives that a schema allows, each with no reference and at most one `type`."""
    seen = set() if seen is None else seen
    own: Schema = dict(schema) if isinstance(schema, dict) else {}
    if reference := own.pop("$ref", None):
        if reference not in seen:
            seen.add(reference)
            target = root.get("$defs", {}).get(reference.rpartition("/")[2])
            yield from (arm | own for arm in arms(target, root, seen))
    elif choices := own.pop("anyOf", None) or own.pop("oneOf", None):
        yield from (_merged(own, arm) for choice in choices for arm in arms(choice, root, seen))
    elif parts := own.pop("allOf", None):
        for part in parts:
            own = _merged(own, next(arms(part, root, seen), {}))
        yield own
    elif isinstance(own.get("type"), list):
        yield from (own | {"type": name} for name in own["type"])
    elif "properties" in own or "items" in own:
        yield {"type": "object" if "properties" in own else "array"} | own
    else:
        yield own


def choices_of(arm: Schema) -> list[Any]:
    """The only values that an arm allows, if it lists them."""
    return [arm["const"]] if "const" in arm else arm.get("enum", [])


def outline(schema: Any) -> str:
    """Such as `{"name": string (minLength 1), "size"?: "S" | "M"}`."""
    return _Outliner(schema).union(schema, 0)


def clipped(description: str) -> str:
    """The start of a description, on one line."""
    line = " ".join(description.strip().partition("\n\n")[0].split())
    return line if len(line) <= table.MAX_PURPOSE_CHARS else line[: table.MAX_PURPOSE_CHARS] + "…"


def _merged(one: Schema, other: Schema) -> Schema:
    properties = one.get("properties", {}) | other.get("properties", {})
    required = [*one.get("required", ()), *other.get("required", ())]
    return one | other | {"properties": properties, "required": required}


class _Outliner:
    def __init__(self, root: Any) -> None:
        self._root = root
        self._entries_left = table.MAX_OUTLINE_ENTRIES

    def union(self, schema: Any, depth: int) -> str:
        texts: list[_Text] = []
        for arm in arms(schema, self._root):
            texts += [partial(_json, choice) for choice in choices_of(arm)] or [
                partial(self._arm, arm, depth)
            ]
        return self._joined(" | ", texts, free=1)

    def _arm(self, arm: Schema, depth: int) -> str:
        text: str = arm.get("type", "any")
        if text == "object" and depth < table.MAX_OUTLINE_DEPTH:
            text = f"{{{self._joined(', ', self._fields(arm, depth + 1))}}}"
        elif text == "array" and depth < table.MAX_OUTLINE_DEPTH:
            items = (partial(self.union, item, depth + 1) for item in arm.get("prefixItems", ()))
            listed = self._joined(", ", items) or f"{self.union(arm.get('items'), depth + 1)}, …"
            text = f"[{listed}]"
        rules = [
            f"{keyword} {arm[keyword]}"
            for keyword in table.OUTLINED_KEYWORDS
            if arm.get(keyword) not in (None, MAX_SAFE_INTEGER, -MAX_SAFE_INTEGER)
            and not (keyword == "pattern" and "format" in arm)
        ]
        return f"{text} ({', '.join(rules)})" if rules else text

    def _fields(self, arm: Schema, depth: int) -> Iterator[_Text]:
        properties, required = arm.get("properties", {}), dict.fromkeys(arm.get("required", ()))
        for name in [*required, *sorted(properties.keys() - required)]:
            key = _json(name) + ("" if name in required else "?")
            yield partial(self._field, key, properties.get(name), depth)
        if not properties and isinstance(values := arm.get("additionalProperties"), dict):
            yield lambda: f"string: {self.union(values, depth)}"

    def _field(self, key: str, schema: Any, depth: int) -> str:
        about = clipped(schema.get("description", "")) if isinstance(schema, dict) else ""
        return f"{key}: {self.union(schema, depth)}" + (about and f" /* {about} */")

    def _joined(self, separator: str, texts: Iterable[_Text], free: int = 0) -> str:
        """As many as may still be shown. The first `free` do not count."""
        listed: list[str] = []
        for text in texts:
            if len(listed) >= free:
                if self._entries_left == 0:
                    return separator.join([*listed, "…"])
                self._entries_left -= 1
            listed.append(text())
        return separator.join(listed)


def _json(value: object) -> str:
    return to_json(value).decode()
