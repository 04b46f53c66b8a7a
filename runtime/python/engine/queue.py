"""Entries on their way to a task's log."""

from ..types import Message, TaskState
from .log import new_status
from .store.base import Change, Entry, Head


class Queue:
    """What has been written and has yet to be committed."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.entries: list[Entry] = []
        self.size = 0
        self.is_deferred = False
        self.deferred_until: int | None = None
        self._status: tuple[TaskState, bytes, int, bool] | None = None

    def append(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.size += entry.size

    def set_status(self, state: TaskState, message: Message | None, listed: bool = True) -> None:
        entry, at = new_status(state, message)
        self.append(entry)
        self._status = (state, entry.body, at, listed)

    def holds(self, entry: Entry) -> bool:
        """Whether an entry is still queued, and so may be changed."""
        return any(queued is entry for queued in reversed(self.entries))

    def change(self, base: Head) -> Change:
        """The change that adds what is queued to a head."""
        state, status, at, listed = self._status or (base.state, base.status, base.updated_at, True)
        version = base.version + self.size
        head = Head(base.id, base.owner, base.context_id, state, status, at, version, None, listed)
        if state is TaskState.WORKING:
            head.replica = None if self.is_deferred else base.replica
            head.deadline = base.deadline or self.deferred_until
        return Change(head, self.entries, base.version)
