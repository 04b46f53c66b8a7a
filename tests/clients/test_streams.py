"""Raw streams report what went wrong; runs recover from it."""

import json

from support import ROOT

from .driver import message, text_of
from .peer import (
    DRAINING,
    INTERNAL,
    NOT_FOUND,
    UNSUPPORTED,
    Raw,
    chunk,
    result,
    status,
    stream,
    task,
)

STARTED = {"task": task("WORKING")}
REPLY = {"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": "hello"}]}


def as_events(body):
    """Turns each JSON object in a piece of a body into a message that holds it as data."""
    opening = b'{"message":{"messageId":"m","role":"ROLE_AGENT","parts":[{"data":{'
    return body.replace(b"}", b"}}]}}").replace(b"{", opening)


def test_the_sse_cases_pass_at_every_split(client, new_peer):
    peer = new_peer("HTTP+JSON")
    client.connect(peer.url)
    for line in (ROOT / "spec/cases/sse.jsonl").read_text().splitlines():
        case = json.loads(line)
        body = case["body"].encode()
        halves = [[body[:cut], body[cut:]] for cut in range(len(body))]
        for pieces in [*halves, [bytes([byte]) for byte in body]]:
            peer.script(Raw(200, {"Content-Type": "text/event-stream"}, map(as_events, pieces)))
            outcome = client.call("SendStreamingMessage", message("hi"))
            data = [event["message"]["parts"][0]["data"] for event in outcome.events]
            assert (data, outcome.error) == ([json.loads(each) for each in case["data"]], None), (
                pieces
            )


def test_a_stream_that_ends_early_is_an_error(client, connected):
    for reply, count, name in [
        (stream(), 0, "StreamEndedError"),
        (stream(STARTED, chunk("a")), 2, "StreamEndedError"),
        (result(STARTED), 1, "StreamEndedError"),
        (stream(STARTED, INTERNAL), 1, "InternalError"),
        (stream(NOT_FOUND), 0, "TaskNotFoundError"),
        (NOT_FOUND, 0, "TaskNotFoundError"),
        (stream(STARTED, {"statusUpdate": {}}), 1, "StreamEndedError"),
        (stream(STARTED, {"message": {"parts": [{"raw": "*"}]}}), 1, "InvalidAgentResponseError"),
    ]:
        connected.script(reply)
        outcome = client.call("SendStreamingMessage", message("hi"))
        assert (len(outcome.events), outcome.failure) == (count, (name, False))
    connected.script(stream(STARTED, end="drop"), stream(STARTED, end="hang"))
    assert client.call("SendStreamingMessage", message("hi")).failure[0] == "TransportError"
    outcome = client.call("SendStreamingMessage", message("hi"), idleTimeout=0.05)
    assert outcome.failure[0] == "CallTimeoutError"


def test_a_stream_may_end_where_the_spec_allows(client, connected):
    for events in [
        [{"message": REPLY}],
        [STARTED, status("INPUT_REQUIRED")],
        [STARTED, status("FAILED"), {"task": task("FAILED")}],
    ]:
        connected.script(stream(*events))
        outcome = client.call("SendStreamingMessage", message("hi"))
        assert (outcome.events, outcome.error) == (events, None)


def test_a_run_ends_though_its_stream_stays_open(client, peer):
    client.connect(peer.url)
    peer.script(
        stream(STARTED, status("COMPLETED"), end="hang"),
        stream(STARTED, status("AUTH_REQUIRED"), end="hang"),
        stream({"task": task("INPUT_REQUIRED")}, end="hang"),
    )
    assert client.run(message("hi")).state == "COMPLETED"
    assert client.run(message("hi")).state == "AUTH_REQUIRED"
    assert client.follow("t").state == "INPUT_REQUIRED"


def test_events_after_the_last_status_do_not_undo_it(client, peer):
    client.connect(peer.url)
    for late in ([chunk("a")], [chunk("a"), {"message": REPLY}]):
        peer.script(stream(STARTED, status("COMPLETED"), *late))
        assert client.run(message("hi")).value == task("COMPLETED", "a")


def test_a_later_turn_is_not_ended_by_the_old_question(client, connected):
    connected.script(stream({"task": task("INPUT_REQUIRED")}, chunk("a"), status("COMPLETED")))
    assert client.run(message("yes", taskId="t")).state == "COMPLETED"


