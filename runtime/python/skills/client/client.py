"""The base of the generated asynchronous clients."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self, Unpack

from ...client import Client, ClientOptions
from ...client.closing import AsyncClosing, Connecting
from ...client.http.in_process import App
from ..skill import AnySkill, Chunk, Input, Output, Skill
from ..structured_input import Question
from .call import FollowOptions, SkillCall, SkillOptions, opening_message
from .tools import Tool, tools_of


class SkillClient(AsyncClosing):
    """A client with one method for each typed skill of an agent."""

    _skills: ClassVar[Sequence[tuple[str, AnySkill]]] = ()

    def __init__(self, client: Client) -> None:
        self.client = client
        """The client underneath, for plain messages and the protocol's operations."""

    @classmethod
    def connect(cls, agent: str | App, **options: Unpack[ClientOptions]) -> Connecting[Self]:
        """Discovers an agent from its URL, or starts an ASGI app and calls it in this process.

        Await the result, or use it with `async with` to close the client at the end.
        """

        async def connected() -> Self:
            return cls(await Client.connect(agent, **options))

        return Connecting(connected())

    def tools(self, answer: Callable[[Question], object] | None = None) -> list[Tool]:
        """The skills as tools for a model. `answer` gives the answer to each question."""
        return tools_of(self.client, dict(self._skills), answer)

    async def close(self) -> None:
        """Closes the client underneath."""
        await self.client.close()

    def _call(
        self,
        skill: Skill[Input, Output, Chunk],
        request: Input,
        options: SkillOptions,
        answers: Mapping[str, object] | None = None,
        metadata: object = None,
    ) -> SkillCall[Output, Chunk, Any]:
        message = opening_message(skill, request, options, metadata)
        return SkillCall(self.client, skill, message, answers, options)

    def _follow(
        self,
        skill: Skill[Any, Output, Chunk],
        task_id: str,
        options: FollowOptions,
        answers: Mapping[str, object] | None = None,
    ) -> SkillCall[Output, Chunk, Any]:
        return SkillCall(self.client, skill, task_id, answers, options)
