"""Each limit is adjustable and refuses in the binding's error format."""

import base64
import socket
from contextlib import ExitStack

import pytest

from support.raw import RawClient, Refusal, http, message, new_id
from support.tasks import eventually, refused, state

SMALL_BODIES = {"max_body_bytes": 10_000, "max_depth": 20}


def assert_retryable(refusal, status):
    assert refusal.response.status_code == status
    assert int(refusal.response.headers["Retry-After"]) > 0


def test_a_ten_megabyte_file_fits_by_default(shared_agent, language, store):
    client = RawClient(shared_agent(language, store).url)
    parts = [{"raw": base64.b64encode(bytes(10 * 2**20)).decode()}]

    task = client.send("", {"historyLength": 0}, parts=parts)

    assert state(task) == "COMPLETED"
    assert task["artifacts"][0]["parts"] == parts


def test_a_large_body_is_refused_with_or_without_its_length(client_with):
    client = client_with(limits=SMALL_BODIES)
    request = client.request("SendMessage", message=message("x" * 10_000))
    headers = {"Content-Type": "application/json"}

    assert state(client.send("x" * 9_000)) == "COMPLETED"
    for content in (request.content, iter([request.content])):
        response = http.post(request.url, content=content, headers=headers)
        assert response.status_code == 413
        with refused("PAYLOAD_TOO_LARGE"):
            client.result(response)


def test_a_body_declared_too_large_is_refused_unread(shared_agent, language):
    server = shared_agent(language)
    head = "POST / HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"

    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(f"{head}Content-Length: {2**33}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def nest(client, depth):
    """Sends a body that nests exactly `depth` levels."""
    request = client.request("SendMessage", message=message("[[[[", metadata={"a": "NEST"}))
    levels = depth - (4 if client.binding == "JSONRPC" else 3)
    body = request.content.replace(b'"NEST"', b"[" * levels + b"]" * levels)
    headers = {"Content-Type": "application/json"}
    return client.result(http.post(request.url, content=body, headers=headers))


def test_nesting_is_limited(client_with):
    for client, allowed, too_deep in [
        (client_with(limits=SMALL_BODIES), 20, 21),
        (client_with(), 32, 200_000),
    ]:
        assert state(nest(client, allowed)) == "COMPLETED"
        with pytest.raises(Refusal, match=r"(?i)nest|deep|depth") as caught:
            nest(client, too_deep)
        assert caught.value.response.status_code < 500


def test_running_tasks_are_limited(client_with, store, runs):
    client = client_with(store, limits={"max_running_tasks": 2})
    waiting = client.send("ask")
    running = [client.start("sleep 600000") for _ in range(2)]
    turn = new_id()

    for fields in ({}, {"taskId": waiting["id"]}):
        with refused("UNAVAILABLE") as caught:
            client.send("hello", messageId=turn, **fields)
        assert_retryable(caught.value, 503)
    assert (runs.starts(turn), client.get(waiting)) == (0, waiting)

    for task in running:
        client.cancel(task)
    assert state(eventually(lambda: client.send("hello", messageId=turn))) == "COMPLETED"


def test_streams_are_limited_and_a_closed_one_frees_its_place(client_with):
    client = client_with(limits={"max_streams": 2})
    task = client.start("sleep 600000")

    for _ in range(2):
        with ExitStack() as streams:
            for _ in range(2):
                eventually(lambda: next(streams.enter_context(client.subscribe(task))))
            with refused("UNAVAILABLE") as caught, client.subscribe(task):
                pass
            assert_retryable(caught.value, 503)


def test_webhooks_per_task_are_limited(client_with, store, webhook):
    client = client_with(store, limits={"max_webhooks_per_task": 2})
    task = client.send("ask")

    def register(name):
        client.call("CreateTaskPushNotificationConfig", taskId=task["id"], id=name, url=webhook.url)

    # Replacing one adds none.
    for name in ("a", "b", "b"):
        register(name)
    with pytest.raises(Refusal, match="2") as caught:
        register("c")
    assert caught.value.response.status_code < 500
    client.call("DeleteTaskPushNotificationConfig", taskId=task["id"], id="a")
    register("c")


def test_the_rate_is_limited_for_each_caller(own_agent, language, binding, runs):
    limits = {"requests_per_minute": 2}
    server = own_agent(language, API_KEYS="ann:key-a,bo:key-b", limits=limits).start()
    ann, bo = (RawClient(server.url, binding, headers={"X-API-Key": f"key-{x}"}) for x in "ab")
    turn = new_id()

    for _ in range(2):
        ann.send("hello")
    with refused("RATE_LIMITED") as caught:
        ann.send("hello", messageId=turn)

    assert_retryable(caught.value, 429)
    assert runs.starts(turn) == 0
    assert state(bo.send("hello")) == "COMPLETED"


def test_a_timeout_fails_a_running_task_but_not_a_waiting_one(shared_agent, language, store):
    client = RawClient(shared_agent(language, store, limits={"task_timeout_seconds": 1}).url)
    waiting = client.send("ask")

    assert state(client.send("sleep 600000")) == "FAILED"
    assert client.get(waiting) == waiting


@pytest.mark.parametrize(
    "limits", [{"max_memory_tasks": 10}, {"max_memory_bytes": 200_000}], ids=str
)
def test_memory_evicts_the_oldest_finished_tasks_first(own_agent, language, limits):
    client = RawClient(own_agent(language, limits=limits).start().url)
    unfinished = [client.send("ask"), client.start("sleep 600000")]
    finished = [client.send("x" * 10_000) for _ in range(30)]

    kept = {task["id"] for task in client.call("ListTasks")["tasks"]}

    assert 2 < len(kept) <= 20
    assert kept == {task["id"] for task in unfinished + finished[2 - len(kept) :]}
    with refused("TASK_NOT_FOUND"):
        client.get(finished[0])
