"""What the built-in listeners do with a caller that never finishes a request or reads an answer."""

import json
import socket
import time
from contextlib import suppress

import pytest

from support import scripted_agent
from support.process import wait_until
from support.raw import RawClient, message
from support.tasks import state

HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
UNFINISHED = b"GET /health HTTP/1.1\r\nHost: localhost\r\nX-Slow: "


@pytest.fixture(scope="session")
def hasty(language):
    with scripted_agent(language, limits={"request_timeout_seconds": 1}) as server:
        yield server


@pytest.fixture
def connection(hasty):
    with socket.create_connection(("127.0.0.1", hasty.port), timeout=30) as opened:
        yield opened


def until_closed(connection, piece=b"", pause=0.1):
    """Keeps sending, and gives what the server said before it closed the connection."""
    said = b""
    connection.settimeout(pause)
    for _ in range(200):
        try:
            with suppress(TimeoutError):
                while data := connection.recv(1 << 20):
                    said += data
                return said
            connection.sendall(piece)
        except ConnectionError:
            return said
    pytest.fail("the connection stayed open")


def test_a_silent_connection_is_closed(connection):
    assert b"200 OK" not in until_closed(connection)


@pytest.mark.parametrize("served", [0, 1])
def test_headers_that_trickle_in_are_cut_off(connection, served):
    connection.sendall(HEALTH * served + UNFINISHED)

    assert until_closed(connection, b"x").count(b"200 OK") == served


def test_endless_headers_are_refused(connection):
    connection.sendall(UNFINISHED + b"x" * 60_000)

    assert until_closed(connection, b"x" * 8192).startswith(b"HTTP/1.1 431")


def test_a_head_may_arrive_a_byte_at_a_time(connection):
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    for byte in HEALTH:
        connection.sendall(bytes([byte]))
        time.sleep(0.001)

    assert connection.recv(12) == b"HTTP/1.1 200"


def test_a_caller_that_reads_no_answer_is_cut_off(connection):
    body = json.dumps({"message": message("flood 8 2000000")}).encode()
    head = b"POST /message:send HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    connection.sendall(head + b"Content-Length: %d\r\n\r\n" % len(body) + body)

    assert connection.recv(12) == b"HTTP/1.1 200"
    time.sleep(4)
    assert len(until_closed(connection)) < 16_000_000


def test_a_call_may_take_longer_than_its_headers(hasty):
    assert state(RawClient(hasty.url).send("sleep 1600")) == "COMPLETED"


def test_a_stream_with_a_request_behind_it_ends_when_its_caller_leaves(language):
    with scripted_agent(language, limits={"max_streams": 1, "keep_alive_seconds": 1}) as server:
        client = RawClient(server.url, "HTTP+JSON")
        immediately = {"returnImmediately": True}
        task = client.call("SendMessage", message=message("defer"), configuration=immediately)
        subscribe = f"GET /tasks/{task['task']['id']}:subscribe HTTP/1.1\r\nHost: localhost\r\n\r\n"

        def is_subscribed():
            with socket.create_connection(("127.0.0.1", server.port), timeout=30) as opened:
                opened.sendall(subscribe.encode() + HEALTH)
                return opened.recv(1 << 16).startswith(b"HTTP/1.1 200")

        assert is_subscribed()
        wait_until(is_subscribed, timeout=20)


def test_a_stream_that_went_unread_does_not_end_as_if_it_were_complete(language):
    with scripted_agent(language, limits={"max_streams": 1, "keep_alive_seconds": 1}) as server:
        body = json.dumps({"message": message("flood 800 20000")})
        head = "POST /message:stream HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json"
        request = f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()

        def has_room():
            with socket.create_connection(("127.0.0.1", server.port), timeout=30) as other:
                other.sendall(b"GET /tasks/none:subscribe HTTP/1.1\r\nHost: localhost\r\n\r\n")
                return not other.recv(1 << 16).startswith(b"HTTP/1.1 503")

        with socket.create_connection(("127.0.0.1", server.port), timeout=30) as stalled:
            stalled.sendall(request)
            assert stalled.recv(1024).startswith(b"HTTP/1.1 200")
            wait_until(has_room, timeout=60)
            assert not until_closed(stalled).endswith(b"\r\n0\r\n\r\n")
