"""The interpreter's reading half: older or irregular JSON to 1.0.

It never fails. What it cannot make sense of passes through, for the model to refuse.
"""

import json
import re
from typing import Any, Final

from .mapping import MAPPING
from .places import Object, find, items, letters, put, take
from .rules import Arm, Field, Rule
from .write import ENVELOPE_FLAG, ENVELOPE_KEY

_LEFT_OUT: Final = object()


def read(type_name: str, value: Any) -> Any:
    """Reads a value of the named type."""
    rule = MAPPING["types"].get(type_name, {})
    if "fields" in rule:
        return _record(rule, value)
    if "arms" in rule and isinstance(value, dict):
        return _union(rule, value)
    if "words" in rule and isinstance(value, str):
        words = rule["words"]
        return words.get(value) or next(
            (meaning for word, meaning in words.items() if letters(word) == letters(value)), value
        )
    return _builtin(rule.get("builtin"), value)


def _record(rule: Rule, value: Any) -> Any:
    if isinstance(value, dict):
        record = dict(value)
    elif "listed" in rule and isinstance(value, list):
        record = {name: rule["listed"] for name in value if isinstance(name, str)}
    elif "bare" in rule:
        record = {rule["bare"]: value}
    else:
        return value
    if "kind" in rule:
        record.pop("kind", None)
        record.pop("final", None)
    if "envelope" in rule and find(record, ENVELOPE_FLAG) is True:
        data = record.get("data")
        if isinstance(data, dict) and ENVELOPE_KEY in data:
            record["data"] = data[ENVELOPE_KEY]
            take(record, ENVELOPE_FLAG)
    for field in rule["fields"]:
        _field(field, record)
    if "exclusive" in rule:
        for name in [it["name"] for it in rule["fields"] if find(record, it["name"]) is not None][
            1:
        ]:
            del record[name]
    if any(find(record, name) is None for name in rule.get("needs", ())):
        return _LEFT_OUT
    return record


def _field(field: Field, record: Object) -> None:
    name, legacy = field["name"], field.get("legacy")
    if "borrowed" in field:
        parent, _, key = field["legacy"].partition(".")
        if not (isinstance(record.get(parent), dict) and isinstance(record[parent].get(key), str)):
            return
    for place in (name, legacy, *field.get("also", ())):
        if place and (value := take(record, place)) is not None:
            break
    else:
        value = find(record, field["copy"]) if "copy" in field else field.get("assume")
        if value is not None:
            put(record, name, value)
        return
    if "negated" in field and place == legacy and isinstance(value, bool):
        value = not value
    type_name = field.get("type", "")
    if field.get("each") == "list":
        value = [it for item in items(value) if (it := read(type_name, item)) is not _LEFT_OUT]
    elif "each" not in field:
        value = read(type_name, value)
    elif isinstance(value, dict):
        value = {key: read(type_name, item) for key, item in value.items()}
    if value is not _LEFT_OUT:
        put(record, name, value)


def _union(rule: Rule, value: Object) -> Any:
    flat = "flat" in rule
    if not flat:
        for it in rule["arms"]:
            if isinstance(inner := find(value, it["name"]), dict):
                value = dict(value)
                take(value, it["name"])
                return {**value, it["name"]: read(it["type"], inner)}
    arm = _choose(rule, value)
    if arm is None:
        return value
    tags = rule["tags"] if flat else rule["tags"][:1]
    inner = {key: it for key, it in read(arm["type"], value).items() if key not in tags}
    return inner if flat else {arm["name"]: inner}


def _choose(rule: Rule, value: Object) -> Arm | None:
    """The arm that the tag names. Keys decide between several, and when there is no tag."""

    def shown(arm: Arm) -> bool:
        return any(find(value, key) is not None for key in arm.get("hints", ()))

    tag = next((value[key] for key in rule["tags"] if value.get(key) is not None), None)
    named = [arm for arm in rule["arms"] if tag in arm["kinds"]]
    if not named and isinstance(tag, str):
        named = [arm for arm in rule["arms"] if letters(tag) in map(letters, arm["kinds"])]
    if named:
        return next(filter(shown, named), named[-1])
    if value.get(rule["tags"][0]) is None:
        return next(filter(shown, rule["arms"]), None)
    return None


def _builtin(builtin: str | None, value: Any) -> Any:
    match builtin, value:
        case "empty", _:
            return {}
        case "first", list():
            return value[0] if value else _LEFT_OUT
        case "flag", True | "true":
            return True
        case "flag", False | "false":
            return False
        case "text", _ if not isinstance(value, str):
            return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
        case "time", str():
            # Python agents often send `datetime.now().isoformat()`, which has no offset.
            time = value.replace(" ", "T", 1)
            return f"{time}Z" if re.fullmatch("[^T]*T[0-9:.]*", time) else time
        case "version", str() | int() | float():
            found = re.search(r"([0-9]+)(?:\.([0-9]+))?", str(value).lower().replace("a2a", "", 1))
            return f"{found[1]}.{found[2] or 0}" if found else _LEFT_OUT
        case "flag" | "version", _:
            return _LEFT_OUT
    return value
