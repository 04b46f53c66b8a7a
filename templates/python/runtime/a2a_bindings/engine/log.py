"""Between the protocol's objects and a task's log."""

from collections.abc import Iterable
from datetime import UTC, datetime

from ..types import (
    Artifact,
    Message,
    StreamResponse,
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
    TaskStatus,
    TaskStatusUpdateEvent,
)
from .identity import now
from .store.base import Entry, Head, Kind


def entry_of(kind: Kind, value: Message | Artifact) -> Entry:
    """Serializes a value, after which nothing that the handler does to it matters."""
    body = value.to_json()
    return Entry(kind, body, len(body))


def new_status(state: TaskState, message: Message | None = None) -> tuple[Entry, int]:
    """A status as of now, and its time in microseconds. Its timestamp shows milliseconds."""
    at = now()
    timestamp = datetime.fromtimestamp(at // 1000 / 1000, UTC)
    body = TaskStatus(state=state, message=message, timestamp=timestamp).to_json()
    return Entry("status", body, len(body)), at


def event_of(head: Head, entry: Entry) -> StreamResponse | None:
    """What subscribers and webhooks are told of an entry. Messages only go into the history."""
    kind = entry.kind
    if kind == "message":
        return None
    if kind == "status":
        status = TaskStatus.from_json(entry.body)
        return StreamResponse(
            status_update=TaskStatusUpdateEvent(
                task_id=head.id, context_id=head.context_id, status=status
            )
        )
    return StreamResponse(
        artifact_update=TaskArtifactUpdateEvent(
            task_id=head.id,
            context_id=head.context_id,
            artifact=Artifact.from_json(entry.body),
            append=kind in ("chunk", "last_chunk"),
            last_chunk=kind in ("artifact", "last_chunk"),
        )
    )


def ends_turn(entry: Entry) -> bool:
    """Whether an entry is a terminal or an interrupted status."""
    if entry.kind != "status":
        return False
    state = TaskStatus.from_json(entry.body).state
    return state.is_terminal or state.is_interrupted


def task_of(head: Head, entries: Iterable[Entry], history_length: int | None = None) -> Task:
    """The task that a log adds up to."""
    messages: list[bytes] = []
    artifacts: dict[str, Artifact] = {}
    for entry in entries:
        if entry.kind == "message":
            messages.append(entry.body)
        elif entry.kind != "status":
            artifact = Artifact.from_json(entry.body)
            if entry.kind in ("chunk", "last_chunk"):
                whole = artifacts[artifact.artifact_id]
                whole.parts.extend(artifact.parts)
                if artifact.metadata:
                    whole.metadata = {**(whole.metadata or {}), **artifact.metadata}
            else:
                artifacts[artifact.artifact_id] = artifact
    if history_length is not None:
        messages = messages[-history_length:] if history_length else []
    return Task(
        id=head.id,
        context_id=head.context_id,
        status=TaskStatus.from_json(head.status),
        artifacts=list(artifacts.values()),
        history=[Message.from_json(body) for body in messages],
    )


def reply_of(head: Head) -> Message | None:
    """The message that a handler gave instead of a task, if it did."""
    return None if head.listed else TaskStatus.from_json(head.status).message
