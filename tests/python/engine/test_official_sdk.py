"""Executors of the official SDK on our engine."""

import asyncio
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
from a2a import types as sdk
from a2a.helpers import new_task_from_user_message, new_text_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.tasks import TaskUpdater

from a2a_bindings import (
    AgentCard,
    ApiKeyVerifier,
    CancelTaskRequest,
    Client,
    Message,
    TaskState,
)
from a2a_bindings.engine.agent import default_card
from a2a_bindings.official_sdk import ExecutorAgent


class Executor(AgentExecutor):
    def __init__(self):
        self.requests, self.canceled = [], asyncio.Queue()

    async def execute(self, context, event_queue):
        self.requests.append(context)
        text = context.get_user_input()
        if text == "reply":
            return await event_queue.enqueue_event(new_text_message("Hello"))
        if not context.current_task:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        await task.start_work(new_text_message("Working"))
        if text == "ask":
            return await task.requires_input(new_text_message("Which?"))
        if text == "wait":
            await asyncio.Event().wait()
        if text == "no artifact":
            await task.start_work(new_text_message("The answer"))
            return await task.complete()
        if text == "raise":
            raise ValueError("secret")
        if text in ("reject", "failed", "cancel", "requires_auth"):
            return await getattr(task, text)(new_text_message("Why"))
        if text != "forget":
            earlier = context.current_task.history[0].parts[0].text if context.current_task else ""
            await task.add_artifact([sdk.Part(text=f"{earlier}>")], "answer")
            await task.add_artifact([sdk.Part(text=text)], "answer", append=True, last_chunk=True)
            await task.complete()
        return None

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()
        self.canceled.put_nowait(context.current_task.id)


@asynccontextmanager
async def hosted(executor=None, **options):
    card = sdk.AgentCard(name="hosted", capabilities=sdk.AgentCapabilities(streaming=True))
    async with Client.connect(ExecutorAgent(card, executor or Executor(), **options)) as client:
        yield client


async def test_a_message_is_a_reply():
    async with hosted() as client:
        reply = await client.send("reply")

    assert isinstance(reply, Message)
    assert reply.text == "Hello"


async def test_an_answer_that_came_only_as_a_working_status_is_kept():
    async with hosted() as client:
        task, other = await client.send("no artifact"), await client.send("red")

    assert (task.status.state, task.text) == (TaskState.COMPLETED, "The answer")
    assert other.status.message is None


async def test_a_question_is_answered_after_a_restart(tmp_path):
    database_url = f"sqlite:{tmp_path}/tasks.db"
    async with hosted(database_url=database_url) as client:
        asked = await client.send("ask")
    async with hosted(database_url=database_url) as client:
        done = await client.send("red", task_id=asked.id)

    assert (asked.status.state, asked.status.message.text) == (TaskState.INPUT_REQUIRED, "Which?")
    assert (done.status.state, done.text) == (TaskState.COMPLETED, "ask>red")


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("reject", TaskState.REJECTED),
        ("failed", TaskState.FAILED),
        ("cancel", TaskState.CANCELED),
        ("requires_auth", TaskState.AUTH_REQUIRED),
    ],
)
async def test_the_last_status_ends_the_turn(text, state):
    async with hosted() as client:
        task = await client.send(text)

    assert (task.status.state, task.status.message.text) == (state, "Why")


@pytest.mark.parametrize("text", ["raise", "forget"])
async def test_a_faulty_executor_fails_its_task(text):
    async with hosted() as client:
        task = await client.send(text)

    assert task.status.state is TaskState.FAILED
    assert b"secret" not in task.to_json()


async def test_a_cancel_reaches_the_executor():
    executor = Executor()
    async with hosted(executor) as client, asyncio.timeout(60):
        run = client.run("wait")
        async for _ in run:
            if run.task.status.message and run.task.status.message.text == "Working":
                await client.cancel_task(CancelTaskRequest(id=run.task_id))

        assert run.task.status.state is TaskState.CANCELED
        assert await executor.canceled.get() == run.task_id


async def test_two_callers_with_one_context_id_get_two_sessions():
    security = {
        "securitySchemes": {"key": {"apiKeySecurityScheme": {"location": "header", "name": "key"}}},
        "securityRequirements": [{"schemes": {"key": {}}}],
    }
    card, executor = (
        AgentCard.model_validate(default_card("hosted").to_wire() | security),
        Executor(),
    )
    agent = ExecutorAgent(card, executor, verifiers={"key": ApiKeyVerifier.parse("ann:a,bo:b")})
    async with Client.connect(agent) as client:
        for key in "ab":
            task = await client.send("ask", context_id="chat", headers={"key": key})
            task = await client.send("red", task_id=task.id, headers={"key": key})
            assert (task.context_id, task.text) == ("chat", "ask>red")

    sessions = {(it.call_context.user.user_name, it.context_id) for it in executor.requests}
    assert sorted(user for user, _ in sessions) == ["key:ann", "key:bo"]
    assert len({context_id for _, context_id in sessions}) == 2


def test_the_sdk_is_not_imported_unless_used():
    program = "import sys, a2a_bindings; assert 'a2a' not in sys.modules"

    subprocess.run([sys.executable, "-c", program], check=True)
