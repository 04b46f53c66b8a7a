"""Each limit refuses in the binding's error format, and admits what is just within it."""

import dataclasses
import json
import re
import socket
from contextlib import closing
from http.client import HTTPConnection

import pytest

from a2a_bindings import Limits
from support import ROOT, wait_until
from support.raw import Refusal, http, message


def padded(client, size):
    request = client.request("SendMessage", message=message("0"))
    body = request.content.ljust(size)
    headers = {"Content-Type": "application/json"}
    return request.url, body, headers


def test_the_manual_gives_every_limit_with_its_default():
    page = (ROOT / "docs/limits.md").read_text()
    rows = re.findall(r"^\| `([a-z_]+)` \| ([\d,]+)( MiB)? \|", page, re.MULTILINE)
    stated = {name: int(n.replace(",", "")) << (20 if unit else 0) for name, n, unit in rows}
    assert stated == dataclasses.asdict(Limits())


@pytest.mark.parametrize("chunked", [False, True])
def test_body_size(client, binding, chunked):
    caller = client("tight", binding)

    def send(size):
        url, body, headers = padded(caller, size)
        content = iter([body[:1000], body[1000:]]) if chunked else body
        return caller.result(http.post(url, content=content, headers=headers))

    assert "message" in send(2000)
    for size in (2001, 3_000_000):
        with pytest.raises(Refusal, match="PAYLOAD_TOO_LARGE") as raised:
            send(size)
        assert raised.value.response.status_code == 413


@pytest.mark.parametrize(("name", "status"), [("tight", b"413"), ("keys", b"401")])
def test_a_refusal_does_not_wait_for_the_body(app, name, status):
    head = f"POST /agents/{name}/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 5000\r\n\r\n"
    with socket.create_connection(("127.0.0.1", app.port), timeout=30) as connection:
        connection.sendall(head.encode())
        assert connection.recv(1000).split()[1] == status


def test_a_stalled_upload_is_given_up(app):
    with closing(HTTPConnection("127.0.0.1", app.port, timeout=30)) as connection:
        connection.request("POST", "/agents/hasty/message:send", b"{", {"Content-Length": "5000"})
        response = connection.getresponse()
        assert response.status == 400
        assert "did not arrive within 1 s" in json.load(response)["error"]["message"]


def test_nesting(client, binding):
    caller = client("tight", binding)
    room = 8 - (4 if binding == "JSONRPC" else 3)

    def send(depth):
        # Brackets, quotes and backslashes inside a string are not structure.
        value = json.loads("[" * depth + json.dumps('\\"[[[{{{\\\\' * 9) + "]" * depth)
        return caller.call("SendMessage", message=message("0", metadata={"a\\": value, "b": value}))

    assert "message" in send(room)
    with pytest.raises(Refusal, match="deeper than 8 levels"):
        send(room + 1)


def test_very_deep_nesting_is_refused_before_it_is_parsed(app):
    headers = {"Content-Type": "application/json"}
    response = http.post(f"{app.url}/agents/open/", content=b"[" * 1_000_000, headers=headers)
    assert response.json()["error"]["code"] == -32600


def test_a_stream_holds_its_place_until_its_caller_leaves(client, binding):
    caller = client("tight", binding)

    def another():
        return http.send(caller.request("SubscribeToTask", id="1"))

    with caller.stream("SubscribeToTask", id="1,idle") as events:
        next(events)
        assert (another().status_code, another().headers["Retry-After"]) == (503, "1")
        assert caller.call("GetTask", id="t")["id"] == "t"
    wait_until(lambda: another().status_code == 200)


def test_a_caller_that_never_reads_loses_its_place(app, client):
    caller = client("tight")

    def another():
        return http.send(caller.request("SubscribeToTask", id="1")).status_code

    request = b"GET /agents/tight/tasks/999999999:subscribe HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with socket.create_connection(("127.0.0.1", app.port), timeout=30) as connection:
        connection.sendall(request)
        assert connection.recv(12) == b"HTTP/1.1 200"
        assert another() == 503
        wait_until(lambda: another() == 200)


def test_a_silent_stream_sends_keep_alives(client):
    caller = client("tight")
    response = http.send(caller.request("SubscribeToTask", id="idle"), stream=True)
    assert next(response.iter_raw()).startswith(b": keep-alive\n\n")
    response.close()
    wait_until(lambda: http.send(caller.request("SubscribeToTask", id="1")).status_code == 200)


def test_each_caller_has_its_own_rate(client, binding):
    caller = client("rated", binding, headers={"X-API-Key": binding})
    caller.call("GetTask", id="t")
    caller.call("GetTask", id="t")
    with pytest.raises(Refusal, match="RATE_LIMITED") as raised:
        caller.call("GetTask", id="t")
    assert raised.value.response.status_code == 429
    assert 1 <= int(raised.value.response.headers["Retry-After"]) <= 30
    assert caller.but(headers={"X-API-Key": "key-b"}).call("GetTask", id="t")["id"] == "t"
