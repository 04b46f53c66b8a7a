import asyncio
from contextlib import AsyncExitStack
from unittest import IsolatedAsyncioTestCase

from agent.handlers import create_agent
from agent.settings import settings
from agent.team import Team

from a2a_bindings import (
    Agent,
    CancelTaskRequest,
    Client,
    Context,
    Message,
    Outcome,
    Task,
    TaskState,
    listen,
)


async def weather(message: Message, context: Context) -> Outcome | None:
    if context.task is None:
        return Outcome.ask("Which city?")
    await context.chunk("Sunny in ")
    await context.chunk(message.text)
    return None


async def spare(message: Message, context: Context) -> str:
    return "From the spare"


class OrchestratorTest(IsolatedAsyncioTestCase):
    async def asyncSetUp(self) -> None:
        self.canceled = asyncio.Event()
        self.first_agent = await self.enterAsyncContext(AsyncExitStack())
        first = Agent("weather", weather, database_url="memory:", on_cancel=self.note_cancel)
        second = Agent("spare weather", spare, database_url="memory:")
        urls = [
            await self.first_agent.enter_async_context(listen(first, port=0)),
            await self.enterAsyncContext(listen(second, port=0)),
        ]
        environment = {"AGENTS": ",".join(urls), "DATABASE_URL": "memory:"}
        agent = create_agent(Team.from_environment(environment), **settings(environment))
        self.client = await self.enterAsyncContext(Client.connect(agent))

    async def note_cancel(self, task: Task) -> None:
        self.canceled.set()

    async def send(self, text: str, task_id: str | None = None) -> Task:
        task = await self.client.send(text, task_id=task_id)
        assert isinstance(task, Task)
        return task

    async def test_relays_a_question_and_the_result(self) -> None:
        asked = await self.send("How is the weather?")
        self.assertEqual(asked.status.state, TaskState.INPUT_REQUIRED)

        self.assertEqual((await self.send("Oslo", asked.id)).text, "Sunny in Oslo")

    async def test_lists_the_skills_when_none_matches(self) -> None:
        status = (await self.send("Book a flight")).status

        self.assertEqual(status.state, TaskState.REJECTED)
        self.assertIn("spare weather", status.message.text if status.message else "")

    async def test_passes_a_cancellation_down(self) -> None:
        asked = await self.send("How is the weather?")
        await self.client.cancel_task(CancelTaskRequest(id=asked.id))

        self.assertTrue(await asyncio.wait_for(self.canceled.wait(), timeout=60))

    async def test_falls_back_when_an_agent_is_gone(self) -> None:
        await self.send("How is the weather?")
        await self.first_agent.aclose()

        self.assertEqual((await self.send("How is the weather?")).text, "From the spare")
