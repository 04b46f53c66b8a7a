"""What the two HTTP bindings have in common."""

import re
from typing import Any, Protocol

from ...compat import LEGACY_VERSION, is_legacy_version
from ...errors import A2AError, VersionNotSupportedError
from ...protocol import VERSION_HEADER, Operation
from ...tables import server as table
from ..encoded import Pieces
from .exchange import Exchange

_VERSION = re.compile(r"(\d+\.\d+)(\.\d+)?")
_VERSION_HEADER = VERSION_HEADER.lower()


class Binding(Protocol):
    """Reads one request, and writes the answers to it."""

    media_type: str
    version: str
    operation: Operation[Any, Any]
    """What is asked for. It is known once `decode` has returned."""

    @property
    def expects_events(self) -> bool:
        """Whether the caller can read an error only as an event, as 0.3 clients of a stream do."""

    def decode(self, exchange: Exchange, body: Any) -> Any:
        """The operation's parameters, from the request and its parsed body."""

    def encode(self, result: Any) -> Pieces:
        """The JSON of a result or a stream's event."""

    def encode_error(self, error: A2AError) -> tuple[int, bytes]:
        """The HTTP status and JSON of an error."""


def requested_version(exchange: Exchange, supported: tuple[str, ...]) -> str | None:
    """The version that the request names, if it names one. Patch numbers do not count."""
    given = exchange.headers.get(_VERSION_HEADER) or exchange.query.get(VERSION_HEADER)
    if not given or given in supported:
        return given or None
    match = _VERSION.fullmatch(given)
    version = LEGACY_VERSION if is_legacy_version(given) else match and match[1]
    if version not in supported:
        raise VersionNotSupportedError(table.unsupported_version(" and ".join(supported)))
    return version
