"""Ties a question to the tasks that wait for its answer.

The links travel in the question's metadata, so they are stored with the task: the answer finds
its way after a restart, and on another replica.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from hashlib import sha256
from typing import Self

from pydantic import TypeAdapter

from a2a_bindings import Match, Message, Task

LINKS = "orchestrator.links"


@dataclass(frozen=True, slots=True)
class Link:
    """A task of another agent."""

    agent: str
    """A digest of the agent's address, which callers have no need to see."""
    skill: str
    task: str
    context: str | None

    @classmethod
    def to(cls, match: Match, task: Task) -> Self:
        return cls(digest(match.source), match.skill.id, task.id, task.context_id)

    def leads_to(self, match: Match) -> bool:
        return self.agent == digest(match.source)


_LINKS = TypeAdapter(list[Link])


def linked(question: Message, links: Sequence[Link]) -> Message:
    """The question, with the links that `links_of` gives back on the next turn."""
    metadata = {**(question.metadata or {}), LINKS: [asdict(link) for link in links]}
    return question.model_copy(update={"metadata": metadata})


def links_of(task: Task) -> list[Link]:
    """The links of the question that a task waits on. Only this agent writes its status."""
    metadata = task.status.message and task.status.message.metadata
    return _LINKS.validate_python((metadata or {}).get(LINKS, []))


def digest(*values: str | None) -> str:
    """An id that stands for the values and does not show them."""
    return sha256(json.dumps(values).encode()).hexdigest()[:32]
