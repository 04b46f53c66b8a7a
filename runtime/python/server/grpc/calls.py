"""Carries one call from gRPC into the pipeline, and its answer back."""

import asyncio
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

import grpc

from ... import errors
from ...core.call import CallContext, CallMetadata, joined_headers
from ...core.protobuf import encode, message_name
from ...protocol import PROTOCOL_VERSION, VERSION_HEADER, Operation
from ...tables.engine import STREAM_STALLED
from ...tables.grpc import unreadable
from ...tables.server import PIECE_BYTES, STALL_PERIODS, unsupported_version
from ..encoded import parsed, pieces_of
from ..memory import reserve_answer
from ..pipeline import Pipeline
from .messages import Context, Inbox, fail, make_room

_VERSION = re.compile(rf"{re.escape(PROTOCOL_VERSION)}(\.\d+)?")
_VERSION_KEY = VERSION_HEADER.lower()


@dataclass
class Method:
    """Answers the calls of one operation."""

    _pipeline: Pipeline
    _inbox: Inbox
    _operation: Operation[Any, Any]
    _base_url: str

    async def answer(self, _: object, context: Context) -> bytes | None:
        """Answers one call, whatever goes wrong. A stream's events are written to `context`."""
        pipeline, operation = self._pipeline, self._operation
        call = pipeline.open(_metadata(context, self._base_url))
        # The share lasts until the library has sent the answer, which it does in this task. The
        # context's own callbacks would put each call in a cycle that only a collection frees.
        if task := asyncio.current_task():
            task.add_done_callback(call.hold.release)
        try:
            await pipeline.admit(call)
            if operation.streaming:
                await self._stream(context, call)
                return None
            result = await pipeline.unary(operation, await self._read(context, call), call)
            data = self._encode(result, call)
            await asyncio.sleep(0)  # Sending switches threads, so gathered calls encode first.
            if headers := pipeline.response_headers(call):
                await context.send_initial_metadata(tuple(headers.items()))
            return data
        except Exception as cause:
            if not isinstance(cause, grpc.aio.BaseError):  # Otherwise the call has ended.
                error = pipeline.public_error(cause, call)
                await fail(context, error, pipeline.response_headers(call, error))
            # Its traceback holds the request, in a cycle that only a collection would free.
            cause.__traceback__ = cause.__context__ = None
            return None

    async def _stream(self, context: Context, call: CallContext) -> None:
        pipeline, has_begun = self._pipeline, False
        patience = STALL_PERIODS * (pipeline.limits.keep_alive_seconds or 1)
        params = await self._read(context, call)
        async with pipeline.stream(self._operation, params, call) as events:
            del params
            async for event in events:
                data = self._encode(event, call)
                del event
                if not has_begun:
                    headers, has_begun = pipeline.response_headers(call), True
                    await context.send_initial_metadata(tuple(headers.items()))
                try:
                    async with asyncio.timeout(patience * (1 + len(data) // PIECE_BYTES)):
                        await context.write(data)
                except TimeoutError:
                    raise errors.UnavailableError(STREAM_STALLED) from None
                del data
                call.hold.release()

    async def _read(self, context: Context, call: CallContext) -> Any:
        if not _VERSION.fullmatch(call.headers.get(_VERSION_KEY) or PROTOCOL_VERSION):
            raise errors.VersionNotSupportedError(unsupported_version(PROTOCOL_VERSION))
        name = message_name(self._operation.request)
        if (params := await self._inbox.read(context, name, call.hold)) is None:
            raise errors.InvalidRequestError(unreadable(name))
        return params

    def _encode(self, result: Any, call: CallContext) -> bytes:
        operation, pieces = self._operation, pieces_of(result)
        size = sum(map(len, pieces))
        reserve_answer(call.hold, size, repeatable=operation.idempotent and not operation.streaming)
        make_room(size)
        try:
            return encode(message_name(operation.response), parsed(pieces))
        except ValueError as error:
            raise errors.InternalError(str(error)) from None


def _metadata(context: Context, base_url: str) -> CallMetadata:
    given = context.invocation_metadata() or ()
    headers = joined_headers([(name, it) for name, it in given if isinstance(it, str)])
    scope = {"type": "grpc", "context": context}
    size = sum(map(len, headers.values()))
    return CallMetadata(headers, {}, _address(context.peer()), base_url, scope, size)


@lru_cache
def _address(peer: str) -> str:
    """The address in a name such as `ipv6:%5B::1%5D:50000`."""
    return unquote(peer.partition(":")[2].rpartition(":")[0]).strip("[]")
