"""Large transfers share one budget, and small calls go on beside them."""

import json
import socket
import time
from contextlib import ExitStack, suppress
from itertools import islice, product, takewhile
from select import select

import pytest

from support import scripted_agent, wait_until
from support.raw import RawClient, Refusal, http, message, new_id
from support.tasks import eventually, refused, state

MIB = 1 << 20
JSON = {"Content-Type": "application/json"}
HEAD = b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
PADDING = b"X-Padding: %b\r\n" % (b"a" * 60_000)


@pytest.fixture
def cramped(language):
    """Makes an agent with a small budget, and sockets to it that stay open."""
    with ExitStack() as stack:

        def start(stall_seconds, budget=16 * MIB):
            limits = {"max_buffered_bytes": budget, "stall_seconds": stall_seconds}
            server = stack.enter_context(scripted_agent(language, limits=limits))

            def send(data):
                address = ("127.0.0.1", server.port)
                connection = stack.enter_context(socket.create_connection(address, timeout=30))
                with suppress(ConnectionError):
                    connection.sendall(data)
                return connection

            return RawClient(server.url), send

        yield start


def upload(announced, sent):
    return HEAD + b"Content-Length: %d\r\n\r\n" % announced + b" " * sent


def padded(client, size):
    body = client.request("SendMessage", message=message("hi")).content.ljust(size)
    return http.post(client.url, content=body, headers=JSON)


