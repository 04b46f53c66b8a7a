"""A message that arrives twice runs once."""

from concurrent.futures import ThreadPoolExecutor

from support.raw import message, new_id
from support.tasks import counted, output, state, streamed_output


def test_a_resend_returns_the_first_task(ann, runs):
    turn = f"m-{new_id()}"

    assert ann.send("hello", messageId=turn) == ann.send("hello", messageId=turn)
    assert runs.starts(turn) == 1


def test_simultaneous_resends_run_once_and_all_wait_for_the_result(ann, runs):
    turn = new_id()
    with ThreadPoolExecutor(8) as threads:
        tasks = list(threads.map(lambda _: ann.send("chunks 3 20", messageId=turn), range(8)))

    assert tasks == [tasks[0]] * 8
    assert (state(tasks[0]), output(tasks[0])) == ("COMPLETED", counted(3))
    assert runs.starts(turn) == 1


def test_a_resend_may_be_spelled_differently(ann, runs):
    turn = new_id()
    first = ann.send("", messageId=turn, parts=[{"data": {"a": 1, "b": 2}}])
    second = ann.send("", messageId=turn, parts=[{"data": {"b": 2, "a": 1}}], role=1, taskId="")

    assert (second["id"], runs.starts(turn)) == (first["id"], 1)


def test_a_streamed_resend_follows_the_first_task(ann, runs):
    turn = new_id()
    task = ann.start("chunks 5 10", messageId=turn)

    # The second time, the task has finished.
    for _ in range(2):
        events = ann.events("chunks 5 10", messageId=turn)
        assert events[0]["task"]["id"] == task["id"]
        assert (streamed_output(events), state(events[-1])) == (counted(5), "COMPLETED")
    assert runs.starts(turn) == 1


def test_a_later_turn_can_be_resent_after_it_finished_the_task(ann, runs):
    turn = {"taskId": ann.send("ask")["id"], "messageId": new_id()}

    assert ann.send("answer", **turn) == ann.send("answer", **turn)
    assert runs.starts(turn["messageId"]) == 1


def test_a_resent_question_does_not_count_as_its_answer(ann):
    turn = new_id()

    assert ann.send("ask", messageId=turn) == ann.send("ask", messageId=turn)


def test_a_resend_gets_the_first_reply(ann, runs):
    sent = message("reply")

    assert ann.call("SendMessage", message=sent) == ann.call("SendMessage", message=sent)
    assert runs.starts(sent["messageId"]) == 1


def test_other_content_caller_or_tenant_makes_a_new_message(ann, bo, runs):
    turn = new_id()
    tasks = [
        ann.send("one", messageId=turn),
        ann.send("two", messageId=turn),
        bo.send("one", messageId=turn),
        ann.but(tenant="acme").send("one", messageId=turn),
    ]

    assert len({task["id"] for task in tasks}) == runs.starts(turn) == 4
    assert ann.send("one", messageId=turn) == tasks[0]


def test_anonymous_resends_are_matched_only_by_uuid(client):
    def send_twice(turn):
        return {client.send("hello", messageId=turn)["id"] for _ in range(2)}

    assert len(send_twice(new_id())) == 1
    assert len(send_twice("message-1")) == 2
