"""The JSON-RPC binding, in 1.0 and in 0.3."""

from functools import partial
from typing import Any

from pydantic_core import to_json

from ... import compat
from ...errors import (
    A2AError,
    InvalidRequestError,
    JSONParseError,
    MethodNotFoundError,
    VersionNotSupportedError,
)
from ...limits import Limits
from ...protocol import OPERATIONS, PROTOCOL_VERSION, Operation
from ...tables import server as table
from ..encoded import Pieces, pieces_of, rewritten
from ..memory import overlong_list
from .binding import requested_version
from .body import NO_BODY
from .exchange import Exchange

_BY_NAME = {operation.name: operation for operation in OPERATIONS}


class JsonRpc:
    """One JSON-RPC call."""

    media_type = "application/json"
    operation: Operation[Any, Any]

    def __init__(self, versions: tuple[str, ...], limits: Limits) -> None:
        self._limits = limits
        self._versions = versions
        self._id = b"null"
        self.version = PROTOCOL_VERSION

    @property
    def expects_events(self) -> bool:
        return self.version != PROTOCOL_VERSION and self.operation.streaming

    def decode(self, exchange: Exchange, body: Any) -> Any:
        method, params = self._read_envelope(body)
        self.operation = self._choose(method, requested_version(exchange, self._versions))
        if self.version != PROTOCOL_VERSION and isinstance(params, dict):
            if overlong_list(params, self._limits):
                return params  # The pipeline refuses them, and upgrading would take long.
            return compat.upgrade_request(method, params)[1]
        return params

    def encode(self, result: Any) -> Pieces:
        json = pieces_of(result)
        if self.version != PROTOCOL_VERSION:
            json = rewritten(json, partial(compat.downgrade_response, self.operation))
        return [b'{"jsonrpc":"2.0","id":', self._id, b',"result":', *json, b"}"]

    def encode_error(self, error: A2AError) -> tuple[int, bytes]:
        json = to_json(error.to_jsonrpc())
        status = error.http_status if error.is_transport else 200
        return status, b'{"jsonrpc":"2.0","id":%b,"error":%b}' % (self._id, json)

    def _read_envelope(self, call: Any) -> tuple[str, Any]:
        if call is NO_BODY:
            raise JSONParseError(table.not_json(table.EMPTY_BODY))
        if not isinstance(call, dict):
            raise InvalidRequestError(table.NOT_ONE_REQUEST)
        request_id, method, params = call.get("id"), call.get("method"), call.get("params")
        if isinstance(request_id, (bool, list, dict)):
            raise InvalidRequestError(table.WRONG_ID)
        if isinstance(request_id, str) and len(request_id) > table.MAX_ID_CHARACTERS:
            raise InvalidRequestError(table.LONG_ID)
        self._id = to_json(request_id)
        if call.get("jsonrpc") != "2.0":
            raise InvalidRequestError(table.WRONG_JSONRPC)
        if not isinstance(method, str):
            raise InvalidRequestError(table.WRONG_METHOD)
        return method, {} if params is None else params

    def _choose(self, method: str, version: str | None) -> Operation[Any, Any]:
        if operation := _BY_NAME.get(method):
            if version == compat.LEGACY_VERSION:
                raise MethodNotFoundError(table.needs_version(method, PROTOCOL_VERSION))
            return operation
        if operation := compat.legacy_operation(method):
            replaced = table.renamed_method(PROTOCOL_VERSION, method, operation.name)
            if version == PROTOCOL_VERSION:
                raise MethodNotFoundError(replaced)
            if compat.LEGACY_VERSION not in self._versions:
                raise VersionNotSupportedError(replaced)
            self.version = compat.LEGACY_VERSION
            return operation
        raise MethodNotFoundError(compat.replacement_for(method))
