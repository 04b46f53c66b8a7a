"""A typed skill defers, and a typed handle carries its task on."""

import pytest

from skills.exchanges import answering, calling, send
from support.raw import RawClient, message
from support.tasks import state

LABELLED = [calling("order", "later")]
ENVELOPE = [{"data": {"skill": "order", "input": "later"}}]
HANDED_OVER = [{"text": "order=later"}]


@pytest.fixture
def workshop(language, build_of, tmp_path):
    server = build_of(language).server("workshop")
    server.env["DATABASE_URL"] = f"sqlite:{tmp_path}/tasks.db"
    with server:
        yield RawClient(server.url)


def worked_on(client, parts, verb, **fields):
    sent = message("", parts=parts, **fields)
    task = client.call("SendMessage", message=sent, configuration={"returnImmediately": True})
    task = task["task"]
    return state(client.send(f"work {verb} {task['id']}")), client.get(task)


def test_a_worker_sends_typed_chunks_outputs_and_questions(workshop):
    for parts, kinds in ((LABELLED, 1), (ENVELOPE, 2), (HANDED_OVER, 2)):
        _, done = worked_on(workshop, parts, "finish")
        chunk, result = (artifact["parts"] for artifact in done["artifacts"])
        assert state(done) == "COMPLETED"
        assert (chunk[0]["data"], result[0]["data"]) == ("packed later", "sent")
        assert result[0]["mediaType"] == "application/vnd.workshop.order.output.v2+json"
        assert len(result) == kinds

        _, asked = worked_on(workshop, parts, "ask")
        done = send(workshop, answering(None), task=send(workshop, answering(4), task=asked))
        assert done["artifacts"][-1]["parts"][0]["data"] == "later 4 plain"

    worker, other = worked_on(workshop, [calling("act", "authorize")], "finish")
    assert (worker, state(other)) == ("FAILED", "AUTH_REQUIRED")


def test_a_worker_reads_and_sends_files_and_metadata(workshop):
    file = {"raw": "YSxi", "mediaType": "text/csv", "filename": "items.csv"}

    _, done = worked_on(workshop, [*LABELLED, file], "finish", metadata={"desk": "back"})

    _, attached, result = done["artifacts"]
    assert (attached["name"], attached["parts"]) == ("items.csv", [file])
    assert result["parts"][0]["metadata"] == {"desk": "back"}
