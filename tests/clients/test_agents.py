"""Every client against real agents: ours in each language, and the official SDK's."""

import pytest

from support import LANGUAGES, free_port, official_agent, scripted_agent, wait_until
from support.process import HOST
from support.raw import OVER_GRPC

from .driver import message, text_of
from .peer import BINDINGS

LEGACY = "official-0.3"
TARGETS = [(name, binding) for name in (*LANGUAGES, "official-1.0", LEGACY) for binding in BINDINGS]
TARGETS += [(name, "GRPC") for name in (*LANGUAGES, "official-1.0", "official-javascript")]
TARGETS += [("official-rust", "GRPC")] if OVER_GRPC else []
AT_ONCE = {"configuration": {"returnImmediately": True}}


@pytest.fixture(scope="module")
def servers():
    """Each agent starts when a test first needs it."""
    started = {}

    def get(name):
        if name not in started:
            sdk = name.removeprefix("official-")
            ours = name in LANGUAGES
            grpc = {"GRPC_PORT": free_port()}
            server = (
                scripted_agent(name, API_KEYS="ann:key-a", **grpc)
                if ours
                else official_agent(sdk, WEBHOOK_ALLOW=HOST, **grpc)
            )
            started[name] = server.start()
        return started[name]

    yield get
    for server in started.values():
        server.kill()


@pytest.fixture(params=TARGETS, ids="-".join, autouse=True)
def target(request, servers, client):
    name, binding = request.param
    server = servers(name)
    trust = {"trustedOrigins": [f"{HOST}:{server.env['GRPC_PORT']}"]} if binding == "GRPC" else {}
    interface = client.connect(server.url, binding=binding, credentials="key-a", **trust)[
        "interface"
    ]
    assert interface["protocolVersion"] == ("0.3" if name == LEGACY else "1.0")
    return name


def start(client, text):
    return client.call("SendMessage", message(text) | AT_ONCE).value["task"]["id"]


def test_send_get_and_list(client, target):
    done = client.send(message("héllo 财务")).value
    assert text_of(done) == "héllo 财务"
    assert client.call("GetTask", {"id": done["id"]}).value["artifacts"] == done["artifacts"]
    assert client.call("GetTask", {"id": "missing"}).failure[0] == "TaskNotFoundError"
    assert client.send(message("reply")).value["role"] == "ROLE_AGENT"
    assert client.call("GetExtendedAgentCard").value["name"]
    if target != LEGACY:
        page = client.call("ListTasks", {"contextId": done["contextId"]}).value
        assert [task["id"] for task in page["tasks"]] == [done["id"]]


def test_streams(client):
    expected = [f"{index} " for index in range(5)]
    assert client.call("SendStreamingMessage", message("chunks 5")).chunks == expected
    run = client.run(message("chunks 5"))
    assert (run.chunks, run.state) == (expected, "COMPLETED")
    assert client.run(message("reply")).value["role"] == "ROLE_AGENT"
    for task_id in (run.value["id"], start(client, "chunks 5 10")):
        followed = client.follow(task_id)
        assert (followed.chunks, followed.state) == (expected, "COMPLETED")


def test_a_silent_stream_is_resumed(client):
    run = client.run(message("chunks 3 80"), idleTimeout=0.03)
    assert (run.chunks, run.state) == (["0 ", "1 ", "2 "], "COMPLETED")


def test_a_second_turn(client):
    for act in (client.send, client.run):
        asked = act(message("ask"))
        ids = {"taskId": asked.value["id"], "contextId": asked.value["contextId"]}
        assert asked.state == client.follow(ids["taskId"]).state == "INPUT_REQUIRED"
        answered = act(message("yes", **ids))
        assert (answered.value["id"], answered.state) == (ids["taskId"], "COMPLETED")


def test_cancel(client):
    task_id = start(client, "sleep 60000")
    assert client.call("CancelTask", {"id": task_id}).state == "CANCELED"
    assert client.follow(task_id).state == "CANCELED"


def test_push(client, webhook, request):
    task = client.send(message("ask")).value
    ids = {"taskId": task["id"], "id": "hook"}
    config = ids | {"url": webhook.url, "token": "hook-token"}
    assert client.call("CreateTaskPushNotificationConfig", config).value["id"] == "hook"
    assert client.call("GetTaskPushNotificationConfig", ids).value["url"] == webhook.url

    def listed():
        page = client.call("ListTaskPushNotificationConfigs", {"taskId": task["id"]}).value
        return [each["id"] for each in page.get("configs", [])]

    if request.node.callspec.params["target"] == (LEGACY, "HTTP+JSON"):
        # That server can neither list nor delete webhooks on this binding.
        return
    assert listed() == ["hook"]
    client.send(message("yes", taskId=task["id"], contextId=task["contextId"]))
    wait_until(lambda: "completed" in str([each.body for each in webhook.deliveries]).lower())
    assert client.call("DeleteTaskPushNotificationConfig", ids).value == {}
    assert listed() == []
