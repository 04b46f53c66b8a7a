"""The spans of a call: one in the client, one in the server and one around the handler.

An application that has set a provider has imported OpenTelemetry, so we never have to.
"""

import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Self
from urllib.parse import urlsplit

from ..tables.telemetry import SCOPE
from .metrics import attributes_of, error_type, measure_call, measure_task

_API = "opentelemetry.context"  # Traces and metrics both import it.


class Span(AbstractContextManager["Span"]):
    """A timed piece of work. This base records nothing.

    `with span:` makes it the parent of spans started inside, and ends it on the way out.
    """

    def headers(self) -> dict[str, str]:
        """The request headers that make the receiver's spans children of this one."""
        return {}

    def end(self, error: BaseException | None = None) -> None:
        """Ends a span that is not used in a `with` statement."""

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        pass


_UNRECORDED = Span()


class _RecordedSpan(Span):
    def __init__(
        self, name: str, kind: str, attributes: Mapping[str, str], parent: Mapping[str, str] | None
    ) -> None:
        from opentelemetry import propagate, trace

        # Where the web framework is instrumented, its span has already joined the caller's trace.
        is_joined = trace.get_current_span().is_recording()
        within = None if parent is None or is_joined else propagate.extract(parent)
        tracer = trace.get_tracer(SCOPE)
        self._span = tracer.start_span(name, within, trace.SpanKind[kind], attributes)

    def headers(self) -> dict[str, str]:
        from opentelemetry import propagate, trace

        headers: dict[str, str] = {}
        propagate.inject(headers, trace.set_span_in_context(self._span))
        return headers

    def end(self, error: BaseException | None = None) -> None:
        from opentelemetry.trace import StatusCode

        # Cancellation and a generator's exit are no `Exception`, and no failure.
        if isinstance(error, Exception):
            self._span.set_attribute("error.type", error_type(error))
            self._span.set_status(StatusCode.ERROR)
        self._span.end()

    def __enter__(self) -> Self:
        from opentelemetry import context, trace

        self._token = context.attach(trace.set_span_in_context(self._span))
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        from opentelemetry import context

        context.detach(self._token)
        self.end(error)


def client_span(operation: str, url: str) -> Span:
    """Starts the span of a call to the agent at `url`."""
    if _API not in sys.modules:
        return _UNRECORDED
    attributes = attributes_of(operation) | {"server.address": urlsplit(url).hostname or ""}
    return _start(operation, "CLIENT", attributes)


def server_span(operation: str, headers: Mapping[str, str]) -> AbstractContextManager[object]:
    """Traces and measures a call being served, in the trace that its headers name."""
    if _API not in sys.modules:
        return _UNRECORDED
    return measure_call(operation, _start(operation, "SERVER", attributes_of(operation), headers))


def task_span(task_id: str, context_id: str) -> AbstractContextManager[object]:
    """Traces and counts one run of a task's handler."""
    if _API not in sys.modules:
        return _UNRECORDED
    attributes = {"a2a.task.id": task_id, "a2a.context.id": context_id}
    return measure_task(_start("HandleTask", "INTERNAL", attributes))


def _start(
    name: str, kind: str, attributes: Mapping[str, str], parent: Mapping[str, str] | None = None
) -> Span:
    trace = sys.modules.get("opentelemetry.trace")
    if trace is None or isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        return _UNRECORDED
    return _RecordedSpan(name, kind, attributes, parent)
