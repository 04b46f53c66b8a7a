"""What the dispatcher needs from a protocol binding."""

import re
from typing import Any, Protocol

from ..compat import LEGACY_VERSION
from ..errors import A2AError, VersionNotSupportedError
from ..protocol import PROTOCOL_VERSION, VERSION_HEADER, Operation
from .exchange import Exchange

_VERSION = re.compile(r"(\d+\.\d+)(\.\d+)?")
# 0.3 only added to 0.2, so one dialect serves both.
_DIALECTS = {
    PROTOCOL_VERSION: PROTOCOL_VERSION,
    LEGACY_VERSION: LEGACY_VERSION,
    "0.2": LEGACY_VERSION,
}
_VERSION_HEADER = VERSION_HEADER.lower()


class Binding(Protocol):
    """Reads one request, and writes the answers to it."""

    media_type: bytes
    version: str

    def decode(self, exchange: Exchange, body: bytes) -> tuple[Operation[Any, Any], Any]:
        """The operation that is asked for, and its validated request."""

    def encode(self, result: Any) -> bytes:
        """The JSON of a result or a stream's event."""

    def encode_error(self, error: A2AError) -> tuple[int, bytes]:
        """The HTTP status and JSON of an error."""


def requested_version(exchange: Exchange, supported: tuple[str, ...]) -> str | None:
    """The version that the request names, if it names one. Patch numbers do not count."""
    given = exchange.headers.get(_VERSION_HEADER) or exchange.query.get(VERSION_HEADER)
    if not given or given in supported:
        return given or None
    match = _VERSION.fullmatch(given)
    version = _DIALECTS.get(match[1]) if match else None
    if version not in supported:
        raise VersionNotSupportedError(f"This interface speaks A2A {' and '.join(supported)}")
    return version
