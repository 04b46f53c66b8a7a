"""The contract of skills that are declared in code."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

from pydantic import PydanticUserError, TypeAdapter
from pydantic.json_schema import JsonSchemaMode
from pydantic_core import to_json

from ....core.wire import whole
from ....tables import skills as table
from ..outline import Schema, arms, choices_of
from .payload import OwnPayload
from .signature import Signature

_RESULTS = ("output", "stream", "outputMetadata")
_FORMAT_EXAMPLES = dict(entry.split(" ") for entry in table.FORMAT_EXAMPLES)


class Declaration(NamedTuple):
    """A skill as its author gave it."""

    keys: dict[str, Any]
    """Its keys in the contract, but for the schemas and the examples."""
    signature: Signature
    examples: Sequence[object] | None


def contract_of(keys: Mapping[str, Any], declarations: Sequence[Declaration]) -> dict[str, Any]:
    """Its schemas are as the generator would spell them, so that it gives the same card."""
    skills = [dict(each.keys) for each in declarations]
    places: list[tuple[dict[str, Any], str]] = []
    adapters: list[tuple[int, JsonSchemaMode, TypeAdapter[Any]]] = []
    for skill, (_, signature, _) in zip(skills, declarations, strict=True):
        for key, payload in sorted(signature.payloads.items()):
            adapter = _adapter(payload, f"{key} of the skill {skill['id']}")
            mode: JsonSchemaMode = "serialization" if key in _RESULTS else "validation"
            adapters.append((len(places), mode, adapter))
            places.append((skill, key))
        for name, payload in signature.asks.items():
            adapter = _adapter(payload, f"answer {name} of the skill {skill['id']}")
            adapters.append((len(places), "validation", adapter))
            places.append((skill.setdefault("asks", {}), name))
    roots, shared = TypeAdapter.json_schemas(adapters)
    for (index, _), root in roots.items():
        holder, key = places[index]
        # The generator would move a root with a title into `$defs`.
        holder[key] = {keyword: it for keyword, it in _respelt(root).items() if keyword != "title"}
    contract = {**keys, "skills": skills, **_respelt(shared)}

    for skill, (_, signature, given) in zip(skills, declarations, strict=True):
        payload = signature.payloads["input"]
        if given is None:
            inputs = [it for it in _example(skill["input"], contract) if _is_taken(it, payload)]
        else:
            inputs = [payload.dump(payload.adapter.validate_python(each)) for each in given]
        skill["examples"] = [to_json({"skill": skill["id"], "input": it}).decode() for it in inputs]
    return contract


def _adapter(payload: OwnPayload[Any], place: str) -> TypeAdapter[Any]:
    try:
        return payload.adapter
    except PydanticUserError as error:
        raise TypeError(f"The {place} has no schema: {error.message}") from None


def _respelt(value: Any, keyword: str = "") -> Any:
    """A schema, or the value of its `keyword`, without what a card leaves out."""
    if isinstance(value, list):
        return [_respelt(item, keyword) for item in value]
    if not isinstance(value, dict) or keyword in ("const", "default", "enum", "examples"):
        return whole(value)
    if keyword in ("$defs", "patternProperties", "properties"):
        return {name: _respelt(schema) for name, schema in value.items()}
    return {
        key: _respelt(it, key) for key, it in value.items() if key not in table.DROPPED_KEYWORDS
    }


def _is_taken(example: object, payload: OwnPayload[Any]) -> bool:
    try:
        payload.parse(example)
    except Exception:
        # Made-up data may upset a validator in any way, and that must not stop the agent.
        return False
    return True


def _example(schema: Any, root: Schema, depth: int = 0) -> list[Any]:
    """A plausible value, or none."""
    arm = next(arms(schema, root), {})
    if given := arm.get("examples") or choices_of(arm):
        return list(given[:1])
    if depth > table.MAX_OUTLINE_DEPTH or "prefixItems" in arm or arm.get("minItems", 0) > 1:
        return []
    match arm.get("type"):
        case "string" if arm.get("format") in _FORMAT_EXAMPLES:
            return [_FORMAT_EXAMPLES[arm["format"]]]
        case "string":
            text = "example"[: arm.get("maxLength")].ljust(arm.get("minLength", 0), "x")
            return [] if "pattern" in arm or "format" in arm else [text]
        case "integer" | "number":
            least = max(arm.get("minimum", 1), arm.get("exclusiveMinimum", 0) + 1)
            fits = least <= arm.get("maximum", inf) and least < arm.get("exclusiveMaximum", inf)
            return [least] if fits and "multipleOf" not in arm else []
        case "array":
            items = _example(arm.get("items"), root, depth + 1)
            return [items] if items or not arm.get("minItems") else []
        case "object":
            properties, required = arm.get("properties", {}), arm.get("required", ())
            fields = {name: _example(properties.get(name), root, depth + 1) for name in required}
            return [{name: it[0] for name, it in fields.items()}] if all(fields.values()) else []
        case name:
            return [True if name == "boolean" else None]
