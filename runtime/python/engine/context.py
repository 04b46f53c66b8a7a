"""What a handler is given, and how one is chosen."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from ..server import CallContext, Caller
from ..tables import engine as table
from ..types import Artifact, Message, SendMessageRequest, Task, TaskArtifactUpdateEvent
from .identity import scoped_context_id
from .outcome import Parts, Result
from .store.base import Head
from .writer import Writer

T = TypeVar("T")

Recall: TypeAlias = Callable[[Head, CallContext, int], Awaitable[list[Message]]]


@dataclass(slots=True, eq=False, repr=False)
class Context:
    """A handler's view of its task, and its way to report while it works."""

    _writer: Writer
    request: SendMessageRequest
    """The whole request, with its metadata and the output modes that the caller accepts."""
    call: CallContext
    """The call that brought the message: its tenant, headers and extensions."""
    task: Task | None
    """The task as it stood before this message. None on its first turn."""
    _state: object
    _recall: Recall
    _loop: asyncio.AbstractEventLoop | None = None

    @property
    def task_id(self) -> str:
        """The task's id."""
        return self._writer.head.id

    @property
    def context_id(self) -> str:
        """The id of the conversation, scoped to its owner. The message has the caller's own."""
        head, is_shared = self._writer.head, not (self.call.caller or self.call.tenant)
        return scoped_context_id(head.owner, head.context_id, is_shared=is_shared)

    @property
    def caller(self) -> Caller | None:
        """Who sent the message. None when the agent takes anonymous calls."""
        return self.call.caller

    @property
    def history(self) -> Sequence[Message]:
        """The task's earlier messages: the caller's, and the agent's questions."""
        return self.task.history if self.task else ()

    @property
    def canceled(self) -> bool:
        """Whether the turn is over, for work on a thread, which `CancelledError` cannot reach."""
        return self._writer.is_over

    @property
    def state(self) -> Any:
        """The JSON that was last kept with this task, or None."""
        return self._state

    def set_state(self, state: object) -> None:
        """Keeps JSON with the task, for its later turns and its workers. No caller sees it."""
        self._writer.output.set_state(state)
        self._state = state

    async def conversation(self, limit: int = table.CONVERSATION_MESSAGES) -> list[Message]:
        """The earlier messages and results of this caller's conversation, the newest first."""
        own = [*reversed(self.history)][: max(limit, 0)]
        if len(own) >= limit:
            return own
        return own + await self._recall(self._writer.head, self.call, limit - len(own))

    def from_thread(self, step: Coroutine[Any, Any, T]) -> T:
        """Awaits for a plain `def` handler: `context.from_thread(context.progress("Busy"))`."""
        if self._loop is None:
            return asyncio.run(step)
        return asyncio.run_coroutine_threadsafe(step, self._loop).result()

    async def progress(self, message: Parts | Message) -> None:
        """Tells subscribers how the work is going."""
        (await self._writer.ready()).progress(message)

    async def chunk(
        self, content: Parts | Artifact, *, name: str | None = None, last: bool = False
    ) -> None:
        """Appends to the artifact called `name`, or to the one with the given artifact's id.

        Returning from the handler ends every artifact, so `last` is only needed to end one early.
        """
        (await self._writer.ready()).artifacts.chunk(content, name, last)

    async def attach(self, content: Parts | Artifact, *, name: str | None = None) -> None:
        """Adds a whole artifact, replacing any with the same `name` or id."""
        (await self._writer.ready()).artifacts.attach(content, name)

    async def forward(self, update: TaskArtifactUpdateEvent) -> None:
        """Passes on another agent's artifact update as this task's, with its flags as they are."""
        (await self._writer.ready()).artifacts.forward(update)


Handler: TypeAlias = Callable[[Message, Context], Awaitable[Result] | Result]
"""Handles one message: one turn of a task. A plain `def` runs on a thread."""


@dataclass(frozen=True, slots=True)
class Admission:
    """What runs for a message."""

    handler: Handler
    skills: Sequence[str] | None = None
    """The skills whose security requirements the caller must meet. None means all of them."""
    timeout_seconds: float | None = None
    """How long the turn may take, instead of the limit `task_timeout_seconds`. 0 is no limit."""


Admit: TypeAlias = Callable[[Message, Task | None, CallContext], Awaitable[Admission]]
"""Sees a message, and the task it continues, before anything is stored. May raise an `A2AError`."""
