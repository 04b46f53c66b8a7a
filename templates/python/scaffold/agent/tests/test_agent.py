from unittest import IsolatedAsyncioTestCase

from agent.handlers import Handlers, create_agent
from agent.settings import settings
from sample_name import GreetContext, GreetInput, GreetOutput, Language, SampleNameClient
from sample_name.skills import GREET

from a2a_bindings import ReadyContext, Task


class AgentTest(IsolatedAsyncioTestCase):
    async def asyncSetUp(self) -> None:
        agent = create_agent(**settings({"DATABASE_URL": "memory:"}))
        self.agent = await self.enterAsyncContext(SampleNameClient.connect(agent))

    async def test_echoes_text(self) -> None:
        task = await self.agent.client.send("Hello")

        self.assertIsInstance(task, Task)
        self.assertEqual(task.text, "Hello")

    async def test_greets_once_it_knows_the_language(self) -> None:
        call = self.agent.greet(GreetInput(names=["World"]), answers={"language": Language.EN})

        self.assertEqual([chunk async for chunk in call], ["Hello, World!"])
        self.assertEqual((await call).greeted, 1)


class HandlerTest(IsolatedAsyncioTestCase):
    """With no agent in between, a test sees the handler's own exception."""

    async def test_counts_the_names(self) -> None:
        context = GreetContext(GREET, ReadyContext(), {"language": Language.ZH})

        output = await Handlers().greet(GreetInput(names=["Ann", "Bo"]), context)

        self.assertEqual(output, GreetOutput(greeted=2))
