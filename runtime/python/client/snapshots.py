"""Joins a snapshot of a task to the events before and after it."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing

from ..tables.client import SNAPSHOT_OVERLAP
from ..types import StreamResponse, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent


async def aligned(
    subscription: AsyncGenerator[StreamResponse, None],
) -> AsyncGenerator[StreamResponse, None]:
    """A subscription's events, for as long as they surely follow on from its snapshot.

    Some agents open with no snapshot, or send a chunk that it already holds. A chunk that only
    looks the same ends the subscription too, and the next snapshot tells which it was.
    """
    async with aclosing(subscription):
        first = await anext(subscription)
        if first.task is None:
            return
        latest = {it.artifact_id: it.parts[-SNAPSHOT_OVERLAP:] for it in first.task.artifacts}
        yield first
        async for event in subscription:
            if latest and event.artifact_update:
                chunk = event.artifact_update.artifact
                if any(part in latest.get(chunk.artifact_id, ()) for part in chunk.parts[-1:]):
                    return
                latest.clear()
            yield event


def difference(known: Task, current: Task) -> Iterator[StreamResponse]:
    """The updates that lead from `known` to `current`, one part to an event."""
    # An event must name a context, and a task that has none is its own.
    context_id = current.context_id or current.id
    seen = {artifact.artifact_id: artifact.parts for artifact in known.artifacts}
    for artifact in current.artifacts:
        parts = seen.get(artifact.artifact_id, [])
        start = len(parts) if artifact.parts[: len(parts)] == parts else 0
        for index in range(start, len(artifact.parts)):
            update = TaskArtifactUpdateEvent(
                task_id=current.id,
                context_id=context_id,
                artifact=artifact.model_copy(update={"parts": [artifact.parts[index]]}),
                append=index > 0,
                last_chunk=index == len(artifact.parts) - 1 and current.status.state.is_terminal,
            )
            yield StreamResponse(artifact_update=update)
    if current.status != known.status:
        change = TaskStatusUpdateEvent(
            task_id=current.id, context_id=context_id, status=current.status
        )
        yield StreamResponse(status_update=change)
