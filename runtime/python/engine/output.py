"""From what a task's author says to the entries of its log."""

from collections.abc import Iterable
from dataclasses import InitVar, dataclass

from pydantic_core import to_json

from ..core.wire import require_finite
from ..tables import engine as table
from ..types import Artifact, Message, TaskState
from .adoption import adopted
from .artifacts import Artifacts
from .log import ending, entry_of
from .outcome import Outcome, Parts, Result, agent_message
from .queue import Queue
from .store.base import Change, Head


@dataclass(eq=False)
class Output:
    """Queues one task's progress, artifacts, state and outcome."""

    _head: Head
    existing: InitVar[Iterable[Artifact]]
    _max_bytes: int
    _skill: str | None = None
    _deadline: int | None = None
    _state: bytes | None = None

    def __post_init__(self, existing: Iterable[Artifact]) -> None:
        self.queue = Queue()
        self.artifacts = Artifacts(self.queue, existing)

    def progress(self, content: Parts | Message) -> None:
        message = agent_message(adopted(content), self._head.id, self._head.context_id)
        self.queue.set_status(TaskState.WORKING, message)

    def set_state(self, state: object) -> None:
        """Notes the state for `queue_state`, which the end of a turn calls."""
        require_finite([state])
        self._state = to_json(state)

    def queue_state(self) -> None:
        if self._state is not None:
            self.queue.append(entry_of("state", self._state))
            self._state = None

    def end(self, result: Result, *, may_reply: bool = False) -> bool:
        """Queues a turn's last entries. False if they are a reply in place of the task."""
        result = adopted(result)
        if not isinstance(result, Outcome):
            if result is not None:
                self.artifacts.attach(result, None)
            self.queue.set_status(TaskState.COMPLETED, None)
            return True
        queue, state, listed = self.queue, result.state, not (result.is_reply and may_reply)
        if result.result is not None:
            self.artifacts.attach(result.result, None)
        if not state.is_terminal:
            self.queue_state()
        message = None
        if result.message is not None:
            task_id = self._head.id if listed else None
            message = agent_message(result.message, task_id, self._head.context_id)
            if state.is_interrupted:
                queue.append(entry_of("message", message.to_json()))
        if state in (TaskState.WORKING, TaskState.AUTH_REQUIRED):
            queue.append(entry_of("deferral", to_json(result.note or {"skillId": self._skill})))
            queue.is_deferred, queue.deferred_until = True, self._deadline
        if message or state is not TaskState.WORKING:
            queue.set_status(state, message, listed)
        return listed

    def change(self, base: Head) -> tuple[Change, bool]:
        """The change that follows a head, and whether it fits. If not, it fails the task."""
        if base.version + self.queue.size <= self._max_bytes:
            return self.queue.change(base), True
        return ending(base, TaskState.FAILED, table.too_large(self._max_bytes), base.version), False
