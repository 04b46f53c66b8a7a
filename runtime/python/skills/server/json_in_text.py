"""Finds JSON in text that a person or a model wrote, in time linear in its length."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ...core.wire import load_json
from ...limits import Limits
from ...tables.server import VALUES_PER_OBJECT
from ...tables.skills import MAX_SEARCHED_BRACKETS

_LIMITS = Limits()
_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_ANY_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_SCALARS = r"\s,:0-9.eE+\-truefalsn"
# How a value starts, and the JSON up to its next own bracket, which is captured.
_SYNTAX = {
    "object": (re.compile(r'\{\s*+["}]'), rf"(?:[{_SCALARS}\[\]]++|{_STRING})*+([{{}}])?"),
    "array": (re.compile(r"\["), rf"(?:[{_SCALARS}{{}}]++|{_STRING})*+([\[\]])?"),
}
_FENCE = re.compile(r"```[A-Za-z]*+\r?\n(.*)```", re.DOTALL)
_OBJECT_START = re.compile(r"""\{\s*+(?:["']|\w++\s*+:)""", re.ASCII)


class Found(NamedTuple):
    """A JSON value, and where in the text it starts."""

    value: Any
    start: int


def unfenced(text: str) -> str:
    """The text without the space and the code fence around it."""
    fenced = _FENCE.fullmatch(text := text.strip())
    return fenced[1].strip() if fenced else text


def latest_turn(text: str) -> str:
    """The last user's turn, if the text is a whole chat with its roles, as LiteLLM sends it."""
    is_chat = text.startswith(("system: ", "developer: ", "user: "))
    return text.rpartition("\nuser: ")[2] if is_chat else text


class JsonReader:
    """Reads JSON in one message's text. The server saw only a string, so its limits apply here."""

    def __init__(self) -> None:
        self._values_left = _LIMITS.max_values

    def parse(self, text: str, start: int = 0) -> Found | None:
        """The value, if the whole text is JSON."""
        # Each string but a key follows a character that counts, so the rest need not be cut out.
        bare = _ANY_STRING.sub("", text, count=2 * _LIMITS.max_values)
        values = bare.count(",") + bare.count("[") + bare.count("{") * VALUES_PER_OBJECT
        with suppress(ValueError):
            if values <= self._values_left:
                value = load_json(text, "text")
                self._values_left -= values
                return Found(value, start) if _fits(value, _LIMITS.max_depth) else None
        return None

    def search(self, text: str, container: str) -> Iterator[Found]:
        """The outermost objects or arrays. No character is looked at again after a false start."""
        opening, to_bracket = _SYNTAX[container][0], re.compile(_SYNTAX[container][1])
        position, brackets = 0, 0
        while brackets < MAX_SEARCHED_BRACKETS and (opened := opening.search(text, position)):
            start = opened.start()
            position, depth = start + 1, 1
            while depth and brackets < MAX_SEARCHED_BRACKETS:
                brackets += 1
                step = to_bracket.match(text, position)
                position = step.end() if step else position
                if not step or not step[1]:
                    break
                depth += 1 if step[1] in "{[" else -1
            if not depth and (found := self.parse(text[start:position], start)):
                yield found


def follows_an_object_start(text: str, found: Found) -> bool:
    """Whether the value may be only a piece of an object, such as a malformed one."""
    return _OBJECT_START.search(text, 0, found.start) is not None


def _fits(value: Any, depth: int) -> bool:
    """Whether a value is no deeper than this, and has no number beyond a double's range."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return depth > 0 and all(_fits(item, depth - 1) for item in items)
    return not isinstance(value, int | float) or abs(value) <= sys.float_info.max
