from unittest import IsolatedAsyncioTestCase

from agent.handlers import create_agent
from agent.settings import settings
from sample_name import GreetInput, Language, SampleNameClient

from a2a_bindings import Task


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
