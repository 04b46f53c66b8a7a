"""Carries one call from an HTTP request into the pipeline, and its answer back."""

import asyncio
from contextlib import suppress
from functools import partial

from ...core.call import CallContext, CallMetadata
from ...tables import server as table
from ..memory import reserve_answer
from ..pipeline import Pipeline
from .binding import Binding
from .body import read_json
from .exchange import Exchange, uncached, watch
from .sse import KEEP_ALIVE, STREAM_HEADERS, EventPump, error_frame


async def answer(pipeline: Pipeline, exchange: Exchange, binding: Binding, base_url: str) -> None:
    """Answers one call, whatever goes wrong."""
    headers, query, scope = exchange.headers, exchange.query, exchange.scope
    metadata = CallMetadata(headers, query, exchange.peer, base_url, scope, exchange.head_bytes)
    call = pipeline.open(metadata)
    with call.hold as hold:
        try:
            await pipeline.admit(call)
            params = binding.decode(exchange, await read_json(exchange, hold, pipeline.limits))
            operation, call.version = binding.operation, binding.version
            if operation.streaming:
                pump = EventPump(pipeline.stream(operation, params, call), binding.encode, hold)
                del params
                await _stream(pipeline, exchange, binding, call, pump)
                return
            running = pipeline.unary(operation, params, call)
            del params  # They may be large, and the call may be long.
            status, body = 200, binding.encode(await running)
            size = sum(map(len, body))
            reserve_answer(hold, size, repeatable=operation.idempotent)
            headers = uncached(binding.media_type) | pipeline.response_headers(call)
        except Exception as cause:
            if exchange.has_begun:  # The ASGI server failed, and will take no second response.
                raise
            error = pipeline.public_error(cause, call)
            status, json = binding.encode_error(error)
            headers = uncached(binding.media_type) | pipeline.response_headers(call, error)
            if status == 200 and binding.expects_events:
                headers, json = STREAM_HEADERS, error_frame(json)
            body, size = [json], len(json)
            hold.resize(size // table.ANSWER_DIVISOR, force=True)
            # Its traceback holds the request, in a cycle that only a collection would free.
            cause.__traceback__ = cause.__context__ = None
        if size <= table.PIECE_BYTES:
            await exchange.respond(status, headers, b"".join(body))
            return
        limits = pipeline.limits
        with suppress(OSError):  # The caller has gone, or has stopped reading.
            await exchange.begin(status, headers | {"content-length": str(size)})
            await exchange.write(body, limits.request_timeout_seconds, partial(watch, hold, limits))
            await exchange.end()


async def _stream(
    pipeline: Pipeline, exchange: Exchange, binding: Binding, call: CallContext, pump: EventPump
) -> None:
    """Sends a stream. An error before the first event is raised, to be an ordinary response."""
    period = pipeline.limits.keep_alive_seconds or 1
    watching = partial(watch, call.hold, pipeline.limits)
    write = partial(exchange.write, seconds=table.STALL_PERIODS * period, watch=watching)
    departure = asyncio.create_task(exchange.disconnected())
    departure.add_done_callback(lambda _: pump.stop())
    try:
        frames = await pump.take(period)
        if pump.error and not frames:
            raise pump.error
        with suppress(OSError):  # The caller has gone, or has stopped reading.
            await exchange.begin(200, STREAM_HEADERS | pipeline.response_headers(call))
            while not pump.exhausted:
                await write(frames or [KEEP_ALIVE])
                del frames
                frames = await pump.take(period)
            if pump.error:
                error = pipeline.public_error(pump.error, call)
                frames.append(error_frame(binding.encode_error(error)[1]))
            await write(frames)
            await exchange.end()
    finally:
        departure.cancel()
        pump.stop()
