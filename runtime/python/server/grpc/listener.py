"""Serves the pipeline on a port of its own, with grpcio."""

from typing import Any

import grpc

from ...protocol import OPERATIONS, Operation
from ...tables import grpc as table
from ...tables.server import FLUSH_SECONDS
from ..pipeline import Pipeline
from .calls import Method
from .messages import Inbox
from .standard import StandardServices


class GrpcListener:
    """Takes its port when it is made, and answers once it has started."""

    def __init__(self, pipeline: Pipeline, host: str, port: int, base_url: str) -> None:
        self._pipeline = pipeline
        self._base_url = base_url
        self._inbox = Inbox(pipeline.limits)
        limits = pipeline.limits
        options = [
            # Otherwise a second copy would silently take half of the calls.
            ("grpc.so_reuseport", 0),
            ("grpc.max_receive_message_length", min(limits.max_body_bytes, 2**31 - 1)),
            ("grpc.keepalive_time_ms", 1000 * (limits.keep_alive_seconds or 1)),
        ]
        self._server = grpc.aio.server(handlers=self._handlers(), options=options)
        try:
            self.port = self._server.add_insecure_port(f"{host}:{port}")
        except RuntimeError:
            raise OSError(f"{host} port {port}, which GRPC_PORT sets, is not free") from None

    async def start(self) -> None:
        await self._server.start()

    async def close(self) -> None:
        await self._server.stop(FLUSH_SECONDS)

    def _handlers(self) -> list[grpc.GenericRpcHandler]:
        standard = StandardServices(self._pipeline, self._inbox)
        both_ways = grpc.stream_stream_rpc_method_handler
        methods = {
            table.HEALTH_CHECK: both_ways(standard.check_health),
            table.HEALTH_WATCH: both_ways(standard.watch_health),
            **dict.fromkeys(table.REFLECTION, both_ways(standard.reflect)),
            **{f"/{table.SERVICES[0]}/{it.name}": self._handler(it) for it in OPERATIONS},
        }
        return [_Methods(methods)]

    def _handler(self, operation: Operation[Any, Any]) -> "grpc.RpcMethodHandler[Any, Any]":
        handle = Method(self._pipeline, self._inbox, operation, self._base_url).answer
        # Taken as a stream, a stranger's request is not read before its credentials are.
        if operation.streaming:
            return grpc.stream_stream_rpc_method_handler(handle)
        return grpc.stream_unary_rpc_method_handler(handle)


class _Methods(grpc.GenericRpcHandler):
    def __init__(self, by_path: "dict[str, grpc.RpcMethodHandler[Any, Any]]") -> None:
        self._by_path = by_path

    def service(
        self, handler_call_details: grpc.HandlerCallDetails
    ) -> "grpc.RpcMethodHandler[Any, Any] | None":
        return self._by_path.get(handler_call_details.method)