def test_a_broken_stream_resumes_with_no_chunk_lost_or_repeated(client, connected):
    connected.script(
        stream(STARTED, chunk("0", append=False), chunk("1")),
        stream({"task": task("WORKING", *"0123")}, chunk("4"), DRAINING),
        DRAINING,
        stream({"task": task("WORKING", *"01234")}, chunk("5"), end="hang"),
        stream({"task": task("WORKING", *"0123456")}, chunk("7"), status("COMPLETED")),
    )
    outcome = client.run(message("hi"), idleTimeout=0.3)
    assert outcome.value == task("COMPLETED", *"01234567")
    assert outcome.events == [
        STARTED,
        chunk("0", append=False),
        *map(chunk, "1234567"),
        status("COMPLETED"),
    ]


def test_a_task_that_finished_during_the_break_is_fetched(client, connected):
    connected.script(
        stream(STARTED, chunk("0", append=False)), UNSUPPORTED, result(task("COMPLETED", *"012"))
    )
    outcome = client.run(message("hi"))
    assert (outcome.chunks, outcome.state) == (["0", "1", "2"], "COMPLETED")
    assert outcome.events[-2]["artifactUpdate"]["lastChunk"]


def test_an_artifact_replaced_during_the_break_is_replaced(client, connected):
    connected.script(
        stream(STARTED, chunk("draft", append=False)),
        stream({"task": task("WORKING", "final")}, status("COMPLETED")),
    )
    outcome = client.run(message("hi"))
    assert outcome.events[2] == chunk("final", append=False)
    assert text_of(outcome.value) == "final"


def test_a_subscription_without_a_snapshot_gives_way_to_polling(client, connected):
    connected.script(
        stream(STARTED, chunk("0", append=False)),
        stream(chunk("2"), end="hang"),
        result(task("WORKING", *"012")),
        result(task("COMPLETED", *"0123")),
    )
    assert client.run(message("hi")).chunks == ["0", "1", "2", "3"]


def test_a_chunk_in_the_snapshot_and_after_it_counts_as_the_next_snapshot_says(client, connected):
    for texts in ("01", "011"):
        connected.script(
            stream({"task": task("WORKING", *"01")}, chunk("1"), end="hang"),
            stream({"task": task("WORKING", *texts)}, chunk("2"), status("COMPLETED")),
        )
        assert client.follow("t").chunks == [*texts, "2"]


def test_a_run_that_cannot_resume_never_claims_that_nothing_ran(client, connected):
    connected.script(stream(STARTED), *[DRAINING] * 6)
    assert client.run(message("hi")).failure == ("UnavailableError", False)
    connected.script(stream(STARTED, INTERNAL))
    assert client.run(message("hi")).failure == ("InternalError", False)


def test_an_event_of_another_task_is_an_error(client, connected):
    other = {"statusUpdate": status("COMPLETED")["statusUpdate"] | {"taskId": "other"}}
    connected.script(stream(STARTED, other))
    assert client.run(message("hi")).failure == ("InvalidAgentResponseError", False)


def test_an_agent_that_does_not_stream_is_polled(client, new_peer):
    peer = new_peer(capabilities={})
    client.connect(peer.url)
    polls = [task("WORKING", "0"), task("WORKING", "0"), task("COMPLETED", *"01")]
    peer.script(result(STARTED), *map(result, polls))
    outcome = client.run(message("hi"))
    assert (outcome.chunks, outcome.state) == (["0", "1"], "COMPLETED")
    assert peer.requests[0].json["params"]["configuration"] == {"returnImmediately": True}


def test_the_timeout_of_a_send_covers_a_task_that_never_ends(client, peer):
    client.connect(peer.url)
    peer.routes[""] = lambda request: result(
        STARTED if request.json["method"] == "SendStreamingMessage" else STARTED["task"]
    )(request)
    assert client.send(message("hi"), timeout=0.2).failure == ("CallTimeoutError", False)


def test_send_waits_even_if_the_agent_does_not(client, connected):
    connected.script(result(STARTED), UNSUPPORTED, result(task("COMPLETED", "a")))
    connected.script(result({"message": REPLY}))
    assert client.send(message("hi")).value == task("COMPLETED", "a")
    assert client.send(message("hi")).value == REPLY
