"""What only a Python handler can do. The rest is in conformance/test_handlers.py."""

import asyncio
import threading
import time

import pytest

from a2a_bindings import (
    Agent,
    Caller,
    CancelTaskRequest,
    Client,
    GetTaskRequest,
    Limits,
    ListTasksRequest,
    Outcome,
    ReadyContext,
    TaskState,
)


def connect(handler=None, card="test", **options):
    agent = Agent(card, handler, anonymous_listing=True, **options)
    return Client.connect(agent)


async def echo(message, context):
    return message.parts


@pytest.mark.parametrize(
    "error", [SystemExit(), BaseExceptionGroup("", [asyncio.CancelledError()])]
)
async def test_an_error_that_is_no_exception_fails_the_task_too(error):
    async def handler(message, context):
        raise error

    async with connect(handler) as client:
        assert (await client.send("go", timeout=30)).status.state is TaskState.FAILED


@pytest.mark.parametrize("result", [{"a": 1}, 7, b"bytes", [["nested"]], "\ud800"], ids=ascii)
async def test_a_result_that_is_not_content_fails_the_task(result, caplog):
    async def handler(message, context):
        return result

    async with connect(handler) as client:
        task = await client.send("go")

    assert (task.status.state, task.artifacts) == (TaskState.FAILED, [])
    assert task.id in caplog.text


async def test_a_handler_that_ignores_a_cancel_changes_nothing():
    started, ended = asyncio.Queue(), asyncio.Event()

    async def handler(message, context):
        started.put_nowait(context)
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            ended.set()
        return "too late"

    async with connect(handler) as client:
        sending = asyncio.create_task(client.send("go"))
        context = await started.get()
        canceled = await client.cancel_task(CancelTaskRequest(id=context.task_id))
        await ended.wait()

        assert context.canceled
        assert (canceled.status.state, canceled.artifacts) == (TaskState.CANCELED, [])
        assert await sending == await client.get_task(GetTaskRequest(id=canceled.id)) == canceled


async def test_a_timeout_reaches_a_handler_that_only_reports_between_blocking_steps():
    steps = []

    async def handler(message, context):
        for step in range(200):
            await context.progress("working")
            time.sleep(0.01)  # noqa: ASYNC251
            steps.append(step)

    async with connect(handler, limits=Limits(task_timeout_seconds=0.02)) as client:
        assert (await client.send("go")).status.state is TaskState.FAILED
    assert len(steps) < 20


async def test_a_plain_def_runs_on_a_thread_and_can_report():
    all_running = threading.Barrier(20, timeout=30)

    def handler(message, context):
        all_running.wait()
        context.from_thread(context.chunk("from a "))
        return "thread"

    async with connect(handler) as client:
        tasks = await asyncio.gather(*(client.send("go") for _ in range(20)))

    assert {task.text for task in tasks} == {"from a \nthread"}


async def test_a_ready_context_shows_a_handlers_task_and_its_exception():
    async def handler(message, context):
        await context.chunk(f"{context.caller.id} {(await context.conversation())[0].text}")
        context.set_state(context.state // int(message.text))
        return Outcome.ask("More?")

    given = {"caller": Caller("ann"), "state": 6, "conversation": [ReadyContext("before").message]}
    context = ReadyContext("2", **given)
    task = await context.task_after(await handler(context.message, context))
    assert (task.status.message.text, task.text, context.state) == ("More?", "ann before", 3)

    context = ReadyContext("0", **given)
    with pytest.raises(ZeroDivisionError):
        await handler(context.message, context)


async def test_a_handle_is_good_for_one_turn():
    agent = Agent("test", lambda message, context: Outcome.defer())
    async with Client.connect(agent) as client:
        task_id = (await anext(aiter(client.run("go")))).task.id
        stale, asking = await agent.take(task_id), await agent.take(task_id)
        assert await asking.progress("Begun") and await stale.finish(Outcome.ask("Go on?"))
        await anext(aiter(client.run("yes", task_id=task_id)))

        assert await stale.canceled()
        assert [await it.finish("stale") for it in (stale, asking)] == [False, False]
        assert await (await agent.take(task_id)).finish("fresh")


def test_an_agent_starts_again_in_another_event_loop(tmp_path):
    agent = Agent("test", echo, database_url=f"sqlite:{tmp_path}/tasks.db", anonymous_listing=True)

    async def send_and_count():
        async with Client.connect(agent) as client:
            await client.send("go")
            return (await client.list_tasks(ListTasksRequest())).total_size

    assert [asyncio.run(send_and_count()) for _ in range(2)] == [1, 2]


@pytest.mark.parametrize(
    "options",
    [
        {"database_url": "sqlite:"},
        {"database_url": "sqlite::memory:"},
        {"database_url": "sqlite://tasks.db"},
        {"retention_seconds": 0},
        {"webhook_allow": ["https://hooks.example"]},
    ],
    ids=str,
)
def test_unusable_settings_are_refused(options):
    with pytest.raises(ValueError, match=r"must be|allow-list"):
        Agent("test", echo, **options)
