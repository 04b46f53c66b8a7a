"""How a task starts, takes turns and ends."""

import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import wait_until
from support.raw import Refusal, message, new_id
from support.tasks import counted, output, refused, state, text_of, wait_for_state

# Random, so that it cannot be compressed into a database index entry.
LONG_ID = random.Random(0).randbytes(10_000).hex()


def test_returning_completes_the_task(client):
    sent = message("hello")
    task = client.call("SendMessage", message=sent)["task"]

    assert state(task) == "COMPLETED"
    assert re.fullmatch(r"[\d-]{10}T[\d:]{8}(\.\d{3}|\.\d{6})?Z", task["status"]["timestamp"])
    assert [artifact["parts"] for artifact in task["artifacts"]] == [sent["parts"]]
    assert task["history"] == [sent | {"taskId": task["id"], "contextId": task["contextId"]}]
    assert client.get(task) == task


def test_every_kind_of_part_comes_back_unchanged(client, language):
    integer = 2**53 - 1 if language == "typescript" or client.binding == "GRPC" else 2**53 + 1
    parts = [
        {"text": "财务 é 🙂 \u2028 \x00 \r\n\ndata: '); --", "metadata": {"media_type": None}},
        {"raw": "+/+/", "filename": "a.bin", "mediaType": "application/octet-stream"},
        {"url": "https://files.example/a?b=c"},
        {"data": {"one": 1, "large": integer, "half": 0.5, "__proto__": {"a": [None]}}},
        {"data": None},
    ]
    sent = client.send("", parts=parts)

    for task in (sent, client.get(sent)):
        assert task["artifacts"][0]["parts"] == task["history"][0]["parts"] == parts
        assert type(task["artifacts"][0]["parts"][3]["data"]["one"]) is int


def test_a_reply_is_a_message_and_leaves_no_task(client):
    context = new_id()
    response = client.call("SendMessage", message=message("reply", contextId=context))

    assert list(response) == ["message"]
    assert (response["message"]["role"], response["message"]["contextId"]) == (
        "ROLE_AGENT",
        context,
    )
    assert "taskId" not in response["message"]
    assert client.call("ListTasks", contextId=context)["tasks"] == []


@pytest.mark.parametrize("script", ["fail", "panic"])
def test_an_exception_fails_the_task_and_only_the_log_has_its_text(server, client, script):
    mentions = server.log.count("secret-detail")
    task = client.send(script)

    assert state(task) == "FAILED"
    assert "secret-detail" not in str([task, client.get(task), client.events(script)])
    wait_until(lambda: server.log.count("secret-detail") > mentions)


def test_a_handler_can_reject(client):
    assert state(client.send("reject")) == "REJECTED"


def test_the_handler_knows_its_task(client):
    task = client.send("whoami")

    expected = {"caller": None, "tenant": "", "taskId": task["id"], "contextId": task["contextId"]}
    assert task["artifacts"][0]["parts"][0]["data"] == expected


def test_a_blocking_send_returns_all_chunks_as_one_artifact(client):
    task = client.send("chunks 5 2")

    assert (state(task), len(task["artifacts"]), output(task)) == ("COMPLETED", 1, counted(5))


def test_an_immediate_send_returns_before_the_handler(client):
    task = client.start("sleep 600000")

    assert state(task) in {"SUBMITTED", "WORKING"}
    assert state(client.get(task)) in {"SUBMITTED", "WORKING"}
    client.cancel(task)


def test_a_task_outlives_its_connection(client):
    with client.watch("chunks 10 10") as events:
        task = next(events)["task"]

    assert output(wait_for_state(client, task, "COMPLETED")) == counted(10)


@pytest.mark.parametrize(("script", "waiting"), [("ask", "INPUT"), ("auth", "AUTH")])
def test_the_next_turn_continues_an_interrupted_task(client, script, waiting):
    asked = client.send(script)
    assert state(asked) == f"{waiting}_REQUIRED"
    assert asked["status"]["message"]["role"] == "ROLE_AGENT"

    done = client.send("answer", taskId=asked["id"])

    assert (done["id"], done["contextId"]) == (asked["id"], asked["contextId"])
    assert (state(done), output(done)) == ("COMPLETED", "answer")
    assert [each["role"] for each in done["history"]] == ["ROLE_USER", "ROLE_AGENT", "ROLE_USER"]
    assert done["history"][2]["contextId"] == asked["contextId"]
    assert client.get(done) == done


