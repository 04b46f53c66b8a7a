"""What a server does for a connection by itself, when the caller's library would not."""

import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from a2a.types import a2a_pb2
from google.protobuf.json_format import ParseDict

from support import scripted_agent
from support.process import HOST
from support.raw import RawClient, message
from support.raw_grpc import SERVICE, grpc_address
from support.tasks import state, wait_for_state

SEND = f"/{SERVICE.full_name}/SendMessage"
DATA, HEADERS, RESET, SETTINGS = 0, 1, 3, 4
END_STREAM, END_HEADERS = 1, 4
FRAME_HEAD = struct.Struct(">IBI")


def request(text, **fields):
    sent = {"message": message(text, **fields)}
    return ParseDict(sent, a2a_pb2.SendMessageRequest()).SerializeToString()


def connect(server):
    port = int(grpc_address(server.url).rpartition(":")[2])
    return socket.create_connection((HOST, port), timeout=20)


def frame(kind, flags, stream, payload=b""):
    return FRAME_HEAD.pack(len(payload) << 8 | kind, flags, stream) + payload


def bare_call(path, data, timeout):
    """The bytes of a connection with one call, whose caller will never cancel it."""
    headers = {":method": "POST", ":scheme": "http", ":path": path, ":authority": HOST}
    headers |= {"content-type": "application/grpc", "te": "trailers", "grpc-timeout": timeout}
    block = b"".join(
        b"\0%c%s%c%s" % (len(name), name.encode(), len(value), value.encode())
        for name, value in headers.items()
    )
    return (
        b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
        + frame(SETTINGS, 0, 0)
        + frame(HEADERS, END_HEADERS, 1, block)
        + frame(DATA, END_STREAM, 1, struct.pack(">BI", 0, len(data)) + data)
    )


def messages_until_the_end(connection):
    count = 0
    with connection.makefile("rb") as incoming:
        while True:
            size_and_kind, flags, _ = FRAME_HEAD.unpack(incoming.read(FRAME_HEAD.size))
            incoming.read(size_and_kind >> 8)
            kind = size_and_kind & 0xFF
            count += kind == DATA
            if kind == RESET or (kind == HEADERS and flags & END_STREAM):
                return count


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
            assert received[3] == SETTINGS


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