def test_a_full_budget_refuses_large_requests_and_takes_small_ones(cramped):
    client, send = cramped(stall_seconds=600)
    paused = send(upload(16 * MIB, 16 * MIB - 1))

    def is_full():
        # A probe with no body, which cannot take the room of the upload's last bytes.
        with send(upload(MIB + 1, 0)) as probe:
            return select([probe], [], [], 0.2)[0]

    wait_until(is_full)

    assert send(upload(4 * MIB, 0)).recv(12) == b"HTTP/1.1 503"
    assert padded(client, 2 * MIB).headers["Retry-After"] == "1"
    assert [padded(client, size).status_code for size in (0, MIB // 2)] == [200, 200]
    paused.close()
    wait_until(lambda: padded(client, 40 * MIB).status_code == 200)


def test_a_paused_upload_gives_way_only_when_its_room_is_needed(cramped):
    client, send = cramped(stall_seconds=1)
    paused = send(upload(15 * MIB, 14 * MIB))
    time.sleep(2)
    paused.setblocking(False)
    with pytest.raises(BlockingIOError):
        paused.recv(1)

    wait_until(lambda: padded(client, 8 * MIB).status_code == 200)
    paused.settimeout(30)
    assert paused.recv(12) == b"HTTP/1.1 503"


@pytest.mark.parametrize("stall_seconds", [1, 600])
def test_unread_answers_are_bounded_and_give_way(cramped, stall_seconds):
    client, send = cramped(stall_seconds)
    task = client.start("flood 10 2000000")
    wait_until(lambda: state(eventually(lambda: client.get(task))) == "COMPLETED")
    body = client.request("GetTask", id=task["id"]).content

    assert send(upload(len(body), 0) + body).recv(12) == b"HTTP/1.1 200"
    if stall_seconds == 1:
        assert eventually(lambda: client.get(task))["artifacts"]
    else:
        with refused("UNAVAILABLE") as caught:
            client.get(task)
        assert caught.value.response.headers["Retry-After"] == "1"
    assert state(client.send("hello")) == "COMPLETED"


def raw_call(method, params, headers=b"", size=0):
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    body = json.dumps(request).encode().ljust(size)
    return HEAD + headers + b"Content-Length: %d\r\n\r\n" % len(body) + body


def long_call(text="chunks 2 600000", headers=b""):
    return raw_call("SendStreamingMessage", {"message": message(text)}, headers)


def fill(send, headers=b""):
    """Opens long calls until one is refused."""
    calls = (send(long_call(headers=headers)) for _ in range(2000))
    return list(takewhile(lambda it: it.recv(12) == b"HTTP/1.1 200", calls))


def test_calls_count_with_their_heads_and_leave_room_for_smaller_ones(cramped):
    client, send = cramped(stall_seconds=600)
    task = client.start("sleep 600000")

    assert 100 < len(fill(send, PADDING)) < 200
    assert state(client.send("hello")) == "COMPLETED"
    assert 200 < len(fill(send)) < 500
    assert state(client.call("CancelTask", id=task["id"])) == "CANCELED"


def test_a_call_gives_its_share_back_however_it_ends(cramped):
    client, send = cramped(stall_seconds=600)
    subscription = raw_call("SubscribeToTask", {"id": client.send("ask")["id"]}, PADDING)

    def room():
        with ExitStack() as held:
            calls = (held.enter_context(send(subscription)) for _ in range(2000))
            return len(list(takewhile(lambda it: it.recv(12) == b"HTTP/1.1 200", calls)))

    before = room()
    wait_until(lambda: padded(client, 15 * MIB).status_code == 200)
    messages = [*map(message, ("hi", "ask", "fail", "reply", "sleep 300", "flood 20 100000"))]
    for sent in (*messages, message("hi", taskId="unknown"), {}):
        for method, waits in product(("SendMessage", "SendStreamingMessage"), (True, False)):
            params = {"message": sent and sent | {"messageId": new_id()}}
            with send(raw_call(method, params, PADDING, 200_000)) as caller:
                assert not waits or caller.recv(12) == b"HTTP/1.1 200"
    send(upload(MIB, 200_000)).close()
    client.cancel(client.start("", parts=[{"text": "sleep 600000"}, {"text": "a" * 200_000}]))

    wait_until(lambda: room() == before)


def test_a_stream_goes_on_when_other_calls_have_taken_all_that_they_can(cramped):
    _, send = cramped(stall_seconds=600)
    stream = send(long_call("flood 5000 12000 100"))
    assert stream.recv(12) == b"HTTP/1.1 200"

    # Many at once first, since each is admitted before the others' handlers have taken their share.
    callers = [send(long_call(headers=PADDING)[:-1]) for _ in range(200)]
    for caller in callers:
        caller.sendall(b"}")
    assert {it.recv(12) for it in callers} == {b"HTTP/1.1 200", b"HTTP/1.1 503"}
    fill(send, PADDING)
    fill(send)
    while select([stream], [], [], 0)[0] and stream.recv(MIB):
        pass

    lines = takewhile(lambda it: b"keep-alive" not in it, stream.makefile("rb"))
    assert len(list(islice((it for it in lines if b"artifactUpdate" in it), 5))) == 5


def test_the_longest_waiting_connections_give_way_but_no_stream_does(cramped):
    client, send = cramped(stall_seconds=600)
    for _ in range(256):
        send(b"")
    stream = send(long_call("sleep 3000"))
    assert stream.recv(12) == b"HTTP/1.1 200"
    health = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
    newcomer = send(b"")
    paused = send(HEAD + PADDING + b"Content-Length: 100\r\n\r\n{")
    time.sleep(0.5)

    unfinished = [send(HEAD + PADDING) for _ in range(200)]

    for connection in (paused, unfinished[0]):
        with suppress(ConnectionResetError):
            while connection.recv(MIB):
                pass
    newcomer.sendall(health)
    assert newcomer.recv(12) == b"HTTP/1.1 200"
    assert state(client.send("hello")) == "COMPLETED"
    assert any(b"COMPLETED" in line for line in stream.makefile("rb"))


def test_a_connection_waits_only_while_none_of_its_requests_is_being_answered(cramped):
    _, send = cramped(stall_seconds=600, budget=MIB)
    for _ in range(256):
        send(b"")
    second = send(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n" + long_call("sleep 3000"))
    refused_early = send(upload(10, 0).replace(b"POST / ", b"POST /nowhere "))
    assert refused_early.recv(12) == b"HTTP/1.1 404"
    time.sleep(0.2)
    refused_early.sendall(b" " * 10)
    time.sleep(0.5)

    for _ in range(200):
        send(HEAD)

    refused_early.settimeout(10)
    with suppress(ConnectionResetError):
        while refused_early.recv(MIB):
            pass
    assert any(b"COMPLETED" in line for line in second.makefile("rb"))


def test_a_request_id_has_a_limit(agent):
    def answer(length):
        call = {"jsonrpc": "2.0", "id": "😀" * length, "method": "GetTask", "params": {"id": "x"}}
        return http.post(agent.url, json=call).json()

    assert answer(1024)["id"] == "😀" * 1024
    assert answer(1025)["id"] is None
    assert "at most 1024 characters" in answer(1025)["error"]["message"]


def test_a_large_answer_arrives_whole_in_0_3(agent):
    parts = [
        {"kind": "text", "text": '"text":"\\😀\n' * 100_000},
        {"kind": "file", "file": {"bytes": "QUJD" * 300_000}},
        {"kind": "data", "data": {"raw": "7" * 2000, 'a"text': "8" * 2000}},
    ]
    sent = {"kind": "message", "messageId": new_id(), "role": "user", "parts": parts}
    call = {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": sent}}

    assert http.post(agent.url, json=call).json()["result"]["history"][0]["parts"] == parts


def test_a_large_answer_arrives_whole(agent):
    text = "a" + "😀" * 400_000

    assert RawClient(agent.url).send(text)["artifacts"][0]["parts"] == [{"text": text}]


@pytest.mark.parametrize("value", [b"0,", b"{},", b'"",'])
def test_millions_of_values_are_refused_unparsed(agent, value):
    body = b"[" + value * 2_100_000 + b"not JSON"
    response = http.post(agent.url, content=body, headers=JSON)

    assert response.status_code == 413
    assert "500000 JSON values" in response.json()["error"]["message"]


def test_values_are_counted_outside_strings_and_an_object_as_ten(client):
    caller = client("counted", "HTTP+JSON")

    def send(zeros):
        # Three objects, two arrays and four commas, beside the commas between the zeros.
        sent = message("0", metadata=None) | {"x": ['\\",[{' * 100_000, *[0] * zeros]}
        return caller.call("SendMessage", message=sent)

    assert "message" in send(64)
    with pytest.raises(Refusal, match="more than 100 JSON values"):
        send(65)


@pytest.mark.parametrize(("field", "entry"), [("parts", {"text": "0"}), ("extensions", "urn:x")])
@pytest.mark.parametrize("method", ["SendMessage", "message/send"])
def test_a_message_has_a_limit_of_parts(agent, field, entry, method):
    def send(count):
        sent = message("hi") | {field: [entry] * count}
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {"message": sent}}
        return http.post(agent.url, content=json.dumps(body), headers=JSON).json()

    assert "result" in send(10_000)
    assert f"message.{field}: must have at most 10000" in send(10_001)["error"]["message"]
