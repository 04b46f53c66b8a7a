"""Reads a call's messages within the limits, and on the memory budget."""

import asyncio
from dataclasses import dataclass
from typing import Any, TypeAlias

import grpc

from ... import errors
from ...core.budget import Hold
from ...core.protobuf import decode, measure
from ...limits import Limits
from ...tables import grpc as table
from ...tables import server as server_table
from ..memory import no_room, reserve_request, reserve_wide_text

Context: TypeAlias = "grpc.aio.ServicerContext[bytes, bytes]"

_STEP_SECONDS = table.ARRIVAL_STEP_MS / 1000
_GATHER_SECONDS = 0.002
# Protobuf's own limit is reached before this one.
_UNREACHABLE_DEPTH = 100


@dataclass(slots=True, eq=False)
class _Arrival:
    """A message that a task is waiting for."""

    task: "asyncio.Task[Any] | None"
    hold: Hold
    steps: int = 0
    refusal: errors.A2AError | None = None

    def refuse(self, error: errors.A2AError | None = None) -> None:
        if self.task and not self.refusal:
            self.refusal = error or no_room()
            self.task.cancel()


class Inbox:
    """The library shows no message until it is whole, so its share grows with the time it takes.

    Time goes in steps, so that a pause of the event loop is not held against a request. One timer
    serves all calls, since one each would cost a tenth of a small call.
    """

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._arrivals: set[_Arrival] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._batch: asyncio.Event | None = None

    async def read(self, context: Context, name: str, hold: Hold) -> Any:
        """The next message as JSON values, or None at the end."""
        arrival = _Arrival(asyncio.current_task(), hold)
        self._arrivals.add(arrival)
        if not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_STEP_SECONDS, self._step)
        try:
            data = await context.read()
        except asyncio.CancelledError:
            if arrival.task and arrival.refusal and not arrival.task.uncancel():
                raise arrival.refusal from None
            raise
        finally:
            self._arrivals.remove(arrival)
            hold.release()
        if not isinstance(data, bytes):
            return None
        if len(data) <= table.UNCOUNTED_BYTES and (batch := self._batch or self._open_batch()):
            await batch.wait()
        return _checked(name, data, hold, self._limits)

    def _open_batch(self) -> asyncio.Event | None:
        """The library starts calls one by one. Those that overlap cost a quarter less together."""
        if all(arrival.steps for arrival in self._arrivals):
            return None
        batch = self._batch = asyncio.Event()

        def release() -> None:
            self._batch = None
            batch.set()

        asyncio.get_running_loop().call_later(_GATHER_SECONDS, release)
        return batch

    def _step(self) -> None:
        limits, loop = self._limits, asyncio.get_running_loop()
        self._timer = loop.call_later(_STEP_SECONDS, self._step) if self._arrivals else None
        most = limits.max_body_bytes // table.ARRIVAL_DIVISOR
        for arrival in self._arrivals:
            arrival.steps += 1
            size = min((arrival.steps - table.FREE_STEPS) * table.STEP_BYTES, most)
            if arrival.steps * _STEP_SECONDS > limits.request_timeout_seconds:
                reason = server_table.body_too_late(limits.request_timeout_seconds)
                arrival.refuse(errors.InvalidRequestError(reason))
            elif size > arrival.hold.size and not arrival.refusal:
                if not arrival.hold.resize(size):
                    arrival.refuse()
                elif size == most:
                    arrival.hold.watch(limits.stall_seconds, arrival.refuse)


def _checked(name: str, data: bytes, hold: Hold, limits: Limits) -> Any:
    size, values = measure(name, data, limits.max_values)
    reserve_request(hold, size, values, limits)
    try:
        json = decode(name, data)
    except ValueError as error:
        raise errors.InvalidRequestError(str(error)) from None
    if limits.max_depth < _UNREACHABLE_DEPTH and _depth(json) > limits.max_depth:
        raise errors.InvalidRequestError(server_table.too_deep(limits.max_depth))
    if len(data) > table.UNCOUNTED_BYTES:
        reserve_wide_text(hold, json, limits)
    return json


def _depth(json: Any) -> int:
    if not isinstance(json, (dict, list)):
        return 0
    return 1 + max(map(_depth, json.values() if isinstance(json, dict) else json), default=0)
