"""What a handler gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

from ..types import Artifact, Message, Part, Role, TaskState
from .identity import new_id

Parts: TypeAlias = str | Part | Sequence[str | Part]
"""Content. A string stands for a text part."""

_HINTS: dict[type, str] = {
    bytes: "A file goes in Part(raw=...).",
    Message: "To answer with a message and no task, return Outcome.reply(message).",
}


@dataclass(frozen=True, slots=True)
class Outcome:
    """How a turn ends, when returning the result is not enough."""

    state: TaskState
    result: Parts | Artifact | None = None
    message: Parts | Message | None = None
    is_reply: bool = False
    note: object = None
    """What typed skills leave for the worker of a deferred task."""

    @classmethod
    def complete(
        cls, result: Parts | Artifact | None = None, *, message: Parts | Message | None = None
    ) -> Self:
        """Completes the task, with a last artifact and a status message if given."""
        return cls(TaskState.COMPLETED, result, message)

    @classmethod
    def reply(cls, message: Parts | Message) -> Self:
        """Answers with a message and leaves no task.

        If the caller already knows of the task, it completes with this as its status message.
        """
        return cls(TaskState.COMPLETED, message=message, is_reply=True)

    @classmethod
    def ask(cls, question: Parts | Message) -> Self:
        """Requires input. The handler is called again with the caller's answer."""
        return cls(TaskState.INPUT_REQUIRED, message=question)

    @classmethod
    def require_auth(cls, instructions: Parts | Message) -> Self:
        """Requires authorization. The handler is called again with the caller's next message."""
        return cls(TaskState.AUTH_REQUIRED, message=instructions)

    @classmethod
    def defer(cls, message: Parts | Message | None = None) -> Self:
        """Leaves the task working. Any process with the store then takes it by its id."""
        return cls(TaskState.WORKING, message=message)

    @classmethod
    def reject(cls, reason: Parts | Message) -> Self:
        """Declines the task."""
        return cls(TaskState.REJECTED, message=reason)

    @classmethod
    def fail(cls, reason: Parts | Message) -> Self:
        """Fails the task. Unlike an exception's text, the reason is shown to the caller."""
        return cls(TaskState.FAILED, message=reason)


Result: TypeAlias = Parts | Artifact | Outcome | None
"""A handler's return value. Content completes the task, and becomes an artifact."""


def items_of(content: Parts) -> Sequence[str | Part]:
    """Content as a sequence, checked for callers that have no type checker."""
    if isinstance(content, str):
        return (content,)
    items = content if isinstance(content, (list, tuple, Sequence)) else (content,)
    for item in items:
        if not isinstance(item, (Part, str)):
            kind = type(content) if type(content) in _HINTS else type(item)
            hint = _HINTS.get(kind, "Structured data goes in Part(data=...).")
            raise TypeError(f"Expected text, a Part or a list of them, got {kind.__name__}. {hint}")
    return items


def agent_message(content: Parts | Message, task_id: str | None, context_id: str) -> Message:
    """Content as a message from the agent."""
    own = {"message_id": new_id(), "task_id": task_id, "context_id": context_id, "role": Role.AGENT}
    if isinstance(content, Message):
        return content.model_copy(update=own)
    parts = [Part(text=it) if isinstance(it, str) else it for it in items_of(content) or [""]]
    return Message.model_validate({**own, "parts": parts})
