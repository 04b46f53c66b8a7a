"""A deferred task of a typed skill."""

from typing import Any, Generic, cast

from typing_extensions import TypeVar

from ...engine import DeferredTask, Outcome, Parts
from ...types import Message, Part
from ..files import check_files, files_in
from ..skill import Chunk, InputMetadata, Name, Output, OutputMetadata, Skill
from .context import chunk_parts
from .questions import ask_outcome
from .route import noted_selection, outcome_of, with_note
from .selection import read_metadata

Input = TypeVar("Input", default=Any)


class DeferredSkill(Generic[Output, Chunk, Input, Name, InputMetadata, OutputMetadata]):
    """A `DeferredTask` that takes only what the skill's contract allows.

    >>> report = DeferredSkill(skills.REPORT, await worker.take(task_id))
    >>> await report.finish(ReportOutput(revenue=120))
    """

    def __init__(
        self,
        skill: Skill[Input, Output, Chunk, Name, InputMetadata, OutputMetadata],
        untyped: DeferredTask,
    ) -> None:
        noted = noted_selection(untyped.task)
        if skill.id != (noted.skill_id if noted else untyped.note.get("skillId")):
            raise ValueError(f"Task {untyped.task.id} is not a deferred task of {skill.id}.")
        self.untyped = untyped
        """The plain handle, with the task, its state and attachments."""
        self.files = files_in(untyped.task.history[::2])
        """The files that the caller has sent to this task."""
        self.output_metadata: OutputMetadata | None = None
        """Set this before `finish`, to send it with the output."""
        self._skill = skill
        labelled = next(filter(skill.input.labels, untyped.task.history[0].parts), None)
        self._as_text = labelled is None
        self._input = labelled or (noted and noted.part) or Part(data=untyped.note.get("input"))

    @property
    def request(self) -> Input:
        """The input that the skill's handler was given."""
        return self._skill.input.read(self._input)

    @property
    def input_metadata(self) -> InputMetadata:
        """The metadata of the task's first message."""
        return cast(InputMetadata, read_metadata(self._skill, self.untyped.task.history[0]))

    async def canceled(self) -> bool:
        """Whether the work should stop, because the task takes no more of it."""
        return await self.untyped.canceled()

    async def progress(self, message: Parts | Message) -> bool:
        """Tells subscribers how the work is going."""
        return await self.untyped.progress(message)

    async def chunk(self, value: Chunk) -> bool:
        """Sends a chunk ahead of the result. Raises `PayloadError` if it breaks the contract."""
        return await self.untyped.chunk(chunk_parts(self._skill, value, self._as_text))

    async def attach_file(self, file: Part) -> bool:
        """Sends a file with the result. Raises if the contract's `outputFiles` rule it out."""
        check_files([file], self._skill.output_files)
        return await self.untyped.attach(file, name=file.filename)

    async def ask(self, question: Name, prompt: str) -> bool:
        """Asks the caller. The skill's handler is then called again, with the answer."""
        history = self.untyped.task.history
        return await self.finish(ask_outcome(self._skill, question, prompt, history, self._as_text))

    async def finish(self, result: Output | Outcome) -> bool:
        """Takes what the handler would return. An output that breaks the contract raises."""
        task, note = self.untyped.task, self.untyped.note
        outcome = outcome_of(self._skill, result, self._as_text, self.output_metadata)
        if "input" in note:
            outcome = with_note(outcome, note, task.id, task.context_id or "")
        return await self.untyped.finish(outcome)
