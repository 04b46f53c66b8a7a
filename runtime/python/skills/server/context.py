"""What the handler of a typed skill is given."""

from collections.abc import Coroutine, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Never, cast

from typing_extensions import TypeVar

from ...engine import Context, Outcome, Parts
from ...server import Caller
from ...tables.engine import CONVERSATION_MESSAGES
from ...types import Artifact, Message, Part
from ..files import check_files, files_in
from ..skill import Skill
from .questions import ask_outcome
from .selection import read_metadata
from .text import text_of

T = TypeVar("T")
Chunk = TypeVar("Chunk", default=Never)
Name = TypeVar("Name", bound=str, default=Never)
Answers = TypeVar("Answers", default=Mapping[Never, Never])
InputMetadata = TypeVar("InputMetadata", default=None)
OutputMetadata = TypeVar("OutputMetadata", default=Never)


@dataclass(slots=True, eq=False, repr=False)
class SkillContext(Generic[Chunk, Name, Answers, InputMetadata, OutputMetadata]):
    """A skill's view of its task, with the chunks and questions that its contract allows.

    A test makes one from a `ReadyContext`:

    >>> context = SkillContext(skills.REPORT, ReadyContext(), answers={"currency": "EUR"})
    """

    _skill: Skill[Any, Any, Chunk]
    untyped: Context
    """What a plain handler would get: the whole request, the call and the task's history."""
    answers: Answers
    """The latest valid answer to each question that this task has asked."""
    _as_text: bool = False
    output_metadata: OutputMetadata | None = None
    """Set this in the turn that returns the output, to send it along."""

    @property
    def task_id(self) -> str:
        """The task's id."""
        return self.untyped.task_id

    @property
    def context_id(self) -> str:
        """The id of the conversation, scoped to its owner."""
        return self.untyped.context_id

    @property
    def caller(self) -> Caller | None:
        """Who sent the message. None when the agent takes anonymous calls."""
        return self.untyped.caller

    @property
    def message(self) -> Message:
        """The caller's latest message, with any parts beside the typed one."""
        return self.untyped.request.message

    @property
    def files(self) -> list[Part]:
        """The files that the caller has sent to this task."""
        return files_in([*self.untyped.history[::2], self.message])

    @property
    def input_metadata(self) -> InputMetadata:
        """The metadata of the task's first message."""
        first = self.untyped.history[0] if self.untyped.history else self.message
        return cast(InputMetadata, read_metadata(self._skill, first))

    @property
    def canceled(self) -> bool:
        """Whether the turn is over, for work on a thread, which `CancelledError` cannot reach."""
        return self.untyped.canceled

    @property
    def state(self) -> Any:
        """The JSON that was last kept with this task, or None."""
        return self.untyped.state

    def set_state(self, state: object) -> None:
        """Keeps JSON with the task, for its later turns and its workers. No caller sees it."""
        self.untyped.set_state(state)

    async def conversation(self, limit: int = CONVERSATION_MESSAGES) -> list[Message]:
        """The earlier messages and results of this caller's conversation, the newest first."""
        return await self.untyped.conversation(limit)

    def from_thread(self, step: Coroutine[Any, Any, T]) -> T:
        """Awaits for a plain `def` handler: `context.from_thread(context.chunk(value))`."""
        return self.untyped.from_thread(step)

    async def progress(self, message: Parts | Message) -> None:
        """Tells subscribers how the work is going."""
        await self.untyped.progress(message)

    async def chunk(self, value: Chunk) -> None:
        """Sends a chunk ahead of the result. Raises `PayloadError` if it breaks the contract."""
        await self.untyped.chunk(chunk_parts(self._skill, value, self._as_text))

    async def attach_file(self, file: Part) -> None:
        """Sends a file with the result. Raises if the contract's `outputFiles` rule it out."""
        check_files([file], self._skill.output_files)
        await self.attach(file, name=file.filename)

    async def attach(self, content: Parts | Artifact, *, name: str | None = None) -> None:
        """Adds an artifact that the contract does not describe."""
        await self.untyped.attach(content, name=name)

    def ask(self, question: Name, prompt: str) -> Outcome:
        """Return this to ask the caller. The handler is then called again, with the answer."""
        return ask_outcome(self._skill, question, prompt, self.untyped.history, self._as_text)


def chunk_parts(skill: Skill[Any, Any, Any], value: object, as_text: bool) -> Parts:
    """A chunk as it is sent."""
    if skill.chunk is None:
        raise TypeError(f"The contract of {skill.id} has no stream.")
    part = skill.chunk.part(value)
    return [part, text_of(part.data, "\n")] if as_text else part
