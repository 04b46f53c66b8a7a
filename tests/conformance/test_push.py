"""Webhooks: their four operations, and delivery."""

import threading

import pytest

from support import wait_until
from support.raw import RawClient, new_id
from support.tasks import counted, refused, state, streamed_output


def register(client, task, url, **fields):
    return client.call("CreateTaskPushNotificationConfig", taskId=task["id"], url=url, **fields)


def send_with(client, script, url, **fields):
    return client.send(script, {"taskPushNotificationConfig": {"url": url, **fields}})


def wait_for_end(webhook, path="/"):
    """The events accepted at `path`, once they include the task's completion."""
    wait_until(lambda: "COMPLETED" in map(state, webhook.accepted(path)))
    return webhook.accepted(path)


def test_configs_are_created_read_listed_and_deleted(client, webhook):
    task = client.send("ask")
    unnamed = register(client, task, f"{webhook.url}/1", token="t")
    register(client, task, f"{webhook.url}/2", id="named")
    named = register(client, task, f"{webhook.url}/3", id="named")
    key = {"taskId": task["id"], "id": "named"}

    def listed():
        return client.call("ListTaskPushNotificationConfigs", taskId=task["id"])["configs"]

    assert (unnamed["taskId"], bool(unnamed["id"])) == (task["id"], True)
    assert client.call("GetTaskPushNotificationConfig", **key) == named
    assert named == key | {"url": f"{webhook.url}/3"}
    assert sorted(listed(), key=lambda config: config["url"]) == [unnamed, named]

    for _ in range(2):
        assert client.call("DeleteTaskPushNotificationConfig", **key) == {}
    assert listed() == [unnamed]
    with refused("TASK_NOT_FOUND"):
        client.call("GetTaskPushNotificationConfig", **key)


def test_configs_are_paged(client, webhook):
    task = client.send("ask")
    for name in "abc":
        register(client, task, webhook.url, id=name)
    query = {"taskId": task["id"], "pageSize": 2}

    first = client.call("ListTaskPushNotificationConfigs", **query)
    last = client.call("ListTaskPushNotificationConfigs", **query, pageToken=first["nextPageToken"])

    assert sorted(config["id"] for config in first["configs"] + last["configs"]) == ["a", "b", "c"]
    assert not last.get("nextPageToken")


def test_unusable_configs_are_refused(client, webhook, runs):
    task, turn = client.send("ask"), new_id()
    for bad in (
        {"url": "not a url"},
        {"url": webhook.url.replace("http", "ftp")},
        {"url": webhook.url, "token": "a\r\nX-Other: b"},
        {"url": webhook.url, "authentication": {"scheme": "Bearer", "credentials": "a\nb"}},
    ):
        with refused("INVALID_PARAMS"):
            register(client, task, **bad)
        with refused("INVALID_PARAMS"):
            client.send("hello", {"taskPushNotificationConfig": bad}, messageId=turn)
    assert runs.starts(turn) == 0


def test_events_are_delivered_in_order_with_the_credentials(client, webhook):
    authentication = {"scheme": "Bearer", "credentials": "hook-secret"}
    send_with(client, "chunks 5", webhook.url, token="hook-token", authentication=authentication)

    events = wait_for_end(webhook)

    assert (streamed_output(events), state(events[-1])) == (counted(5), "COMPLETED")
    for delivery in webhook.deliveries:
        assert delivery.headers["Authorization"] == "Bearer hook-secret"
        assert delivery.headers["X-A2A-Notification-Token"] == "hook-token"
        assert delivery.headers["Content-Type"] == "application/a2a+json"


def test_each_webhook_hears_later_turns_until_it_is_deleted(client, webhook):
    task = client.send("ask")
    for name in ("one", "two", "deleted"):
        register(client, task, f"{webhook.url}/{name}", id=name)
    client.call("DeleteTaskPushNotificationConfig", taskId=task["id"], id="deleted")

    client.send("chunks 3", taskId=task["id"])

    for path in ("/one", "/two"):
        assert streamed_output(wait_for_end(webhook, path)) == counted(3)
    assert "COMPLETED" not in map(state, webhook.accepted("/deleted"))


def test_a_cancel_is_delivered(client, webhook):
    task = client.start("sleep 600000")
    register(client, task, webhook.url)
    client.cancel(task)

    assert webhook.wait_for(lambda delivery: state(delivery.body) == "CANCELED")


class TestFailingWebhooks:
    @pytest.fixture
    def server(self, shared_agent, language, store):
        limits = {"webhook_timeout_seconds": 1, "max_webhook_attempts": 3}
        return shared_agent(language, store, limits=limits)

    @pytest.fixture
    def client(self, server):
        """Delivery does not depend on the binding."""
        return RawClient(server.url)

    def test_a_failed_delivery_is_retried_before_later_ones(self, server, client, webhook):
        statuses = iter([200, 503])
        webhook.respond = lambda path: next(statuses, 200)
        send_with(client, "chunks 5", f"{webhook.url}/?key=url-secret", token="hook-token")

        assert streamed_output(wait_for_end(webhook, "/?key=url-secret")) == counted(5)
        assert webhook.deliveries[1].body == webhook.deliveries[2].body
        assert "hook-token" not in server.log
        assert "url-secret" not in server.log

    def test_a_hanging_webhook_times_out_and_holds_up_nobody(self, client, webhook):
        release, attempts = threading.Event(), []

        def respond(path):
            if path == "/hanging":
                attempts.append(path)
                release.wait(60)
            return 200

        webhook.respond = respond
        try:
            assert state(send_with(client, "hello", f"{webhook.url}/hanging")) == "COMPLETED"
            send_with(client, "hello", webhook.url)
            wait_for_end(webhook)
            wait_until(lambda: len(attempts) > 1)
        finally:
            release.set()

    def test_a_redirect_is_not_followed(self, client, webhook):
        webhook.respond = lambda path: 307 if path == "/moved" else 200
        send_with(client, "hello", f"{webhook.url}/moved")

        webhook.wait_for(lambda delivery: delivery.status == 307)
        client.send("sleep 100")
        assert {delivery.path for delivery in webhook.deliveries} == {"/moved"}
