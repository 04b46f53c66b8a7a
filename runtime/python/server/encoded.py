"""Results that a service already holds as JSON."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar
from uuid import uuid4

from pydantic_core import from_json, to_json

from ..core.wire import Model
from ..tables.server import LONG_STRING_BYTES, SMALL_BYTES

M = TypeVar("M", bound=Model)

Shortcuts: TypeAlias = Mapping[str, Callable[[Any, Any], Any]]
"""By operation's name, methods that answer as the service's own do, but with `Encoded` results."""

Piece: TypeAlias = bytes | bytearray | memoryview
Pieces: TypeAlias = list[Piece]
"""A text that is not joined, so that its large pieces stay shared with the store."""

_CONTENT = re.compile(rb'("(?:raw|text)":")((?:[^"\\]++|\\.)*+)')


@dataclass(slots=True)
class Encoded(Generic[M]):
    """The JSON of a model, which a binding sends as it is."""

    model: type[M]
    pieces: Pieces

    def decode(self) -> M:
        return self.model.from_json(b"".join(self.pieces))

    def to_wire(self) -> Any:
        return from_json(b"".join(self.pieces))


def pieces_of(result: Model | Encoded[Any]) -> Pieces:
    """The JSON of a service's result."""
    return result.pieces if isinstance(result, Encoded) else [result.to_json()]


class StandIns:
    """Short texts in the place of long pieces of JSON, so that the rest can be parsed cheaply."""

    def __init__(self) -> None:
        self._mark = uuid4().hex
        self.pieces: dict[str, Piece] = {}

    def add(self, piece: Piece) -> str:
        """Sets a piece aside, and gives its stand-in."""
        stand_in = f"{self._mark}{len(self.pieces)}"
        self.pieces[stand_in] = piece
        return stand_in

    def shorten(self, pieces: Pieces) -> bytes:
        """The JSON with a stand-in for the content of each long file and text."""

        def replace(found: re.Match[bytes]) -> bytes:
            start, end = found.span(2)
            if end - start < LONG_STRING_BYTES:
                return found[0]
            return found[1] + self.add(memoryview(found.string)[start:end]).encode()

        return b"".join(_CONTENT.sub(replace, piece) for piece in pieces)

    def restore(self, text: bytes, around: str = "%s") -> Pieces:
        """The JSON with each piece back in the place of its stand-in and what is `around` it."""
        pieces = re.split((around % rf"({self._mark}\d+)").encode(), text)
        pieces[1::2] = [self.pieces[stand_in.decode()] for stand_in in pieces[1::2]]
        return pieces


def rewritten(pieces: Pieces, change: Callable[[Any], Any]) -> Pieces:
    """The JSON after `change`, which sees stand-ins for large files and texts."""
    if sum(map(len, pieces)) <= SMALL_BYTES:
        return [to_json(change(from_json(b"".join(pieces))))]
    stand_ins = StandIns()
    return stand_ins.restore(to_json(change(from_json(stand_ins.shorten(pieces)))))


def parsed(pieces: Pieces) -> Any:
    """The JSON as values, in which a large file or text is a view of its JSON, still escaped."""
    if sum(map(len, pieces)) <= SMALL_BYTES:
        return from_json(b"".join(pieces), cache_strings="keys")
    stand_ins = StandIns()

    def restore(members: dict[str, Any]) -> dict[str, Any]:
        views = stand_ins.pieces
        return {key: views.get(it, it) if type(it) is str else it for key, it in members.items()}

    return json.loads(stand_ins.shorten(pieces), object_hook=restore)
