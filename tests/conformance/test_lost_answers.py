"""PostgreSQL commits a change, and the connection drops before it can say so."""

from contextlib import suppress

import pytest

from support.process import wait_until
from support.proxy import Proxy
from support.raw import RawClient, Refusal, new_id
from support.tasks import output, state

COMMITTED = b"Z\0\0\0\x05I"


class Cutter:
    """Cuts the connection on which a change with `mark` in it has just been committed."""

    def __init__(self):
        self.mark = self.link = None
        self.cuts = 0

    def __call__(self, link, is_upward, data):
        if is_upward and self.mark and self.mark in data:
            self.mark, self.link = None, link
        elif not is_upward and link is self.link and COMMITTED in data:
            self.cuts += 1
            link.cut()
            return b""
        return data


class Outage:
    """Cuts every connection in use from the commit of a cancel on, until it is ended."""

    def __init__(self, is_answered):
        self.is_answered = is_answered
        self.link = None
        self.is_on = self.has_begun = False
        self.cuts = 0

    def __call__(self, link, is_upward, data):
        if self.is_on:
            self.cuts += 1
            link.cut()
            return b""
        if is_upward and not self.has_begun and b"TASK_STATE_CANCELED" in data:
            self.link = link
        elif not is_upward and link is self.link and COMMITTED in data:
            self.link, self.is_on, self.has_begun = None, True, True
            return data if self.is_answered else self(link, is_upward, data)
        return data


@pytest.mark.parametrize("is_answered", [True, False])
def test_the_cancel_hook_outlasts_an_outage(own_agent, postgres, language, runs, is_answered):
    outage = Outage(is_answered)
    with Proxy(postgres.port, outage) as proxy:
        database = proxy.in_front_of(postgres.new_database())
        server = own_agent(language, database, limits={"replica_lease_seconds": 2})
        client = RawClient(server.start().url)
        task = client.send("ask")

        with suppress(Refusal):
            client.cancel(task)
        wait_until(lambda: outage.cuts > 3)
        assert runs.cancels(task) == []
        outage.is_on = False

        wait_until(lambda: runs.cancels(task))
        assert state(client.cancel(task)) == "CANCELED"
        assert runs.cancels(task) == ["TASK_STATE_INPUT_REQUIRED"]


@pytest.mark.parametrize("first", ["hello", "ask"])
def test_claims_writes_and_cancels_find_out_what_happened(
    own_agent, postgres, language, runs, first
):
    cutter = Cutter()
    with Proxy(postgres.port, cutter) as proxy:
        server = own_agent(language, proxy.in_front_of(postgres.new_database()))
        client = RawClient(server.start().url)
        for mark in (b"the claim", b"TASK_STATE_COMPLETED"):
            task, turn = client.send(first), new_id()
            fields = {"taskId": task["id"]} if first == "ask" else {}
            cutter.mark = mark
            task = client.send("the claim", messageId=turn, **fields)
            assert (state(task), output(task), runs.starts(turn)) == ("COMPLETED", "the claim", 1)
            assert client.get(task) == task

        task, cutter.mark = client.send("ask"), b"TASK_STATE_CANCELED"
        assert state(client.cancel(task)) == "CANCELED"
        wait_until(lambda: runs.cancels(task) == ["TASK_STATE_INPUT_REQUIRED"])
        assert cutter.cuts == 3


def test_a_task_runs_although_storing_its_webhook_failed(own_agent, postgres, language, webhook):
    cutter = Cutter()
    with Proxy(postgres.port, cutter) as proxy:
        server = own_agent(language, proxy.in_front_of(postgres.new_database()))
        client, cutter.mark = RawClient(server.start().url), b"the-token"
        config = {"url": webhook.url, "token": "the-token"}

        task = client.send("hello", {"taskPushNotificationConfig": config})

        assert (state(task), cutter.cuts) == ("COMPLETED", 1)
        webhook.wait_for(lambda delivery: state(delivery.body) == "COMPLETED")
