"""The transport of the gRPC binding."""

import asyncio
from collections.abc import AsyncGenerator
from typing import Any

import grpc
from grpc.aio import AioRpcError, Channel

from ...core.grpc_status import decode_status
from ...core.protobuf import decode, encode, message_name
from ...errors import (
    A2AError,
    InvalidAgentResponseError,
    InvalidParamsError,
    PayloadTooLargeError,
    UnavailableError,
)
from ...limits import Limits
from ...protocol import EXTENSIONS_HEADER, PROTOCOL_VERSION, VERSION_HEADER
from ...tables import client as client_table
from ...tables import grpc as table
from ...types import StreamResponse
from ..errors import (
    CallTimeoutError,
    CredentialsError,
    ResponseTooLargeError,
    TransportError,
    not_run,
)
from ..http.exchange import checked_headers
from ..options import ClientOptions
from ..transport import ClientCall

_UNSETTLED = (grpc.ChannelConnectivity.IDLE, grpc.ChannelConnectivity.CONNECTING)


class GrpcTransport:
    """Carries calls to one address over gRPC."""

    def __init__(
        self, target: str, tls: bool | grpc.ChannelCredentials, options: ClientOptions
    ) -> None:
        limits = options.get("limits", Limits())
        self._target = target
        self._tls = grpc.ssl_channel_credentials() if tls is True else tls
        self._settings = [
            ("grpc.max_receive_message_length", min(limits.max_response_bytes, 2**31 - 1)),
            ("grpc.primary_user_agent", client_table.USER_AGENT),
            ("grpc.keepalive_time_ms", 1000 * table.PING_SECONDS),
            # Otherwise a new channel inherits the pause that follows another's failure.
            ("grpc.use_local_subchannel_pool", 1),
        ]
        self._channel: Channel | None = None

    async def unary(self, call: ClientCall) -> Any:
        request, metadata = _encode(call)
        channel = await self._connect()
        method: grpc.aio.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(_path(call))
        try:
            return _decode(call, await method(request, metadata=metadata))
        except AioRpcError as failure:
            raise self._error(failure, len(request)) from None

    async def stream(self, call: ClientCall) -> AsyncGenerator[StreamResponse, None]:
        request, metadata = _encode(call)
        channel = await self._connect()
        method: grpc.aio.UnaryStreamMultiCallable[bytes, bytes] = channel.unary_stream(_path(call))
        events = method(request, metadata=metadata)
        try:
            # Until the first event, the call's own timeout applies.
            data = await events.read()
            while isinstance(data, bytes):
                yield _decode(call, data)
                async with asyncio.timeout(call.idle_timeout):
                    data = await events.read()
        except AioRpcError as failure:
            raise self._error(failure, len(request)) from None
        except TimeoutError:
            raise CallTimeoutError(client_table.no_answer(call.idle_timeout)) from None
        finally:
            events.cancel()

    async def close(self) -> None:
        channel, self._channel = self._channel, None
        if channel:
            await channel.close()

    async def _connect(self) -> Channel:
        """Connects before the call is made, so that a failure here proves that it did not run."""
        address = f"dns:///{self._target}"
        channel = self._channel = self._channel or (
            grpc.aio.secure_channel(address, self._tls, self._settings)
            if self._tls
            else grpc.aio.insecure_channel(address, self._settings)
        )
        while (state := channel.get_state(try_to_connect=True)) in _UNSETTLED:
            await channel.wait_for_state_change(state)
        if state is grpc.ChannelConnectivity.READY:
            return channel
        # Calls that still run on it keep it alive.
        self._channel = None
        raise not_run(TransportError(table.failed(self._target, "UNAVAILABLE", "cannot connect")))

    def _error(self, failure: AioRpcError, sent_bytes: int) -> A2AError:
        status, text = failure.code().name, failure.details() or ""
        trailers: dict[str, Any] = dict(failure.trailing_metadata() or ())
        error = decode_status(
            table.STATUSES.index(status), text, trailers.get(table.STATUS_TRAILER)
        )
        if error is None:
            # A server's library refuses a large request as ours does a large answer.
            if f"max ({sent_bytes} vs" in text and "CLIENT" not in text:
                return not_run(PayloadTooLargeError(table.failed(self._target, status, text)))
            kind = ResponseTooLargeError if status == "RESOURCE_EXHAUSTED" else TransportError
            return kind(table.failed(self._target, status, text))
        if (seconds := trailers.get("retry-after", "")).isdecimal():
            error.retry_after = int(seconds)
            if isinstance(error, UnavailableError):
                not_run(error)
        return error


def _path(call: ClientCall) -> str:
    return f"/{table.PACKAGE}.{table.SERVICE}/{call.operation.name}"


def _encode(call: ClientCall) -> tuple[bytes, tuple[tuple[str, str], ...]]:
    if call.query:
        raise not_run(CredentialsError(table.NO_QUERY))
    metadata = {VERSION_HEADER.lower(): PROTOCOL_VERSION}
    if call.extensions:
        metadata[EXTENSIONS_HEADER.lower()] = ",".join(call.extensions)
    try:
        request = encode(message_name(call.operation.request), call.request.to_wire())
    except ValueError as error:
        raise not_run(InvalidParamsError(str(error))) from None
    return request, tuple(checked_headers(metadata | call.trace | call.headers).items())


def _decode(call: ClientCall, data: bytes) -> Any:
    model = call.operation.response
    try:
        return model.model_validate(decode(message_name(model), data))
    except ValueError as error:
        raise InvalidAgentResponseError(str(error)) from None
