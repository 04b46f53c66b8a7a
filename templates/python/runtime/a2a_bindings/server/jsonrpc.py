"""The JSON-RPC binding, in 1.0 and in 0.3."""

from functools import cache, reduce
from operator import or_
from typing import Annotated, Any, Literal

from pydantic import Field, StrictInt, StrictStr, TypeAdapter, ValidationError
from pydantic_core import to_json
from typing_extensions import TypedDict

from .. import compat
from ..errors import (
    A2AError,
    InvalidParamsError,
    InvalidRequestError,
    MethodNotFoundError,
    PayloadTooLargeError,
    PermissionDeniedError,
    RateLimitedError,
    UnauthenticatedError,
    UnavailableError,
    VersionNotSupportedError,
    invalid_params,
)
from ..protocol import OPERATIONS, PROTOCOL_VERSION, Operation
from ..wire import violations
from .binding import requested_version
from .body import parse_json
from .exchange import Exchange

_BY_NAME = {operation.name: operation for operation in OPERATIONS}
# Proxies and HTTP clients act on these, so they show in the status line too.
_HTTP_ERRORS = (
    UnauthenticatedError,
    PermissionDeniedError,
    PayloadTooLargeError,
    RateLimitedError,
    UnavailableError,
)


class JsonRpc:
    """One JSON-RPC call."""

    __slots__ = ("_id", "_versions", "operation", "version")
    media_type = b"application/json"
    operation: Operation[Any, Any]

    def __init__(self, versions: tuple[str, ...]) -> None:
        self._versions = versions
        self._id = b"null"
        self.version = PROTOCOL_VERSION

    @property
    def expects_events(self) -> bool:
        return self.version != PROTOCOL_VERSION and self.operation.streaming

    def decode(self, exchange: Exchange, body: bytes) -> Any:
        try:
            version = requested_version(exchange, self._versions)
        except VersionNotSupportedError:
            self._read_envelope(body)  # The refusal carries the request's id.
            raise
        if version != compat.LEGACY_VERSION:
            try:
                call = _well_formed_call().validate_json(body)
            except ValidationError:
                pass
            else:
                self._id = to_json(call["id"])
                self.operation = _BY_NAME[call["method"]]
                return call["params"]
        return self._decode_stepwise(body, version)

    def encode(self, result: Any) -> bytes:
        if self.version == PROTOCOL_VERSION:
            json = result.to_json()
        else:
            json = to_json(compat.downgrade_response(self.operation, result.to_wire()))
        return b'{"jsonrpc":"2.0","id":%b,"result":%b}' % (self._id, json)

    def encode_error(self, error: A2AError) -> tuple[int, bytes]:
        json = to_json(error.to_jsonrpc())
        status = error.http_status if isinstance(error, _HTTP_ERRORS) else 200
        return status, b'{"jsonrpc":"2.0","id":%b,"error":%b}' % (self._id, json)

    def _decode_stepwise(self, body: bytes, version: str | None) -> Any:
        """Reads whatever is not a plain 1.0 call, and says just what is wrong with a bad one."""
        method, params = self._read_envelope(body)
        self.operation = self._choose(method, version)
        if not isinstance(params, dict):
            raise InvalidParamsError("params must be an object")
        if self.version != PROTOCOL_VERSION:
            _, params = compat.upgrade_request(method, params)
        try:
            return self.operation.request.model_validate(params)
        except ValidationError as error:
            raise invalid_params(violations(error)) from None

    def _read_envelope(self, body: bytes) -> tuple[str, Any]:
        call = parse_json(body)
        if not isinstance(call, dict):
            raise InvalidRequestError("A request is one JSON object; batches are not supported")
        if isinstance(call.get("id"), bool | list | dict):
            raise InvalidRequestError("id must be a string, a number or null")
        self._id = to_json(call.get("id"))
        if call.get("jsonrpc") != "2.0":
            raise InvalidRequestError('jsonrpc must be "2.0"')
        if not isinstance(call.get("method"), str):
            raise InvalidRequestError("method must be a string")
        return call["method"], {} if call.get("params") is None else call["params"]

    def _choose(self, method: str, version: str | None) -> Operation[Any, Any]:
        if operation := _BY_NAME.get(method):
            if version == compat.LEGACY_VERSION:
                raise MethodNotFoundError(f"{method} needs A2A-Version: {PROTOCOL_VERSION}")
            return operation
        if operation := compat.legacy_operation(method):
            replaced = f"In A2A {PROTOCOL_VERSION}, {method} is {operation.name}"
            if version == PROTOCOL_VERSION:
                raise MethodNotFoundError(replaced)
            if compat.LEGACY_VERSION not in self._versions:
                raise VersionNotSupportedError(replaced)
            self.version = compat.LEGACY_VERSION
            return operation
        raise MethodNotFoundError(compat.replacement_for(method))


@cache
def _well_formed_call() -> TypeAdapter[Any]:
    """Validates the envelope and the parameters of any 1.0 call in one pass over its bytes."""
    typed_dict: Any = TypedDict
    literal: Any = Literal
    calls = (
        typed_dict(
            operation.name,
            {
                "jsonrpc": Literal["2.0"],
                "id": StrictInt | StrictStr,
                "method": literal[operation.name],
                "params": operation.request,
            },
        )
        for operation in OPERATIONS
    )
    union: Any = reduce(or_, calls)
    return TypeAdapter(Annotated[union, Field(discriminator="method")])
