"""The metrics of an agent: its calls, streams, running handlers and webhooks."""

import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache

from ..errors import A2AError
from ..protocol import OPERATIONS
from ..tables import telemetry as names

_STREAMING = {operation.name for operation in OPERATIONS if operation.streaming}


class _Instruments:
    def __init__(self) -> None:
        from opentelemetry import metrics

        meter = metrics.get_meter(names.SCOPE)
        buckets = [float(bound) for bound in names.BUCKET_SECONDS]
        self.call_duration, self.webhook_lag = (
            meter.create_histogram(name, "s", explicit_bucket_boundaries_advisory=buckets)
            for name in (names.CALL_DURATION, names.WEBHOOK_LAG)
        )
        self.open_streams = meter.create_up_down_counter(names.OPEN_STREAMS)
        self.running_tasks = meter.create_up_down_counter(names.RUNNING_TASKS)


_instruments = cache(_Instruments)


def attributes_of(operation: str) -> dict[str, str]:
    return {"rpc.system.name": "a2a", "rpc.method": operation}


def error_type(error: Exception) -> str:
    """What is told of an error. Its text stays out: it may hold secrets."""
    return error.reason if isinstance(error, A2AError) else type(error).__name__


@contextmanager
def measure_call(operation: str, span: AbstractContextManager[object]) -> Iterator[None]:
    """Times a call that is being served, in its span."""
    instruments, started = _instruments(), time.perf_counter()
    attributes, streams = attributes_of(operation), int(operation in _STREAMING)
    instruments.open_streams.add(streams)
    try:
        with span:
            yield
    except Exception as error:
        attributes["error.type"] = error_type(error)
        raise
    finally:
        instruments.call_duration.record(time.perf_counter() - started, attributes)
        instruments.open_streams.add(-streams)


@contextmanager
def measure_task(span: AbstractContextManager[object]) -> Iterator[None]:
    """Counts a handler as running, in its span."""
    _instruments().running_tasks.add(1)
    try:
        with span:
            yield
    finally:
        _instruments().running_tasks.add(-1)


def record_webhook_lag(seconds: float) -> None:
    """Notes how long after a change of status a webhook accepted it."""
    if "opentelemetry.metrics" in sys.modules:
        _instruments().webhook_lag.record(max(seconds, 0))
