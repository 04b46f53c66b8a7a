"""How an operation becomes an HTTP request in each binding."""

import itertools
import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import quote

from pydantic_core import to_json

from ... import compat
from ...compat.calls import downgrade_route
from ...core import wire
from ...errors import InvalidParamsError
from ...protocol import (
    A2A_MEDIA_TYPE,
    EXTENSIONS_HEADER,
    HTTP_JSON_BINDING,
    JSONRPC_BINDING,
    PROTOCOL_VERSION,
    Operation,
)
from ...tables import client as table
from ..urls import below, with_query
from .exchange import HttpRequest

_PLACEHOLDER = re.compile(r"\{(\w+)\}")

_ids = itertools.count(1)


class Binding(NamedTuple):
    """One way to speak the protocol over HTTP."""

    encode: Callable[[str, Operation[Any, Any], wire.Model], HttpRequest]
    """Builds the request for the interface at a URL."""
    media_type: str = "application/json"
    version: str = PROTOCOL_VERSION
    extensions_header: str = EXTENSIONS_HEADER
    upgrade: Callable[[Operation[Any, Any], Any], Any] | None = None
    """Turns a result into 1.0."""


def _json_rpc(url: str, operation: Operation[Any, Any], request: wire.Model) -> HttpRequest:
    return _envelope(url, operation.name, request.to_json())


def _legacy_json_rpc(url: str, operation: Operation[Any, Any], request: wire.Model) -> HttpRequest:
    method, params = compat.downgrade_request(operation, request.to_wire())
    return _envelope(url, method, to_json(params))


def _envelope(url: str, method: str, params: bytes) -> HttpRequest:
    envelope = b'{"jsonrpc":"2.0","id":%d,"method":"%b","params":%b}'
    return HttpRequest("POST", url, {}, envelope % (next(_ids), method.encode(), params))


def _http_json(url: str, operation: Operation[Any, Any], request: wire.Model) -> HttpRequest:
    method, path = operation.routes[0]
    if getattr(request, "tenant", None):
        path = "/{tenant}" + path
    # A message can be large, and has nothing for the path or the query.
    fields = {} if method == "POST" and "{" not in path else request.to_wire()
    return _route(url, method, path, fields, request.to_json)


def _legacy_http_json(url: str, operation: Operation[Any, Any], request: wire.Model) -> HttpRequest:
    fields = request.to_wire()
    path, body = downgrade_route(operation, fields.copy())
    fields.pop("tenant", None)
    return _route(url, operation.routes[0].method, path, fields, lambda: to_json(body))


def _route(
    url: str, method: str, path: str, fields: dict[str, Any], body: Callable[[], bytes]
) -> HttpRequest:
    url = below(url, _PLACEHOLDER.sub(lambda it: _segment(it[1], fields.pop(it[1], "")), path))
    if method == "POST":
        return HttpRequest(method, url, {}, body())
    texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in fields.items()}
    return HttpRequest(method, with_query(url, texts) if texts else url, {})


_LEGACY = ("application/json", compat.LEGACY_VERSION, compat.LEGACY_EXTENSIONS_HEADER)
_upgrade_rest = partial(compat.upgrade_response, is_rest=True)
BINDINGS = {
    (JSONRPC_BINDING, False): Binding(_json_rpc),
    (HTTP_JSON_BINDING, False): Binding(_http_json, A2A_MEDIA_TYPE),
    (JSONRPC_BINDING, True): Binding(_legacy_json_rpc, *_LEGACY, compat.upgrade_response),
    (HTTP_JSON_BINDING, True): Binding(_legacy_http_json, *_LEGACY, _upgrade_rest),
}
"""By name, and by whether the version is 0.3."""


def _segment(name: str, value: str) -> str:
    if value in ("", ".", ".."):
        raise InvalidParamsError(table.not_a_segment(name, value))
    return quote(value, safe="")
