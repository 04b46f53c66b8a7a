"""Typed calls for code without an event loop."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Any, Generic, Self, TypeVar, Unpack

from ...client import BlockingClient, ClientOptions
from ...client.closing import Closing
from ...client.http.in_process import App
from ...client.waiting import iterate, wait
from ...types import Message, Part, Task
from ..skill import Chunk, Input, Output, Skill
from .call import FollowOptions, Metadata, SkillCall, SkillOptions, awaited, opening_message

T = TypeVar("T")


class BlockingSkillCall(Closing, Generic[Output, Chunk, Metadata]):
    """A call that has been sent. Take its `result()`, or iterate it for the chunks first."""

    def __init__(self, call: SkillCall[Output, Chunk, Metadata]) -> None:
        self._call = call

    @property
    def task_id(self) -> str | None:
        """The id to follow the task by. None if the agent replied without a task."""
        return self._call.task_id

    @property
    def task(self) -> Task | None:
        """The task with every event so far applied."""
        return self._call.task

    @property
    def files(self) -> list[Part]:
        """The files that the task has given so far."""
        return self._call.files

    @property
    def metadata(self) -> Metadata | None:
        """The result's metadata, once the result has come, if the agent gave any."""
        return self._call.metadata

    def result(self) -> Output:
        """Waits for the task to complete, and returns its output. Raises a `TaskError` if not."""
        return wait(self._call)

    def cancel(self) -> None:
        """Asks the agent to cancel the task."""
        wait(self._call.cancel())

    def close(self) -> None:
        """Releases the connection. The task goes on, and using the call again rejoins it."""
        wait(self._call.aclose(), bounded=False)

    def __iter__(self) -> Iterator[Chunk]:
        return iterate(self._call)


class BlockingSkillClient(Closing):
    """A blocking client with one method for each typed skill of an agent."""

    def __init__(self, client: BlockingClient) -> None:
        self.client = client
        """The client underneath, for plain messages and the protocol's operations."""

    @classmethod
    def connect(cls, agent: str | App, **options: Unpack[ClientOptions]) -> Self:
        """Discovers an agent from its URL, or starts an ASGI app and calls it in this process."""
        return cls(BlockingClient.connect(agent, **options))

    def close(self) -> None:
        """Closes the client underneath."""
        self.client.close()

    def _call(
        self,
        skill: Skill[Input, Output, Chunk],
        request: Input,
        options: SkillOptions,
        answers: Mapping[str, object] | None = None,
        metadata: object = None,
    ) -> BlockingSkillCall[Output, Chunk, Any]:
        message = opening_message(skill, request, options, metadata)
        return self._follow(skill, message, options, answers)

    def _follow(
        self,
        skill: Skill[Any, Output, Chunk],
        start: Message | str,
        options: FollowOptions,
        answers: Mapping[str, object] | None = None,
    ) -> BlockingSkillCall[Output, Chunk, Any]:
        answerers = {
            name: _on_a_thread(answer) if callable(answer) else answer
            for name, answer in (answers or {}).items()
        }
        if on_progress := options.get("on_progress"):
            options["on_progress"] = _on_a_thread(on_progress)
        call = SkillCall(self.client.client, skill, start, answerers, options)
        wait(call.start())
        return BlockingSkillCall(call)


def _on_a_thread(callback: Callable[[T], object]) -> Callable[[T], Awaitable[object]]:
    """Lets a callback block, as `input` does, without stopping the loop that all clients share."""

    async def call(argument: T) -> object:
        return await awaited(await asyncio.to_thread(callback, argument))

    return call
