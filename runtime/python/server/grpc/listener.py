"""Serves the pipeline on a port of its own, with grpcio."""

import os
import sys
from contextlib import ExitStack, suppress
from typing import Any, TypeAlias

import grpc

from ...protocol import OPERATIONS
from ...tables import grpc as table
from ...tables.server import FLUSH_SECONDS, MAX_HEAD_BYTES
from ..pipeline import Pipeline
from .calls import Method
from .messages import Inbox
from .standard import StandardServices

_Handler: TypeAlias = "grpc.RpcMethodHandler[Any, Any]"


class GrpcListener:
    """Takes its port when it is made, and answers once it has started."""

    def __init__(self, pipeline: Pipeline, host: str, port: int, base_url: str) -> None:
        limits = pipeline.limits
        options = [
            # Otherwise a second copy would silently take half of the calls.
            ("grpc.so_reuseport", 0),
            # Otherwise a fast connection's calls may each send megabytes before they are read.
            ("grpc.http2.bdp_probe", 0),
            # Only since 1.84 does the library refuse a larger message before it has it all.
            ("grpc.max_receive_message_length", min(limits.max_body_bytes, 2**31 - 1)),
            # Otherwise it refuses metadata over 8 KiB at random, such as a long token.
            ("grpc.max_metadata_size", MAX_HEAD_BYTES),
            ("grpc.absolute_max_metadata_size", MAX_HEAD_BYTES),
            ("grpc.keepalive_time_ms", round(1000 * (limits.keep_alive_seconds or 1))),
        ]
        with _starting_batch_threads():
            self._server = grpc.aio.server(handlers=[_Routes(pipeline, base_url)], options=options)
        try:
            self.port = self._server.add_insecure_port(f"{host}:{port}")
        except RuntimeError:
            raise OSError(f"{host} port {port}, which GRPC_PORT sets, is not free") from None

    async def start(self) -> None:
        await self._server.start()

    async def close(self) -> None:
        await self._server.stop(FLUSH_SECONDS)


def _starting_batch_threads() -> ExitStack:
    """Keeps the library's threads from interrupting the event loop for each step of each call.

    They inherit the policy. Where they share a core with the loop, it saves an eighth of the time.
    """
    undo = ExitStack()
    with suppress(OSError):
        if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
            undo.callback(os.sched_setscheduler, 0, os.SCHED_OTHER, os.sched_param(0))
    return undo


class _Routes(grpc.GenericRpcHandler):
    """Finds a call's handler. With registered methods, grpcio would poll them all for each call."""

    def __init__(self, pipeline: Pipeline, base_url: str) -> None:
        limits, standard = pipeline.limits, StandardServices(pipeline)
        inbox = Inbox(limits, slots=max(2, 2 * limits.max_buffered_bytes // limits.max_body_bytes))
        # Each takes its request as a stream, so that it chooses when to read it.
        stream, unary = grpc.stream_stream_rpc_method_handler, grpc.stream_unary_rpc_method_handler
        self._handlers: dict[str, _Handler] = {
            table.HEALTH_CHECK: stream(standard.check_health),
            table.HEALTH_WATCH: stream(standard.watch_health),
            **dict.fromkeys(table.REFLECTION, stream(standard.reflect)),
        }
        for operation in OPERATIONS:
            answer = Method(pipeline, inbox, operation, base_url).answer
            path = f"/{table.SERVICES[0]}/{operation.name}"
            self._handlers[path] = stream(answer) if operation.streaming else unary(answer)

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> "_Handler | None":
        return self._handlers.get(handler_call_details.method)
