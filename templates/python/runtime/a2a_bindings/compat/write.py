"""The interpreter's writing half: canonical 1.0 JSON to 0.3."""

from typing import Any, Final

from .mapping import MAPPING
from .places import Object, find, put, take
from .rules import Field, Rule

# The official SDKs send `data` that is no object under this key, and set this flag.
ENVELOPE_KEY: Final = "value"
ENVELOPE_FLAG: Final = "metadata.data_part_compat"


def write(type_name: str, value: Any, *, dual: bool = False) -> Any:
    """Writes a value of the named type. With `dual`, the 1.0 fields stay beside their copies."""
    rule = MAPPING["types"].get(type_name, {})
    if "fields" in rule and isinstance(value, dict):
        return _record(rule, dict(value), dual)
    if "arms" in rule and isinstance(value, dict):
        return _union(rule, value, dual)
    if "written" in rule:
        return next((word for word, meaning in rule["words"].items() if meaning == value), value)
    if rule.get("builtin") == "first":
        return [value]
    if rule.get("builtin") == "empty":
        return None
    return value


def _record(rule: Rule, record: Object, dual: bool) -> Any:
    for field in reversed(rule["fields"]):
        _field(field, record, dual)
    if "kind" in rule:
        record["kind"] = rule["kind"]
    if "finalStates" in rule:
        record["final"] = find(record, "status.state") in rule["finalStates"]
    if "envelope" in rule and not isinstance(record.get("data"), dict):
        record["data"] = {ENVELOPE_KEY: record.get("data")}
        put(record, ENVELOPE_FLAG, True)
    return record[rule["unwrap"]] if "unwrap" in rule else record


def _field(field: Field, record: Object, dual: bool) -> None:
    is_moved = not dual and ("legacy" in field or "lost" in field)
    value = (take if is_moved else find)(record, field["name"])
    if value is None:
        value = field.get("fill")
    if value is None or "lost" in field:
        return
    type_name = field.get("type", "")
    if field.get("each") == "list":
        value = [write(type_name, item, dual=dual) for item in value]
    elif field.get("each") == "map":
        value = {key: write(type_name, item, dual=dual) for key, item in value.items()}
    else:
        value = not value if "negated" in field else write(type_name, value, dual=dual)
    put(record, field.get("legacy", field["name"]), value)


def _union(rule: Rule, value: Object, dual: bool) -> Object:
    for arm in rule["arms"]:
        if arm["name"] in value:
            inner = write(arm["type"], value if "flat" in rule else value[arm["name"]], dual=dual)
            return {**(value if dual else {}), rule["tags"][0]: arm["kinds"][0], **inner}
    return value
