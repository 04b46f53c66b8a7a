"""What a handler knows of earlier messages, and the state that it keeps."""

import json

import pytest

from support import LANGUAGES
from support.raw import RawClient, message, new_id
from support.tasks import do, output, state

QUESTION = message("Why?")


@pytest.fixture
def binding():
    return "JSONRPC"


def data(task):
    return task["artifacts"][-1]["parts"][0]["data"]


def recalled(client, context_id, limit=50, **fields):
    return data(client.send(do(["recall", limit]), contextId=context_id, **fields))


def test_earlier_messages_and_results_come_newest_first_within_the_limit(ann):
    chat = new_id()
    ann.send("chunks 2", contextId=chat)
    ann.call("SendMessage", message=message("reply", contextId=chat))
    asked = ann.send("ask", contextId=chat)
    ann.send("elsewhere")

    earlier = ["What next?", "ask", "A reply, and no task.", "reply", "0 1 ", "chunks 2"]
    assert recalled(ann, chat, 5, taskId=asked["id"]) == earlier[:5]
    assert output(ann.send("recall", contextId=chat)).splitlines()[-6:] == earlier


def test_a_status_that_repeats_the_result_is_recalled_once(ann):
    for closing, earlier in (("a", ["a"]), ("b", ["b", "a"])):
        chat, steps = new_id(), do(["attach", "a", "result"], ["done", closing])
        ann.send(steps, contextId=chat)

        assert recalled(ann, chat) == [*earlier, steps]


def test_two_callers_with_one_context_id_share_nothing(ann, bo):
    chat = f"chat-{new_id()}"
    callers = (ann, bo, ann.but(tenant="other"))
    ann.send("a secret", contextId=chat)

    assert [recalled(each, chat) for each in callers] == [["a secret"] * 2, [], []]
    tasks = [each.send("whoami", contextId=chat) for each in (*callers, ann)]
    seen = [data(task)["contextId"] for task in tasks]
    assert len(set(seen)) == 3 and seen[0] == seen[3] and chat not in seen
    assert {task["contextId"] for task in tasks} == {chat}


def test_every_language_scopes_a_context_id_alike(shared_agent):
    urls = [shared_agent(each, "memory", API_KEYS="ann:key-a,bo:key-b").url for each in LANGUAGES]
    anns = [RawClient(url, headers={"X-API-Key": "key-a"}) for url in urls]

    assert len({data(ann.send("whoami", contextId='é"'))["contextId"] for ann in anns}) == 1


def test_an_anonymous_caller_cannot_pose_as_a_scoped_context(shared_agent, language):
    client = RawClient(shared_agent(language).url)
    scoped = data(client.but(tenant="acme").send("whoami", contextId="chat"))["contextId"]

    assert data(client.send("whoami", contextId="chat"))["contextId"] == "chat"
    assert data(client.send("whoami", contextId=scoped))["contextId"] not in ("chat", scoped)


def test_anonymous_callers_recall_only_under_a_uuid(shared_agent, language):
    client = RawClient(shared_agent(language).url)
    for chat, expected in (("chat-1", []), (new_id(), ["hello"] * 2)):
        client.send("hello", contextId=chat)
        assert recalled(client, chat) == expected


def test_state_stays_with_its_task_and_no_caller_sees_it(client):
    chat = new_id()
    events = [
        client.events(do(["keep", {"refund": amount}], ["ask", QUESTION]), contextId=chat)
        for amount in (5, 5000)
    ]
    small, large = (each[0]["task"] for each in events)
    assert state(client.send(do(["ask", QUESTION]), taskId=small["id"])) == "INPUT_REQUIRED"

    shown = [events, client.get(large, historyLength=0)]
    assert '"refund"' not in json.dumps(shown)
    for task, amount in ((small, 5), (large, 5000)):
        assert data(client.send(do(["state"]), taskId=task["id"])) == {"state": {"refund": amount}}
    assert data(client.send(do(["state"]))) == {"state": None}
