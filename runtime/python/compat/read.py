"""The interpreter's reading half: older or irregular JSON to 1.0.

It never fails. What it cannot make sense of passes through, for the model to refuse.
Each rule is turned into a function when it is first needed.
"""

import json
import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any, Final

from .mapping import MAPPING
from .places import Convert, Object, find, items, keys_of, letters, put, take, unchanged
from .rules import Arm, Field, Rule
from .write import ENVELOPE_FLAG, ENVELOPE_KEY

_LEFT_OUT: Final = object()


def read(type_name: str, value: Any) -> Any:
    """Reads a value of the named type."""
    return _reader(type_name)(value)


@cache
def _reader(type_name: str) -> Convert:
    rule = MAPPING["types"].get(type_name, {})
    if "fields" in rule:
        return _record(rule)
    if "arms" in rule:
        return _union(rule)
    if "words" in rule:
        return _word(rule["words"])
    return partial(_builtin, rule["builtin"]) if "builtin" in rule else unchanged


def _word(words: dict[str, str]) -> Convert:
    by_letters = {letters(word): meaning for word, meaning in reversed(words.items())}

    def convert(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return words.get(value) or by_letters.get(letters(value), value)

    return convert


def _record(rule: Rule) -> Convert:
    fields = [
        (keys_of(*_places(field)), "copy" in field or "assume" in field, _field(field))
        for field in rule["fields"]
    ]
    names = [field["name"] for field in rule["fields"]]

    def convert(value: Any) -> Any:
        if isinstance(value, dict):
            record = value.copy()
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
        for keys, has_default, read_field in fields:
            if has_default or not record.keys().isdisjoint(keys):
                read_field(record)
        if "exclusive" in rule:
            for name in [name for name in names if find(record, name) is not None][1:]:
                take(record, name)
        if "needs" in rule and any(find(record, name) is None for name in rule["needs"]):
            return _LEFT_OUT
        return record

    return convert


def _places(field: Field) -> list[str]:
    return list(filter(None, (field["name"], field.get("legacy"), *field.get("also", ()))))


def _field(field: Field) -> Callable[[Object], None]:
    name, places, convert = field["name"], _places(field), _value(field)

    def read_field(record: Object) -> None:
        if "borrowed" in field:
            parent, _, key = field["legacy"].partition(".")
            owner = record.get(parent)
            if not (isinstance(owner, dict) and isinstance(owner.get(key), str)):
                return
        for place in places:
            if (value := take(record, place)) is not None:
                break
        else:
            value = find(record, field["copy"]) if "copy" in field else field.get("assume")
            if value is not None:
                put(record, name, value)
            return
        if "negated" in field and place == field["legacy"] and isinstance(value, bool):
            value = not value
        if (value := convert(value)) is not _LEFT_OUT:
            put(record, name, value)

    return read_field


def _value(field: Field) -> Convert:
    convert = _reader(field.get("type", ""))
    if field.get("each") == "list":
        return lambda value: [item for item in map(convert, items(value)) if item is not _LEFT_OUT]
    if field.get("each") == "map":
        return lambda value: (
            {key: convert(item) for key, item in value.items()}
            if isinstance(value, dict)
            else value
        )
    return convert


def _union(rule: Rule) -> Convert:
    is_flat = "flat" in rule
    tags = rule["tags"] if is_flat else rule["tags"][:1]
    wrappers = keys_of(*(arm["name"] for arm in rule["arms"] if not is_flat))
    choose = _chooser(rule)

    def convert(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        for it in () if value.keys().isdisjoint(wrappers) else rule["arms"]:
            if isinstance(inner := find(value, it["name"]), dict):
                value = value.copy()
                take(value, it["name"])
                return {**value, it["name"]: read(it["type"], inner)}
        arm = choose(value)
        if arm is None:
            return value
        inner = read(arm["type"], value).copy()
        for tag in tags:
            inner.pop(tag, None)
        return inner if is_flat else {arm["name"]: inner}

    return convert


def _chooser(rule: Rule) -> Callable[[Object], Arm | None]:
    """Finds the arm that the tag names. Keys decide between several, and when there is no tag."""
    arms, tags = rule["arms"], rule["tags"]
    kinds = [kind for arm in arms for kind in arm["kinds"]]
    by_kind = {kind: [arm for arm in arms if kind in arm["kinds"]] for kind in kinds}
    by_letters = {
        word: [arm for arm in arms if word in map(letters, arm["kinds"])]
        for word in map(letters, kinds)
    }

    def choose(value: Object) -> Arm | None:
        for key in tags:
            if (tag := value.get(key)) is not None:
                break
        if isinstance(tag, str) and (named := by_kind.get(tag) or by_letters.get(letters(tag))):
            return named[0] if len(named) == 1 else _hinted_arm(named, value) or named[-1]
        return _hinted_arm(arms, value) if value.get(tags[0]) is None else None

    return choose


def _hinted_arm(arms: list[Arm], value: Object) -> Arm | None:
    hinted = (arm for arm in arms for key in arm.get("hints", ()) if find(value, key) is not None)
    return next(hinted, None)


def _builtin(builtin: str, value: Any) -> Any:
    match builtin, value:
        case "empty", _:
            return {}
        case "first", list():
            return value[0] if value else _LEFT_OUT
        case "taskName", str():
            return value.split("/")[1] if "/" in value else _LEFT_OUT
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
