"""What only Python shows: the lifespan, a generator's clean-up, and spans."""

import asyncio
import subprocess
import sys
import textwrap

import httpx
import pytest

from a2a_bindings import (
    Server,
    Service,
    StreamResponse,
    Task,
    TaskState,
    TaskStatus,
    default_card,
    listen,
)

TASK = Task(id="t", status=TaskStatus(state=TaskState.WORKING))


class Recorder(Service):
    def __init__(self, failures=0):
        self.failures = failures
        self.happened = []
        self.closed = asyncio.Event()

    async def start(self):
        self.happened.append("start")
        await asyncio.sleep(0)
        if self.happened.count("start") <= self.failures:
            raise OSError("no database")

    async def drain(self):
        self.happened.append("drain")

    async def get_task(self, request, call):
        return TASK

    async def subscribe_to_task(self, request, call):
        try:
            while request.id == "endless":
                yield StreamResponse(task=TASK)
            yield StreamResponse(task=TASK)
            await asyncio.Event().wait()
        finally:
            self.closed.set()


def calling(server):
    return httpx.AsyncClient(transport=httpx.ASGITransport(server), base_url="http://localhost")


async def run_lifespan(server):
    received, sent = asyncio.Queue(), asyncio.Queue()
    for phase in ("startup", "shutdown"):
        received.put_nowait({"type": f"lifespan.{phase}"})
    await server({"type": "lifespan"}, received.get, sent.put)
    return [sent.get_nowait()["type"] for _ in range(sent.qsize())]


async def test_the_lifespan_starts_and_drains_the_service():
    service = Recorder()
    sent = await run_lifespan(Server(service, default_card("t")))
    assert sent == ["lifespan.startup.complete", "lifespan.shutdown.complete"]
    assert service.happened == ["start", "drain"]


async def test_lifespans_may_overlap_and_repeat():
    service = Recorder()
    server = Server(service, default_card("t"))
    for _ in range(2):
        async with server.lifespan(), calling(server) as client:
            await run_lifespan(server)
            assert (await client.get("/tasks/t")).status_code == 200
    assert service.happened == ["start", "drain"] * 2


async def test_a_failed_start_fails_the_lifespan():
    server = Server(Recorder(failures=1), default_card("t"))
    assert await run_lifespan(server) == ["lifespan.startup.failed"]


async def test_without_a_lifespan_requests_start_the_service_until_it_is_up():
    service = Recorder(failures=1)
    async with calling(Server(service, default_card("t"))) as client:
        assert (await client.get("/tasks/t")).status_code == 503
        responses = await asyncio.gather(*(client.get("/tasks/t") for _ in range(5)))
    assert {response.status_code for response in responses} == {200}
    assert service.happened == ["start", "start"]


@pytest.mark.parametrize("script", ["idle", "endless"])
async def test_a_generator_is_closed_when_its_caller_leaves(script):
    service = Recorder()
    async with listen(Server(service, default_card("t")), host="127.0.0.1", port=0) as url:
        async with (
            httpx.AsyncClient(trust_env=False) as client,
            client.stream("GET", f"{url}/tasks/{script}:subscribe") as response,
        ):
            assert (await anext(response.aiter_lines())).startswith("data: ")
        await service.closed.wait()
    assert service.happened == ["start", "drain"]


async def test_a_stream_that_the_asgi_server_fails_to_send_gets_no_second_response(caplog):
    service, sent = Recorder(), []
    scope = {"type": "http", "method": "GET", "path": "/tasks/idle:subscribe"}
    scope |= {"query_string": b"", "headers": [(b"host", b"localhost")]}

    async def send(message):
        sent.append(message["type"])
        if message["type"] == "http.response.body":
            raise RuntimeError("the handler is closed")

    with pytest.raises(RuntimeError, match="the handler is closed"):
        await Server(service, default_card("t"))(scope, asyncio.Event().wait, send)

    await service.closed.wait()
    assert sent == ["http.response.start", "http.response.body"]
    assert "a call failed" not in caplog.text


def test_one_trace_runs_from_the_client_to_the_handler():
    # In a process of its own, since a tracer provider cannot be unset.
    program = """
        import asyncio
        from opentelemetry import trace
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import SimpleSpanProcessor
        from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
        from a2a_bindings import Agent, Client, listen

        exporter, provider = InMemorySpanExporter(), TracerProvider()
        provider.add_span_processor(SimpleSpanProcessor(exporter))
        trace.set_tracer_provider(provider)

        async def handle(message, context):
            trace.get_tracer("test").start_span("own").end()

        async def main():
            agent = Agent("traced", handle, database_url="memory:")
            async with listen(agent, host="127.0.0.1", port=0) as url, Client.connect(url) as peer:
                await peer.send("hi")

        asyncio.run(main())
        spans = {span.context.span_id: span for span in exporter.get_finished_spans()}
        [span] = [span for span in spans.values() if span.name == "own"]
        while span.parent:
            span = spans[span.parent.span_id]
            print(span.kind.name, span.name)
    """
    command = [sys.executable, "-c", textwrap.dedent(program)]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert printed.splitlines() == [
        "INTERNAL HandleTask",
        "SERVER SendStreamingMessage",
        "CLIENT SendStreamingMessage",
    ]
