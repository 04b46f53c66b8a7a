"""Calls over gRPC keep to the server's limits, and share its memory budget with HTTP."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest
from a2a.types import a2a_pb2
from google.protobuf.json_format import ParseDict

from a2a_bindings import Client, PayloadTooLargeError
from support import scripted_agent, wait_until
from support.process import HOST
from support.proxy import Proxy
from support.raw import RawClient, Refusal, message
from support.raw_grpc import SERVICE, grpc_address
from support.tasks import eventually, refused, state, wait_for_state

MIB = 1 << 20
TIGHT = {"max_body_bytes": 16 * MIB, "max_buffered_bytes": 2 * MIB}
LARGE = "x" * (3 * MIB // 2)


@contextmanager
def paused(server, act, *, upward):
    """Runs `act(client)` on a connection that stops after 2 MiB, and gives its future."""
    passed, has_paused, resume = 0, threading.Event(), threading.Event()

    def tamper(link, is_upward, data):
        nonlocal passed
        if is_upward == upward and (passed := passed + len(data)) > 2 * MIB:
            has_paused.set()
            resume.wait(60)
        return data

    port = int(grpc_address(server.url).rpartition(":")[2])
    with ThreadPoolExecutor() as pool, Proxy(port, tamper) as proxy:
        client = RawClient(server.url, "GRPC")
        client.address = f"{HOST}:{proxy.port}"
        try:
            outcome = pool.submit(act, client)
            assert has_paused.wait(60)
            yield outcome
        finally:
            resume.set()


def upload(client):
    return client.send("x" * (12 * MIB))


def is_refused_for_room(client):
    try:
        client.send(LARGE)
    except Refusal as refusal:
        assert (refusal.reason, refusal.response.status_code) == ("UNAVAILABLE", 503)
        return True
    return False


def test_an_upload_counts_while_it_arrives(language):
    with scripted_agent(language, GRPC_PORT=0, limits=TIGHT | {"stall_seconds": 600}) as server:
        clients = [RawClient(server.url, binding) for binding in ("HTTP+JSON", "GRPC")]
        with paused(server, upload, upward=True):
            # Python counts it once it is slow, and would refuse it if a probe had the room then.
            time.sleep(1.5 * (language == "python"))
            for client in clients:
                wait_until(lambda client=client: is_refused_for_room(client))
                assert state(eventually(lambda client=client: client.send("small"))) == "COMPLETED"

        assert state(eventually(lambda: clients[1].send(LARGE))) == "COMPLETED"


def test_a_stalled_upload_gives_way(language):
    with (
        scripted_agent(language, GRPC_PORT=0, limits=TIGHT | {"stall_seconds": 1}) as server,
        paused(server, upload, upward=True) as outcome,
    ):
        other = RawClient(server.url, "HTTP+JSON")
        wait_until(lambda: not is_refused_for_room(other) and outcome.done())
        with refused("UNAVAILABLE"):
            outcome.result()


def test_an_upload_has_a_time_limit(language):
    with (
        scripted_agent(language, GRPC_PORT=0, limits={"request_timeout_seconds": 1}) as server,
        paused(server, upload, upward=True) as outcome,
        pytest.raises(Refusal, match="within 1 s"),
    ):
        outcome.result(60)


def test_uploads_that_never_arrive_do_not_block_a_small_call(open_agent):
    ended = threading.Event()

    def no_message():
        ended.wait(60)
        yield from ()

    with grpc.insecure_channel(grpc_address(open_agent.url)) as channel:
        grpc.channel_ready_future(channel).result(60)
        send = channel.stream_unary(f"/{SERVICE.full_name}/SendMessage")
        stalled = [send.future(no_message()) for _ in range(10)]
        try:
            assert state(RawClient(open_agent.url, "GRPC").send("hi")) == "COMPLETED"
            assert not all(call.done() for call in stalled)
        finally:
            ended.set()


def test_python_ends_a_stream_that_is_not_read():
    limits = {"max_streams": 1, "keep_alive_seconds": 0.1}
    request = ParseDict({"message": message("flood 200 100000")}, a2a_pb2.SendMessageRequest())
    with (
        scripted_agent("python", GRPC_PORT=0, limits=limits) as server,
        grpc.insecure_channel(grpc_address(server.url), [("grpc.http2.bdp_probe", 0)]) as channel,
    ):
        unread = channel.unary_stream(f"/{SERVICE.full_name}/SendStreamingMessage")(
            request.SerializeToString(), timeout=60
        )
        next(unread)
        other = RawClient(server.url, "GRPC")

        def follow():
            with other.stream("SendStreamingMessage", message=message("hi")) as events:
                return list(events)

        assert eventually(follow)
        with pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
            list(unread)


def test_an_answer_counts_until_it_is_read(language):
    with scripted_agent(language, GRPC_PORT=0, limits=TIGHT) as server:
        other = RawClient(server.url, "HTTP+JSON")
        task = other.send(f"flood 30 {MIB}")
        with paused(server, lambda client: client.get(task), upward=False):
            assert is_refused_for_room(other)

        assert state(eventually(lambda: other.send(LARGE))) == "COMPLETED"


def test_the_python_client_tells_a_request_too_large_from_an_answer(language):
    async def send(url):
        async with Client.connect(url, binding="GRPC") as client:
            await client.send("x" * (2 * MIB))

    with (
        scripted_agent(language, GRPC_PORT=0, limits={"max_body_bytes": MIB}) as server,
        pytest.raises(PayloadTooLargeError, match=str(MIB)),
    ):
        asyncio.run(send(server.url))


def test_low_limits_apply_to_small_requests(language):
    limits = {"max_depth": 10, "max_values": 200, "max_body_bytes": 10_000}
    with scripted_agent(language, GRPC_PORT=0, limits=limits) as server:
        client = RawClient(server.url, "GRPC")

        assert state(client.send("x" * 9_000, metadata={"a": [[[[[[[1]]]]]]]})) == "COMPLETED"
        with pytest.raises(Refusal, match="deeper than 10"):
            client.send("", metadata={"a": [[[[[[[[]]]]]]]]})
        with refused("PAYLOAD_TOO_LARGE"):
            client.send("", metadata={"a": [None] * 300})
        # Each takes six bytes once it is stored as JSON.
        with refused("PAYLOAD_TOO_LARGE"):
            client.send("\0" * 2_000)


def test_a_callers_deadline_ends_its_call_but_not_the_task(open_agent):
    client = RawClient(open_agent.url, "GRPC")
    task = client.send("ask")
    sent = message("sleep 1500", taskId=task["id"])
    request = a2a_pb2.SendMessageRequest()
    ParseDict({"message": sent}, request)

    with grpc.insecure_channel(grpc_address(open_agent.url)) as channel:
        grpc.channel_ready_future(channel).result(60)
        send = channel.unary_unary(f"/{SERVICE.full_name}/SendMessage")
        with pytest.raises(grpc.RpcError, match=r"DEADLINE_EXCEEDED|CANCELLED"):
            send(request.SerializeToString(), timeout=1)

    assert wait_for_state(client, task, "COMPLETED")
