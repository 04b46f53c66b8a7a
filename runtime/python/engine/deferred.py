"""Carrying on a task that no handler runs."""

import asyncio
from collections.abc import Callable
from typing import Any

from ..tables import engine as table
from ..types import Artifact, Message, Task, TaskState
from .commit import Committer
from .identity import deadline_after, is_storable, now
from .log import entry_of, last_value, task_json
from .outcome import Outcome, Parts, Result, agent_message
from .output import Output
from .store.base import Change, Entry, Head


class DeferredTask:
    """A task whose handler returned `Outcome.defer()`, or that requires authorization.

    Each write is committed when it returns. It returns False, and changes nothing, once the task
    has finished, was canceled, ran out of time or waits for its caller's input. A handle is good
    for one turn: after the caller's next message, take the task again.
    """

    def __init__(self, committer: Committer, head: Head, log: list[Entry]) -> None:
        self.task = Task.from_json(task_json(head, log))
        """The task as it stood when it was taken."""
        self.state: Any = last_value(log, "state")
        """The task's private JSON, or None."""
        self.note: dict[str, Any] = last_value(log, "deferral") or {}
        """What the deferring turn left, such as the `skillId` that it was admitted to."""
        self._committer = committer
        self._max_bytes = committer.limits.max_task_bytes
        self._output = Output(head, self.task.artifacts, self._max_bytes, self.note.get("skillId"))
        self._version = head.version
        self._writing = asyncio.Lock()

    async def canceled(self) -> bool:
        """Whether the work should stop, because the task takes no more of it."""
        async with self._writing:
            return await self._open_head() is None

    async def progress(self, message: Parts | Message) -> bool:
        """Tells subscribers how the work is going."""
        return await self._write(lambda output: output.progress(message))

    async def chunk(
        self, content: Parts | Artifact, *, name: str | None = None, last: bool = False
    ) -> bool:
        """Appends to the artifact called `name`, or to the one with the given artifact's id."""
        return await self._write(lambda output: output.artifacts.chunk(content, name, last))

    async def attach(self, content: Parts | Artifact, *, name: str | None = None) -> bool:
        """Adds a whole artifact, replacing any with the same `name` or id."""
        return await self._write(lambda output: output.artifacts.attach(content, name))

    async def set_state(self, state: object) -> bool:
        """Replaces the task's private JSON."""
        self._output.set_state(state)
        self.state = state
        return await self._write(Output.queue_state)

    async def finish(self, result: Result = None) -> bool:
        """Takes what a handler would return: a result, or an `Outcome` that asks or fails."""

        def end(output: Output) -> None:
            output.artifacts.close_all()
            output.end(result)

        return await self._write(end)

    async def _write(self, write: Callable[[Output], object]) -> bool:
        async with self._writing:
            is_stored, roll_back = False, self._output.artifacts.checkpoint()
            try:
                write(self._output)
                is_stored = await self._commit()
            finally:
                self._output.queue.clear()
                if not is_stored:
                    roll_back()
            return is_stored

    async def _commit(self) -> bool:
        while head := await self._open_head():
            if head.state is TaskState.AUTH_REQUIRED:
                await self._resume(head)
                continue
            change, fits = self._output.change(head)
            if not change.entries or await self._store(change):
                return fits
        return False

    async def _resume(self, head: Head) -> None:
        deadline = deadline_after(self._committer.limits.task_timeout_seconds)
        output = Output(head, (), self._max_bytes, self.note.get("skillId"), deadline)
        # Typed skills tell a question from its reply by their places in the history.
        stand_in = agent_message(table.AUTHORIZED_ELSEWHERE, head.id, head.context_id)
        output.queue.append(entry_of("message", stand_in.to_json()))
        output.queue.set_status(TaskState.WORKING, None)
        output.end(Outcome.defer())
        await self._store(output.change(head)[0])
        self._committer.on_outside_change(head.id)

    async def _store(self, change: Change) -> bool:
        if is_stored := await self._committer.commit(change):
            self._version = change.head.version
        return is_stored

    async def _open_head(self) -> Head | None:
        head = await _handed_over(self._committer, self.task.id)
        if head is None or head.state not in (TaskState.WORKING, TaskState.AUTH_REQUIRED):
            return None
        # A message that this handle did not write began another turn, whose work is not ours.
        if head.version > self._version and await self._committer.store.read(
            head.id, self._version, head.version, "message"
        ):
            return None
        return None if head.deadline and head.deadline <= now() else head


async def take(committer: Committer, task_id: str) -> DeferredTask:
    """The handle of a task, once its handler has returned."""
    head = await _handed_over(committer, task_id) if is_storable(task_id) else None
    if head is None:
        raise committer.store.not_found()
    log = await committer.store.read(head.id, 0, head.version)
    return DeferredTask(committer, head, log)


async def _handed_over(committer: Committer, task_id: str) -> Head | None:
    """A quick worker may be here before the handler that gave it the job has returned."""
    while (head := await committer.store.head(task_id)) and head.replica:  # noqa: ASYNC110
        await asyncio.sleep(table.HANDOVER_MILLISECONDS / 1000)
    return head
