"""How an operation becomes an HTTP request, and a body its result, in each binding."""

import itertools
import json
import re
from functools import cache
from typing import Any, Generic, NamedTuple, Protocol, TypeVar
from urllib.parse import quote, urlencode

import httpx
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json, to_json

from .. import compat, wire
from ..errors import (
    A2AError,
    InvalidAgentResponseError,
    InvalidParamsError,
    UnavailableError,
    from_jsonrpc,
    from_status,
)
from ..protocol import (
    A2A_MEDIA_TYPE,
    EXTENSIONS_HEADER,
    PROTOCOL_VERSION,
    Operation,
)
from .errors import REFUSALS, not_run
from .http import retry_after

Req = TypeVar("Req", bound=wire.Model)
Res = TypeVar("Res", bound=wire.Model)

# On JSON-RPC these say more than a code, which the specification leaves to each agent.
_TRANSPORT_STATUSES = (401, 403, 413, 429, 503)
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Encoded(NamedTuple):
    """A request as HTTP carries it."""

    method: str
    url: httpx.URL
    body: bytes | None


class Binding(Protocol):
    """One way to speak the protocol over HTTP."""

    version: str
    media_type: str
    extensions_header: str

    def encode(self, url: httpx.URL, operation: Operation[Req, Any], request: Req) -> Encoded:
        """Build the request for the interface at `url`."""

    def decode(self, operation: Operation[Any, Res], body: bytes) -> Res:
        """Read a result or an event, raising the error that it holds instead."""


class _Envelope(BaseModel, Generic[Res]):
    result: Res | None = None
    error: Any = None


class JsonRpc:
    """JSON-RPC 2.0."""

    version = PROTOCOL_VERSION
    media_type = "application/json"
    extensions_header = EXTENSIONS_HEADER

    def __init__(self) -> None:
        self._ids = itertools.count(1)

    def encode(self, url: httpx.URL, operation: Operation[Req, Any], request: Req) -> Encoded:
        return self._wrap(url, operation.name, request.to_json())

    def decode(self, operation: Operation[Any, Res], body: bytes) -> Res:
        try:
            envelope = _envelope(operation.response).model_validate_json(body)
        except ValidationError as error:
            raise _malformed(operation, error) from None
        if envelope.error is not None:
            raise from_jsonrpc(envelope.error)
        result: Res | None = envelope.result
        return _absent(operation) if result is None else result

    def _wrap(self, url: httpx.URL, method: str, params: bytes) -> Encoded:
        envelope = b'{"jsonrpc":"2.0","id":%d,"method":"%b","params":%b}'
        return Encoded("POST", url, envelope % (next(self._ids), method.encode(), params))


class LegacyJsonRpc(JsonRpc):
    """JSON-RPC as A2A 0.3 spells it."""

    version = compat.LEGACY_VERSION
    extensions_header = compat.LEGACY_EXTENSIONS_HEADER

    def encode(self, url: httpx.URL, operation: Operation[Req, Any], request: Req) -> Encoded:
        method, params = compat.downgrade_request(operation, request.to_wire())
        return self._wrap(url, method, to_json(params))

    def decode(self, operation: Operation[Any, Res], body: bytes) -> Res:
        envelope = _json_object(body)
        if envelope.get("error") is not None:
            raise from_jsonrpc(envelope["error"])
        if envelope.get("result") is None:
            return _absent(operation)
        try:
            result = compat.upgrade_response(operation, envelope["result"])
            return operation.response.model_validate(result)
        except ValidationError as error:
            raise _malformed(operation, error) from None


class HttpJson:
    """HTTP+JSON."""

    version = PROTOCOL_VERSION
    media_type = A2A_MEDIA_TYPE
    extensions_header = EXTENSIONS_HEADER

    def encode(self, url: httpx.URL, operation: Operation[Req, Any], request: Req) -> Encoded:
        method, path = operation.routes[0].method, operation.routes[0].path
        if getattr(request, "tenant", None):
            path = "/{tenant}" + path
        has_body = method == "POST"
        fields = {} if has_body and "{" not in path else request.to_wire()
        path = _PLACEHOLDER.sub(lambda found: _segment(found[1], fields.pop(found[1], "")), path)
        prefix, _, query = url.raw_path.decode().partition("?")
        if fields and not has_body:
            texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in fields.items()}
            query += "&" * bool(query) + urlencode(texts, quote_via=quote)
        target = prefix.rstrip("/") + path + ("?" + query if query else "")
        body = request.to_json() if has_body else None
        return Encoded(method, url.copy_with(raw_path=target.encode()), body)

    def decode(self, operation: Operation[Any, Res], body: bytes) -> Res:
        if not body:
            return _absent(operation)
        try:
            return operation.response.from_json(body)
        except ValidationError as error:
            status = _json_object(body).get("error")
            if not isinstance(status, dict):
                raise _malformed(operation, error) from None
        code = status.get("code")
        raise from_status(code if isinstance(code, int) else 500, status)


def http_error(response: httpx.Response, body: bytes) -> A2AError:
    """The error in a failed response, be it in either binding's form or a proxy's page."""
    status, document = response.status_code, _json_object(body)
    found = document.get("error")
    if not isinstance(found, dict):
        text = f"The agent answered with HTTP status {status}"
        error = from_status(503 if status in (502, 504) else status, {"message": text})
    elif "jsonrpc" not in document:
        error = from_status(status, document)
    elif status in _TRANSPORT_STATUSES:
        error = from_status(status, found | {"details": found.get("data")})
    else:
        error = from_jsonrpc(found)
    error.retry_after = retry_after(response)
    # A proxy's 503 proves nothing. Only the agent's own, with both marks, is a promise.
    promised = (
        status == 503
        and error.retry_after is not None
        and any(detail.get("reason") == UnavailableError.reason for detail in error.details)
    )
    return not_run(error) if promised or isinstance(error, REFUSALS) else error


@cache
def _envelope(result: type[wire.Model]) -> type[_Envelope[Any]]:
    return _Envelope[result]  # type: ignore[valid-type]


def _segment(name: str, value: str) -> str:
    # No escaping keeps servers and proxies from resolving these against the rest of the path.
    if value in ("", ".", ".."):
        raise InvalidParamsError(f"{name} cannot be {value!r} in a URL's path")
    return quote(value, safe="")


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        document = from_json(body)
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}


def _absent(operation: Operation[Any, Res]) -> Res:
    if operation.response.model_fields:
        raise InvalidAgentResponseError(f"The answer to {operation.name} holds no result")
    return operation.response()


def _malformed(operation: Operation[Any, Any], error: ValidationError) -> A2AError:
    first = wire.violations(error)[0]
    return InvalidAgentResponseError(
        f"The answer to {operation.name} is malformed: {first.field or 'body'}: {first.description}"
    )
