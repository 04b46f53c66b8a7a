"""Interprets the table of repairs."""

from typing import Any

from pydantic import ValidationError

from .. import types
from ..tables import client as table
from .card import upgrade_card
from .mapping import MAPPING
from .places import Object, find, take
from .read import read
from .rules import Fix

_FLAGS = {"true": True, "1": True, "false": False, "0": False}


class AnswerRepair:
    """Repairs the answers of one call, after the model has refused them."""

    def __init__(self, ids: dict[str, str | None]) -> None:
        self.ids = ids
        """The `taskId` and the `contextId` that the call has met."""
        self.notes: set[str] = set()
        """What has been repaired. It quotes nothing of the answers."""
        self._numbers: dict[str, int] = {}

    def repair(self, type_name: str, value: Any) -> Any:
        """A value of the named type for the model to read again, or None for an event to skip."""
        if type_name == "StreamResponse" and not isinstance(value, dict):
            return None
        if type_name == "AgentCard" and isinstance(value, dict):
            upgraded = upgrade_card(value)
        else:
            upgraded = read(type_name.replace("SendMessageResponse", "StreamResponse"), value)
        if upgraded != value:
            self.notes.add(table.IRREGULAR_FORMS)
        return self._value(type_name, upgraded, {})

    def _value(self, type_name: str, value: Any, within: int | Object) -> Any:
        """`within` is the value's position in its list, or else its parent."""
        rule = MAPPING["repairs"].get(type_name)
        if rule is None or not isinstance(value, dict):
            return value
        record = value.copy()
        for name, fix in rule["fixes"]:
            fixed = self._field(fix, take(record, name), f"{type_name}.{name}", record, within)
            if fixed is not None:
                record[name] = fixed
        while (refused := _refused_field(type_name, record)) is not None:
            present = [it for it in rule["needs"] if record.get(it) not in (None, [])]
            if rule["needs"] and not present:
                self.notes.add(table.left_out(f"an empty or unknown {type_name}"))
                return None
            if len(present) > 1 and (blank := [it for it in present if record[it] == ""]):
                refused = blank[0]
            elif refused not in rule["expendable"]:
                break
            if record.pop(refused, None) is None:
                break
            self.notes.add(table.left_out(f"{type_name}.{refused}"))
        return record

    def _field(self, fix: Fix, given: Any, field: str, record: Object, within: int | Object) -> Any:
        word = fix.get("with", "")
        filled: Any = word
        match fix["fix"], given:
            case "type" | "sift", list():
                items = [self._value(word, item, index) for index, item in enumerate(given)]
                kept = [item for item in items if item is not None]
                if fix["fix"] == "sift":
                    kept = [item for item in kept if _refused_field(word, item) is None]
                    if len(kept) < len(items):
                        self.notes.add(table.left_out(f"an item of {field}"))
                return kept
            case "type" | "sift", _:
                return self._value(word, given, record)
            case "base64", str():
                if (digits := "".join(given.rpartition(";base64,")[2].split())) != given:
                    self.notes.add(table.unwrapped(field))
                return digits
            case "prose", str():
                filled = {"parts": [{"text": given}]}
            case "reply", {"role": str(role)} if role not in ("ROLE_USER", "ROLE_AGENT"):
                return {**given, "role": None}
            case "flag", str() | int() if type(given) is not bool and str(given).lower() in _FLAGS:
                filled = _FLAGS[str(given).lower()]
            case ("reply", dict()) | ("reply" | "status", None):
                return given
            case "status", _ if _has_state(given):
                return given
            case "status", _ if find(given, "id") is not None:
                filled = {**given, "status": {"state": types.TaskState.UNSPECIFIED.value}}
            case "status" | "reply", _:
                self.notes.add(table.left_out(field))
                return None
            case "base64" | "prose" | "flag", _:
                return given
            case "known" | "numbered", _ if type(given) in (int, float):
                filled = str(given)
            case _ if given not in (None, "", []):
                return given
            case "known", _:
                filled = self.ids.get(word) or record.get("taskId") or table.UNKNOWN_ID
            case "numbered", _:
                if not isinstance(within, int):
                    within = max(0, self._numbers.get(word, -1) + (not within.get("append")))
                self._numbers[word] = within
                filled = f"{word}-{within}"
            case "blank", _:
                filled = [{"text": ""}]
        self.notes.add(table.filled_in(field))
        return filled


def _has_state(event: Any) -> bool:
    return _refused_field("TaskStatus", {"state": find(event, "status.state")}) is None


def _refused_field(type_name: str, value: Any) -> str | None:
    """The field in which the model finds its first fault. It is empty for the value as a whole."""
    try:
        getattr(types, type_name).model_validate(value)
    except ValidationError as error:
        return str(next(iter(error.errors(include_input=False)[0]["loc"]), ""))
    return None
