"""Results that a service already holds as JSON."""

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
        return self.model.from_json(self.to_json())

    def to_json(self) -> bytes:
        return b"".join(self.pieces)

    def to_wire(self) -> Any:
        return from_json(self.to_json())


def pieces_of(result: Model | Encoded[Any]) -> Pieces:
    """The JSON of a service's result."""
    return result.pieces if isinstance(result, Encoded) else [result.to_json()]


def rewritten(result: Model | Encoded[Any], change: Callable[[Any], Any]) -> Pieces:
    """The JSON of a result after `change`, which sees stand-ins for large files and texts."""
    pieces = pieces_of(result)
    if sum(map(len, pieces)) <= SMALL_BYTES:
        return [to_json(change(from_json(b"".join(pieces))))]
    mark, set_aside = uuid4().hex.encode(), Pieces()

    def stand_in(found: re.Match[bytes]) -> bytes:
        start, end = found.span(2)
        if end - start < LONG_STRING_BYTES:
            return found[0]
        set_aside.append(memoryview(found.string)[start:end])
        return b"%b%b%d" % (found[1], mark, len(set_aside) - 1)

    short = b"".join(_CONTENT.sub(stand_in, piece) for piece in pieces)
    pieces = re.split(mark + rb"(\d+)", to_json(change(from_json(short))))
    pieces[1::2] = [set_aside[int(index)] for index in pieces[1::2]]
    return pieces
