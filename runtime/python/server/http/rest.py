"""The HTTP+JSON binding."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from pydantic import ValidationError
from pydantic_core import to_json

from ...core.wire import violations
from ...errors import A2AError, InvalidRequestError
from ...protocol import A2A_MEDIA_TYPE, OPERATIONS, PROTOCOL_VERSION, Operation
from ...tables import server as table
from ..encoded import Pieces, pieces_of
from .binding import requested_version
from .body import NO_BODY
from .exchange import Exchange

_BOOLEANS = {"true": True, "false": False}


def _pattern(template: str) -> re.Pattern[str]:
    # A colon starts a verb, as in `/tasks/{id}:cancel`, yet ids may hold colons too.
    return re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template))


# The first match wins: routes without a tenant come first, and among those the ones with a verb.
_ROUTES = [
    (route.method, _pattern(prefix + route.path), operation)
    for prefix in ("", "/{tenant}")
    for has_verb in (True, False)
    for operation in OPERATIONS
    for route in operation.routes
    if (":" in route.path) == has_verb
]


def find_route(method: str, path: str) -> "Rest | None":
    """The call that a method and path stand for."""
    for route_method, pattern, operation in _ROUTES:
        if route_method == method and (match := pattern.fullmatch(path)):
            return Rest(operation, _decoded(match.groupdict()) if pattern.groups else {})
    return None


def _decoded(fields: Mapping[str, str]) -> dict[str, str]:
    try:
        return {name: unquote(text, errors="strict") for name, text in fields.items()}
    except UnicodeDecodeError:
        raise InvalidRequestError(table.MALFORMED_PATH) from None


def allowed_methods(path: str) -> Iterator[str]:
    """The methods that have a route at `path`."""
    return (method for method, pattern, _ in _ROUTES if pattern.fullmatch(path))


class Rest:
    """One HTTP+JSON call."""

    media_type = A2A_MEDIA_TYPE
    version = PROTOCOL_VERSION
    expects_events = False

    def __init__(self, operation: Operation[Any, Any], path_fields: dict[str, str]) -> None:
        self.operation = operation
        self._path_fields = path_fields

    def decode(self, exchange: Exchange, body: Any) -> Any:
        requested_version(exchange, (PROTOCOL_VERSION,))
        if body is NO_BODY or body is None:
            return self._from_query(exchange.query)
        if not isinstance(body, dict):
            raise InvalidRequestError(table.BODY_NOT_OBJECT)
        return body | self._path_fields

    def encode(self, result: Any) -> Pieces:
        return pieces_of(result)

    @staticmethod
    def encode_error(error: A2AError) -> tuple[int, bytes]:
        return error.http_status, to_json(error.to_status())

    def _from_query(self, query: Mapping[str, str]) -> Any:
        fields: dict[str, Any] = {**query, **self._path_fields}
        try:
            if not _BOOLEANS.keys().isdisjoint(query.values()):
                self.operation.request.model_validate(fields)
        except ValidationError as error:
            # A query has only text, so `true` is a boolean just where text is refused.
            for field, _ in violations(error):
                if fields.get(field) in _BOOLEANS:
                    fields[field] = _BOOLEANS[fields[field]]
        return fields
