"""What subscribers see."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from support import wait_until
from support.raw import RawClient, Refusal, http, message, new_id
from support.tasks import chunks, counted, output, refused, state, streamed_output, text_of


def test_a_stream_is_a_task_then_chunks_then_the_end(client):
    events = client.events("chunks 3")
    task = events[0]["task"]
    updates = chunks(events)

    assert streamed_output(events) == counted(3)
    others = [True] * (len(updates) - 1)
    assert [each.get("append", False) for each in updates] == [False, *others]
    assert [not each.get("lastChunk") for each in updates] == [*others, False]
    assert len({each["artifact"]["artifactId"] for each in updates}) == 1
    assert state(events[-1]) == "COMPLETED"
    for event in events[1:]:
        [update] = event.values()
        assert (update["taskId"], update["contextId"]) == (task["id"], task["contextId"])


def test_a_chunk_arrives_while_the_handler_still_works(client):
    with client.watch("chunks 2 600000") as events:
        task = next(events)["task"]
        first = next(event for event in events if "artifactUpdate" in event)

    assert streamed_output([first]) == output(client.get(task)) == counted(1)
    client.cancel(task)


def test_many_streams_at_once_each_get_every_chunk(client):
    with ThreadPoolExecutor(24) as threads:
        streams = list(threads.map(client.events, ["chunks 20 1"] * 24))

    assert {(streamed_output(it), state(it[-1])) for it in streams} == {(counted(20), "COMPLETED")}


def test_progress_arrives_in_order(client):
    statuses = [event["statusUpdate"]["status"] for event in client.events("progress 3")[1:]]

    assert [text_of(each["message"]) for each in statuses if "message" in each] == ["0", "1", "2"]
    assert {each["state"] for each in statuses[:-1]} == {"TASK_STATE_WORKING"}


def test_a_reply_is_a_stream_of_one_message(client):
    assert [list(event) for event in client.events("reply")] == [["message"]]


def test_a_stream_closes_at_every_interruption_and_end(client):
    endings = {"ask": "INPUT_REQUIRED", "auth": "AUTH_REQUIRED", "fail": "FAILED"}

    assert {script: state(client.events(script)[-1]) for script in endings} == endings


def test_a_later_turn_can_stream(client):
    task = client.send("ask")
    events = client.events("chunks 2", taskId=task["id"])

    assert events[0]["task"]["id"] == task["id"]
    # Clients stop reading at an interrupted state.
    assert state(events[0]) != "INPUT_REQUIRED"
    assert (streamed_output(events), state(events[-1])) == (counted(2), "COMPLETED")


def test_a_subscriber_of_a_waiting_task_hears_its_next_turn(client):
    task = client.send("ask")
    with client.subscribe(task) as stream:
        snapshot = next(stream)
        client.send("chunks 2", taskId=task["id"])
        events = [snapshot, *stream]

    assert snapshot == {"task": task}
    assert (streamed_output(events), state(events[-1])) == (counted(2), "COMPLETED")


def test_a_burst_is_lossless(client):
    events = client.events("chunks 2000")

    assert streamed_output(events) == output(client.get(events[0]["task"])) == counted(2000)


def test_subscribers_get_a_snapshot_and_every_later_event(client):
    task = client.start("chunks 60000 1")

    def join(stack):
        events = stack.enter_context(client.subscribe(task))
        return [next(events), next(events)], events

    with ExitStack() as stack:
        streams = [join(stack) for _ in range(6)]
        # One that leaves disturbs none of the others.
        with ExitStack() as leaver:
            join(leaver)
        streams.append(join(stack))
        canceled = client.cancel(task)
        seen = [[*first, *rest] for first, rest in streams]

    assert output(canceled) == counted(len(output(canceled).split()))
    for events in seen:
        assert events[0]["task"]["id"] == task["id"]
        assert (streamed_output(events), state(events[-1])) == (output(canceled), "CANCELED")


def test_subscribing_races_with_the_end_of_a_task(client):
    def race(pause):
        task = client.start(f"chunks 3 {pause}")
        try:
            with client.subscribe(task) as stream:
                events = list(stream)
        except Refusal as refusal:
            assert refusal.reason == "UNSUPPORTED_OPERATION"
        else:
            assert (streamed_output(events), state(events[-1])) == (counted(3), "COMPLETED")

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(race, [0, 1, 2, 3] * 4))


def test_a_stalled_subscriber_is_cut_off_and_holds_up_nobody(client_with, store):
    client = client_with(
        store, limits={"max_subscriber_backlog_bytes": 500_000, "stall_seconds": 1}
    )
    finished = {"contextId": new_id(), "status": "TASK_STATE_COMPLETED"}

    # More than the sockets' buffers hold.
    with client.watch("flood 60 200000 1", contextId=finished["contextId"]) as stalled:
        wait_until(lambda: client.call("ListTasks", **finished)["tasks"])
        client.send("sleep 2500")
        with refused("UNAVAILABLE"):
            list(stalled)


def test_an_idle_stream_sends_keep_alives(client_with):
    client = client_with(limits={"keep_alive_seconds": 1})
    request = client.request("SendStreamingMessage", message=message("sleep 30000"))

    response = http.send(request, stream=True)
    assert any(line.startswith(":") for line in response.iter_lines())
    response.close()


def test_subscribe_is_also_served_as_post(shared_agent, language):
    client = RawClient(shared_agent(language).url, "HTTP+JSON")
    task = client.start("sleep 600000")

    with http.stream("POST", f"{client.url}/tasks/{task['id']}:subscribe") as response:
        client.cancel(task)
        assert "TASK_STATE_CANCELED" in response.read().decode()
