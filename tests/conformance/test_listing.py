"""`ListTasks`: order, filters and cursor paging."""

import sqlite3
from contextlib import closing

import pytest

from support.raw import RawClient, new_id
from support.tasks import output, refused, text_of


@pytest.fixture
def context():
    return new_id()


def send_apart(client, context, *scripts):
    """Sends tasks whose timestamps differ, and returns them newest first."""
    tasks = []
    for script in scripts:
        tasks.insert(0, client.send(script, contextId=context))
        client.send("sleep 2")
    return tasks


def listed(client, **filters):
    return ids(client.call("ListTasks", **filters)["tasks"])


def ids(tasks):
    return [task["id"] for task in tasks]


def test_an_empty_page_has_every_required_field(client, context):
    page = client.call("ListTasks", contextId=context)

    assert page == {"tasks": [], "nextPageToken": "", "pageSize": 50, "totalSize": 0}


def test_the_most_recently_updated_task_comes_first(client, context):
    newer, older = send_apart(client, context, "ask", "ask")
    assert listed(client, contextId=context) == ids([newer, older])

    client.send("answer", taskId=older["id"])
    assert listed(client, contextId=context) == ids([older, newer])


def test_filters_combine(client, context):
    done, asked, first = send_apart(client, context, "hello", "ask", "hello")
    since = {"contextId": context, "statusTimestampAfter": asked["status"]["timestamp"]}

    assert listed(client, contextId=context, status="TASK_STATE_COMPLETED") == ids([done, first])
    assert listed(client, **since) == ids([done, asked])
    assert listed(client, **since, status="TASK_STATE_INPUT_REQUIRED") == ids([asked])
    assert client.call("ListTasks", **since, pageSize=1)["totalSize"] == 2
    assert done["id"] in listed(client, statusTimestampAfter=done["status"]["timestamp"])


def test_artifacts_and_history_come_on_request(client, context):
    client.send("answer", taskId=client.send("ask", contextId=context)["id"])

    [plain] = client.call("ListTasks", contextId=context, historyLength=0)["tasks"]
    [full] = client.call("ListTasks", contextId=context, historyLength=1, includeArtifacts=True)[
        "tasks"
    ]

    assert plain.keys() == {"id", "contextId", "status"}
    assert output(full) == text_of(*full["history"]) == "answer"


def test_paging_visits_each_task_once_while_new_ones_arrive(client, context):
    # Sent back to back, so that some may share a timestamp.
    tasks = [client.send("hello", contextId=context) for _ in range(9)]
    client.send("sleep 2")
    pages = [client.call("ListTasks", contextId=context, pageSize=3)]
    while token := pages[-1]["nextPageToken"]:
        client.send("latecomer", contextId=context)
        pages.append(client.call("ListTasks", contextId=context, pageSize=3, pageToken=token))

    assert (pages[0]["pageSize"], pages[0]["totalSize"]) == (3, 9)
    assert [len(page["tasks"]) for page in pages] == [3, 3, 3]
    assert sorted(ids(task for page in pages for task in page["tasks"])) == sorted(ids(tasks))


def test_bad_parameters_are_refused(client):
    not_protobuf = [{"status": "TASK_STATE_BORED"}, {"statusTimestampAfter": "yesterday"}]
    for bad in (
        {"pageSize": 0},
        {"pageSize": -1},
        {"pageSize": 101},
        {"pageToken": "not a token"},
        {"historyLength": -1},
        *([{"status": 99}] if client.binding == "GRPC" else not_protobuf),
    ):
        with refused("INVALID_PARAMS") as caught:
            client.call("ListTasks", **bad)
        assert next(iter(bad)) in str(caught.value.error)


# Three tasks share each millisecond, from the first second of 2020 on.
COPY_TASK = """
WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n < 20002)
INSERT INTO a2a_tasks
    (id, agent, owner, context_id, state, updated_at, version, finished, listed, status)
SELECT 'copy-' || n, agent, owner, 'copies', state, 1577836800000000 + n / 3 * 1000, version,
    finished, listed, status
FROM numbers, (SELECT * FROM a2a_tasks LIMIT 1)
"""


def test_the_total_of_many_tasks_is_exact(own_agent, new_database, language):
    database = new_database("sqlite")
    client = RawClient(own_agent(language, database).start().url)
    client.send("hello")
    with closing(sqlite3.connect(database.removeprefix("sqlite:"))) as file:
        file.executescript(COPY_TASK)
    since = {"statusTimestampAfter": "2020-01-01T00:00:00.001Z"}
    filters = [
        {},
        since,
        since | {"status": "TASK_STATE_COMPLETED"},
        since | {"contextId": "copies"},
        {"contextId": "copies"},
    ]

    totals = [client.call("ListTasks", historyLength=0, **each)["totalSize"] for each in filters]

    assert totals == [20004, 20001, 20001, 20000, 20003]
