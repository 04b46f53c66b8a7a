"""The interpreter's writing half: canonical 1.0 JSON to 0.3.

Each rule is turned into a function when it is first needed.
"""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any, Final

from .mapping import MAPPING
from .places import Convert, Object, find, put, take, unchanged
from .rules import Field, Rule

# The official SDKs send `data` that is no object under this key, and set this flag.
ENVELOPE_KEY: Final = "value"
ENVELOPE_FLAG: Final = "metadata.data_part_compat"


def write(type_name: str, value: Any, *, dual: bool = False) -> Any:
    """Writes a value of the named type. With `dual`, the 1.0 fields stay beside their copies."""
    return _writer(type_name, dual)(value)


@cache
def _writer(type_name: str, dual: bool) -> Convert:
    rule = MAPPING["types"].get(type_name, {})
    if "fields" in rule:
        return _record(rule, dual)
    if "arms" in rule:
        return _union(rule, dual)
    if "written" in rule:
        words = {meaning: word for word, meaning in reversed(rule["words"].items())}
        return lambda value: words.get(value, value)
    if rule.get("builtin") == "first":
        return lambda value: [value]
    if rule.get("builtin") == "taskName":
        return lambda value: f"tasks/{value}"
    if rule.get("builtin") == "empty":
        return lambda _: None
    return unchanged


def _record(rule: Rule, dual: bool) -> Convert:
    fields = [
        (field["name"], "fill" in field or "." in field["name"], _field(field, dual))
        for field in reversed(rule["fields"])
    ]

    def convert(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        record = value.copy()
        for name, runs_when_absent, write_field in fields:
            if name in record or runs_when_absent:
                write_field(record)
        if "kind" in rule:
            record["kind"] = rule["kind"]
        if "finalStates" in rule:
            record["final"] = find(record, "status.state") in rule["finalStates"]
        if "envelope" in rule and not isinstance(record.get("data"), dict):
            record["data"] = {ENVELOPE_KEY: record.get("data")}
            put(record, ENVELOPE_FLAG, True)
        return record[rule["unwrap"]] if "unwrap" in rule else record

    return convert


def _field(field: Field, dual: bool) -> Callable[[Object], None]:
    name, is_lost, fill = field["name"], "lost" in field, field.get("fill")
    place = field.get("legacy", name)
    get: Callable[[Object, str], Any] = find if "." in name else dict.get
    if not dual and (place != name or is_lost):
        get = take
    convert = _value(field, dual)

    def write_field(record: Object) -> None:
        value = get(record, name)
        if value is None:
            value = fill
        if value is not None and not is_lost:
            put(record, place, convert(value))

    return write_field


def _value(field: Field, dual: bool) -> Convert:
    convert = _writer(field.get("type", ""), dual)
    if field.get("each") == "list":
        return lambda value: list(map(convert, value))
    if field.get("each") == "map":
        return lambda value: {key: convert(item) for key, item in value.items()}
    return operator.not_ if "negated" in field else convert


def _union(rule: Rule, dual: bool) -> Convert:
    tag, is_flat = rule["tags"][0], "flat" in rule
    arms = [(arm["name"], arm["kinds"][0], _writer(arm["type"], dual)) for arm in rule["arms"]]

    def convert(value: Any) -> Any:
        for name, kind, write_arm in arms if isinstance(value, dict) else ():
            if name in value:
                tagged = {tag: kind, **write_arm(value if is_flat else value[name])}
                return value | tagged if dual else tagged
        return value

    return convert