def test_history_length_keeps_the_most_recent_messages(client):
    task = client.send("ask")
    task = client.send("last", {"historyLength": 1}, taskId=task["id"])
    history = client.get(task)["history"]

    assert text_of(*task["history"]) == "last"
    assert "history" not in client.get(task, historyLength=0)
    assert client.get(task, historyLength=2)["history"] == history[-2:]
    assert client.get(task, historyLength=99)["history"] == history
    assert "history" not in client.send("hello", {"historyLength": 0})
    with refused("INVALID_PARAMS"):
        client.get(task, historyLength=-1)


def test_contexts_are_generated_or_kept(client):
    first, second = client.send("one"), client.send("two")
    third = client.send("three", contextId=first["contextId"])

    assert first["contextId"] != second["contextId"]
    assert third["contextId"] == first["contextId"]
    assert third["id"] != first["id"]


@pytest.mark.parametrize(
    "awkward", ["上下文 '\"%_\\ /?", "a\x00b", LONG_ID], ids=["text", "nul", "long"]
)
def test_awkward_ids_are_kept_or_refused_but_break_nothing(ann, awkward):
    for field in ("contextId", "messageId"):
        try:
            task = ann.send("hello", **{field: awkward})
        except Refusal as refusal:
            assert refusal.reason == "INVALID_PARAMS"
        else:
            assert ann.get(task)["history"][0][field] == awkward
    with pytest.raises(Refusal) as caught:
        ann.send("hello", taskId=awkward)
    assert caught.value.reason in {"TASK_NOT_FOUND", "INVALID_PARAMS"}


def test_a_turn_in_another_context_is_refused(client):
    task = client.send("ask")

    with refused("INVALID_PARAMS"):
        client.send("answer", taskId=task["id"], contextId=new_id())
    assert client.get(task) == task


def test_an_unknown_task_is_not_found(client):
    task = {"id": new_id()}

    for attempt in (client.get, client.cancel):
        with refused("TASK_NOT_FOUND"):
            attempt(task)
    with refused("TASK_NOT_FOUND"):
        client.send("hello", taskId=task["id"])
    with refused("TASK_NOT_FOUND"), client.subscribe(task):
        pass


@pytest.mark.parametrize("script", ["hello", "fail", "reject"])
def test_nothing_changes_a_finished_task(client, script):
    task = client.send(script)

    with refused("UNSUPPORTED_OPERATION"):
        client.send("more", taskId=task["id"])
    with refused("UNSUPPORTED_OPERATION"), client.subscribe(task):
        pass
    with refused("TASK_NOT_CANCELABLE"):
        client.cancel(task)
    assert client.get(task) == task


def test_canceling_a_canceled_task_gives_it_again(client):
    canceled = client.cancel(client.send("ask"))

    assert (state(canceled), client.cancel(canceled)) == ("CANCELED", canceled)


def test_one_task_runs_one_handler_at_a_time(client, runs):
    task = client.send("ask")
    turns = [new_id() for _ in range(4)]

    def attempt(turn):
        try:
            return client.start("sleep 600000", taskId=task["id"], messageId=turn)["id"]
        except Refusal as refusal:
            return refusal.reason

    with ThreadPoolExecutor(len(turns)) as threads:
        outcomes = list(threads.map(attempt, turns))
    assert sorted(outcomes) == sorted([task["id"], *["UNSUPPORTED_OPERATION"] * 3])
    runs.wait_for_start(turns[outcomes.index(task["id"])])
    client.cancel(task)
    assert sum(map(runs.starts, turns)) == 1


def test_cancel_stops_the_handler(client, runs):
    turn = new_id()
    task = client.start("sleep 1000", messageId=turn)
    runs.wait_for_start(turn)

    canceled = client.cancel(task)
    # A sleep that starts later and is as long ends after the canceled one would have.
    client.send("sleep 1000")

    assert state(canceled) == "CANCELED"
    assert runs.ends(turn) == 0
    assert client.get(task) == canceled


def test_no_chunk_follows_a_cancel(client):
    with client.watch("chunks 60000 1") as events:
        task = next(events)["task"]
        next(event for event in events if "artifactUpdate" in event)
        canceled = client.cancel(task)
        assert state(list(events)[-1]) == "CANCELED"

    client.send("sleep 20")
    assert client.get(task) == canceled


def test_cancel_answers_a_blocked_sender(client):
    context = new_id()
    with ThreadPoolExecutor(1) as threads:
        blocked = threads.submit(client.send, "sleep 600000", contextId=context)
        [task] = wait_until(lambda: client.call("ListTasks", contextId=context)["tasks"])
        client.cancel(task)

        assert state(blocked.result()) == "CANCELED"


def test_a_waiting_task_can_be_canceled(client):
    task = client.send("ask")

    assert state(client.cancel(task)) == "CANCELED"
    with refused("UNSUPPORTED_OPERATION"):
        client.send("answer", taskId=task["id"])
