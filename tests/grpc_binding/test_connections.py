"""What a server does for a connection by itself, when the caller's library would not."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from a2a.types import a2a_pb2
from google.protobuf.json_format import ParseDict

from support import http2, scripted_agent
from support.process import HOST
from support.raw import RawClient, message
from support.raw_grpc import SERVICE, grpc_address
from support.tasks import state, wait_for_state

SEND = f"/{SERVICE.full_name}/SendMessage"


def request(text, **fields):
    sent = {"message": message(text, **fields)}
    return ParseDict(sent, a2a_pb2.SendMessageRequest()).SerializeToString()


def connect(server):
    port = int(grpc_address(server.url).rpartition(":")[2])
    return socket.create_connection((HOST, port), timeout=20)


def bare_call(path, data, timeout):
    """The bytes of a connection with one call, whose caller will never cancel it."""
    headers = http2.header_block(http2.grpc_headers(path) | {"grpc-timeout": timeout})
    return (
        http2.PREFACE
        + http2.frame(http2.HEADERS, http2.END_HEADERS, 1, headers)
        + http2.frame(http2.DATA, http2.END_STREAM, 1, http2.grpc_message(data))
    )


def messages_until_the_end(connection):
    count, unread = 0, b""
    while received := connection.recv(1 << 16):
        frames, unread = http2.split(unread + received)
        for kind, flags, _, _ in frames:
            count += kind == http2.DATA
            if kind == http2.RESET or (kind == http2.HEADERS and flags & http2.END_STREAM):
                return count
    raise ConnectionError("the server closed the connection")


@pytest.mark.parametrize("method", ["SendMessage", "SendStreamingMessage"])
def test_the_server_ends_a_call_at_its_deadline(open_agent, method):
    with connect(open_agent) as connection:
        path = f"/{SERVICE.full_name}/{method}"
        connection.sendall(bare_call(path, request("sleep 30000"), "700m"))
        began = time.monotonic()
        count = messages_until_the_end(connection)

    assert time.monotonic() - began > 0.5
    assert count == 0 or method == "SendStreamingMessage"


def test_cancelled_calls_do_not_end_the_others(open_agent):
    client = RawClient(open_agent.url, "GRPC")
    task = client.send("ask")
    with grpc.insecure_channel(grpc_address(open_agent.url)) as channel:
        send = channel.unary_unary(SEND, None, a2a_pb2.SendMessageResponse.FromString)
        waiting = send.future(request("sleep 30000", taskId=task["id"]), timeout=60)
        wait_for_state(client, task, "WORKING")
        for _ in range(300):
            send.future(request("hello"), timeout=60).cancel()
        client.call("CancelTask", id=task["id"])

        assert waiting.result().task.status.state == a2a_pb2.TASK_STATE_CANCELED


def test_metadata_may_be_as_long_as_headers(open_agent):
    client = RawClient(open_agent.url, "GRPC")
    client.headers = {**client.headers, "x-long": "x" * 40_000}

    assert state(client.send("hello")) == "COMPLETED"


def test_compressed_calls(open_agent, language):
    with grpc.insecure_channel(grpc_address(open_agent.url)) as channel:
        send = channel.unary_unary(SEND)
        call = send.future(request("x" * 2000), timeout=60, compression=grpc.Compression.Gzip)

        assert call.code().name == ("UNIMPLEMENTED" if language == "rust" else "OK")


def test_rust_closes_a_connection_that_never_speaks():
    limits = {"request_timeout_seconds": 1}
    with scripted_agent("rust", GRPC_PORT=0, limits=limits) as server, connect(server) as silent:
        while received := silent.recv(1024):
            assert received[3] == http2.SETTINGS


@pytest.mark.parametrize("threads", [1, 2])
def test_rust_answers_calls_beside_one_that_waits(threads):
    with (
        scripted_agent("rust", GRPC_PORT=0, TOKIO_WORKER_THREADS=threads) as server,
        grpc.insecure_channel(grpc_address(server.url)) as channel,
        ThreadPoolExecutor(8) as pool,
    ):
        client = RawClient(server.url, "GRPC")
        task = client.send("ask")
        send = channel.unary_unary(SEND, None, a2a_pb2.SendMessageResponse.FromString)
        waiting = send.future(request("sleep 30000", taskId=task["id"]), timeout=60)
        wait_for_state(client, task, "WORKING")

        texts = [f"text {index} " * index for index in range(1, 200)]
        answers = pool.map(lambda text: send(request(text), timeout=20), texts)

        assert [it.task.artifacts[0].parts[0].text for it in answers] == texts
        assert not waiting.done()
        client.call("CancelTask", id=task["id"])
        assert waiting.result().task.status.state == a2a_pb2.TASK_STATE_CANCELED
