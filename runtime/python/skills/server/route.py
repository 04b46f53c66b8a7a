"""One turn of a typed skill: from its input to its handler, and from its output to parts."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...core.schema import PayloadError
from ...engine import Context, Outcome
from ...engine.adoption import adopted_outcome
from ...engine.outcome import agent_message
from ...tables.skills import SKILL_DETAILS_URI
from ...types import Message, Part, Task, TaskState
from ..skill import AnySkill
from .context import SkillContext
from .questions import review
from .selection import Selection
from .text import text_of


@dataclass(frozen=True, slots=True)
class Route:
    """A skill and its handler."""

    skill: AnySkill
    handler: Callable[[Any, Any], Awaitable[object]]

    async def begin(
        self, selection: Selection, request: object, message: Message, context: Context
    ) -> Outcome:
        """Runs the skill's first turn."""
        outcome = await self._run(request, context, {}, not selection.is_labelled)
        if selection.is_labelled:
            return outcome
        note = {
            "taskId": context.task_id,
            "skillId": self.skill.id,
            "inputMode": self.skill.input.media_type,
            "input": selection.part.data if selection.part else None,
        }
        return with_note(outcome, note, context.task_id, context.context_id)

    async def resume(
        self, selection: Selection, part: Part, message: Message, context: Context
    ) -> Outcome:
        """Runs a later turn, unless the latest message fails to answer the question."""
        messages, as_text = [*context.history, message], not selection.is_labelled
        answers, repeat = review(messages, self.skill.asks, as_text)
        if repeat:
            return Outcome.ask(repeat)
        return await self._run(self.skill.input.read(part), context, answers, as_text)

    async def _run(
        self, request: object, context: Context, answers: Mapping[str, object], as_text: bool
    ) -> Outcome:
        typed = SkillContext(self.skill, context, answers, as_text)
        result = await self.handler(request, typed)
        return outcome_of(self.skill, result, as_text, typed.output_metadata)


def outcome_of(skill: AnySkill, result: object, as_text: bool, metadata: object) -> Outcome:
    """How a turn ends, given what its handler returned."""
    if isinstance(output := adopted_outcome(result), Outcome):
        if skill.output and output.state is TaskState.COMPLETED:
            raise TypeError(f"{skill.id} completed without its output. Return the value itself.")
        return output
    if skill.output is None:
        return Outcome.complete()
    try:
        part = skill.output.part(output)
        if skill.output_metadata and metadata is not None:
            part.metadata = skill.output_metadata.payload.dump(metadata)
    except PayloadError as error:
        raise TypeError(f"The output of {skill.id} breaks the contract: {error}") from None
    if not as_text:
        return Outcome.complete(part)
    text = text_of(part.data)
    # Some frameworks show a model only the status message, and others only the artifacts.
    return Outcome.complete([part, text], message=text)


def note_of(task: Task) -> dict[str, Any] | None:
    """What `with_note` left in the task."""
    for asked in task.history[1::2]:
        note: Any = (asked.metadata or {}).get(SKILL_DETAILS_URI)
        match note:
            # An agent that relays another's question must not take that agent's note for its own.
            case {"taskId": task.id, "skillId": str(), "input": _}:
                return dict(note)
    return None


def noted_selection(task: Task) -> Selection | None:
    """The skill and the input that a task's note names."""
    note = note_of(task)
    return Selection(note["skillId"], Part(data=note["input"])) if note else None


def with_note(pause: Outcome, note: object, task_id: str, context_id: str) -> Outcome:
    """Keeps the skill and its input with a task that goes on. Its first message may not tell."""
    if not pause.state.is_interrupted:
        return replace(pause, note=note)
    message: Message = agent_message(pause.message or "", task_id, context_id)
    metadata = {**(message.metadata or {}), SKILL_DETAILS_URI: note}
    return replace(pause, message=message.model_copy(update={"metadata": metadata}))
