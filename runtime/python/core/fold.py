"""Building a task from the events of its stream."""

from ..errors import InvalidAgentResponseError
from ..tables.client import UNKNOWN_ID
from ..types import Artifact, StreamResponse, Task, TaskArtifactUpdateEvent, TaskState, TaskStatus

__all__ = ["TaskFold"]


class TaskFold:
    """Folds stream events into the task that they describe, without changing the events.

    An event costs time in proportion to its own size, however large the task has grown.
    """

    def __init__(self, task: Task | None = None) -> None:
        self.task: Task | None = None
        """The task so far. There is none before the first event, or after only a direct reply."""
        self._positions: dict[str, int] = {}
        self._complete: set[str] = set()
        if task is not None:
            self._replace(task)

    def is_complete(self, artifact_id: str) -> bool:
        """Whether the artifact's last chunk has arrived."""
        return artifact_id in self._complete

    def apply(self, event: StreamResponse) -> None:
        """Applies one event.

        A task replaces everything, and a status update the status. A message joins the history if
        there is a task. An artifact update replaces the artifact with its id, or with `append`
        extends it. An update that comes before any task starts one.

        An event about another task changes nothing and raises `InvalidAgentResponseError`.
        """
        if (chunk := event.artifact_update) is not None:
            self._update_artifact(self._started(chunk.task_id, chunk.context_id), chunk)
        elif (update := event.status_update) is not None:
            self._started(update.task_id, update.context_id).status = update.status
        elif event.task is not None:
            self._expect(event.task.id)
            self._replace(event.task)
        elif event.message is not None and self.task is not None:
            self._expect(event.message.task_id or self.task.id)
            self.task.history.append(event.message)

    def _expect(self, task_id: str, context_id: str | None = None) -> None:
        if (task := self.task) is None or task.id == task_id:
            return
        if task.id != UNKNOWN_ID:
            raise InvalidAgentResponseError(
                f"The stream of task {task.id!r} has an event for task {task_id!r}"
            )
        # The events before this one named no task.
        task.id, task.context_id = task_id, context_id or task.context_id

    def _started(self, task_id: str, context_id: str) -> Task:
        self._expect(task_id, context_id)
        if self.task is None:
            status = TaskStatus(state=TaskState.UNSPECIFIED)
            self.task = Task(id=task_id, context_id=context_id, status=status)
        return self.task

    def _replace(self, task: Task) -> None:
        artifacts = [_own(artifact) for artifact in task.artifacts]
        self.task = task.model_copy(update={"artifacts": artifacts, "history": [*task.history]})
        self._positions = {artifact.artifact_id: at for at, artifact in enumerate(artifacts)}
        self._complete.intersection_update(self._positions)

    def _update_artifact(self, task: Task, update: TaskArtifactUpdateEvent) -> None:
        chunk = update.artifact
        if update.last_chunk:
            self._complete.add(chunk.artifact_id)
        else:
            self._complete.discard(chunk.artifact_id)
        position = self._positions.setdefault(chunk.artifact_id, len(task.artifacts))
        if position == len(task.artifacts):
            task.artifacts.append(_own(chunk))
        elif not update.append:
            task.artifacts[position] = _own(chunk)
        else:
            artifact = task.artifacts[position]
            artifact.parts.extend(chunk.parts)
            if chunk.metadata is not None:
                artifact.metadata = artifact.metadata or {}
                artifact.metadata.update(chunk.metadata)


def _own(artifact: Artifact) -> Artifact:
    """A copy that later chunks can extend."""
    metadata = None if artifact.metadata is None else {**artifact.metadata}
    return artifact.model_copy(update={"parts": [*artifact.parts], "metadata": metadata})
