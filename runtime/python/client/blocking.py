"""The blocking client: the asynchronous one, run on a background event loop."""

from collections.abc import Generator, Iterator
from typing import Self, Unpack

from ..protocol import Operation, Request, Response
from ..types import AgentCard, AgentInterface, Message, StreamResponse, Task
from .client import Client, Content
from .closing import Closing
from .http.in_process import App
from .options import CallOptions, ClientOptions, SendOptions
from .run import Run
from .stub import BlockingStub
from .waiting import iterate, wait


class BlockingRun(Closing):
    """A `Run` for code without an event loop."""

    def __init__(self, run: Run) -> None:
        self._run = run

    @property
    def task(self) -> Task | None:
        """The task with every event so far applied."""
        return self._run.task

    @property
    def task_id(self) -> str | None:
        """The task's id, once known. `BlockingClient.follow` reattaches with it."""
        return self._run.task_id

    def result(self) -> Task | Message:
        """Wait for the end, and return the task or the agent's direct reply."""
        return wait(self._run.result())

    def close(self) -> None:
        """Stop following, and release the connection."""
        wait(self._run.aclose(), bounded=False)

    def __iter__(self) -> Iterator[StreamResponse]:
        return iterate(self._run)


class BlockingClient(BlockingStub, Closing):
    """A `Client` for code without an event loop. It is safe to share among threads."""

    def __init__(self, card: AgentCard | Client, **options: Unpack[ClientOptions]) -> None:
        self.client = card if isinstance(card, Client) else Client(card, **options)
        """The asynchronous client behind this one."""

    @classmethod
    def connect(cls, agent: str | App, **options: Unpack[ClientOptions]) -> Self:
        """Discover an agent from its URL, or start an ASGI app and call it in this process."""
        return cls(wait(Client.connect(agent, **options)))

    @property
    def card(self) -> AgentCard:
        """The agent's card."""
        return self.client.card

    @property
    def interface(self) -> AgentInterface:
        """The entry of the card that the client uses."""
        return self.client.interface

    def send(self, content: Content, **options: Unpack[SendOptions]) -> Task | Message:
        """Send a message, and wait until its task is terminal or interrupted."""
        return wait(self.client.send(content, **options))

    def run(self, content: Content, **options: Unpack[SendOptions]) -> BlockingRun:
        """Send a message when first iterated, and follow its task event by event."""
        return BlockingRun(self.client.run(content, **options))

    def follow(self, task_id: str, **options: Unpack[CallOptions]) -> BlockingRun:
        """Follow an existing task, starting with a snapshot of it."""
        return BlockingRun(self.client.follow(task_id, **options))

    def close(self) -> None:
        """Close the connections. An app that was started in this process is shut down."""
        wait(self.client.close(), bounded=False)

    def _call(
        self, operation: Operation[Request, Response], request: Request, options: CallOptions
    ) -> Response:
        return wait(self.client._call(operation, request, options))

    def _stream(
        self, operation: Operation[Request, Response], request: Request, options: CallOptions
    ) -> Generator[Response, None, None]:
        return iterate(self.client._stream(operation, request, options))
