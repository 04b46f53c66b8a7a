"""A database that a release wrote opens whole, in every language and on both databases.

For each format, `formats/N.sql` is the database, and `N.json` what its caller sent and was told.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support import wait_until
from support.raw import RawClient
from support.tasks import counted, state, streamed_output, wait_for_state

DUMPS = sorted(Path(__file__).with_name("formats").glob("*.sql"))


@pytest.mark.parametrize("dump", DUMPS, ids=lambda path: path.stem)
def test_a_released_database_opens_whole(
    own_agent, new_database, postgres, webhook, language, durable_store, dump
):
    database = new_database(durable_store)
    script = dump.read_text("utf-8").replace("WEBHOOK_URL", webhook.url)
    if durable_store == "postgres":
        postgres.sql(script, database)
    else:
        with closing(sqlite3.connect(database.removeprefix("sqlite:"))) as connection:
            connection.executescript(script)
    sent = json.loads(dump.with_suffix(".json").read_text())
    running, waiting = sent.pop("running")["result"]["task"], sent["waiting"]["result"]["task"]
    tasks = [each["result"]["task"] for each in sent.values() if "task" in each["result"]]

    server = own_agent(language, database, API_KEYS="ann:key-a,bo:key-b").start()
    ann = RawClient(server.url, headers={"X-API-Key": "key-a"}, tenant="acme")

    assert [ann.get(task) for task in tasks] == tasks
    assert ann.call("ListTasks")["totalSize"] == len(tasks) + 1
    assert ann.but(headers={"X-API-Key": "key-b"}).call("ListTasks")["tasks"] == []
    for each in sent.values():
        assert ann.call("SendMessage", message=each["message"]) == each["result"]
    assert state(ann.send("answer", taskId=waiting["id"])) == "COMPLETED"
    assert wait_for_state(ann, running, "FAILED")
    wait_until(lambda: "COMPLETED" in map(state, webhook.accepted()))
    assert streamed_output(webhook.accepted()) == counted(3)
