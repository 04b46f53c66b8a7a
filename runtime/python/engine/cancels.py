"""Canceling a task, and telling the agent's author of a cancel that no handler sees."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial

from ..core.threads import as_async
from ..errors import UnavailableError
from ..types import Task, TaskState
from .background import Background
from .commit import Committer, retry_while_down
from .log import ending, ends_turn, task_json
from .settings import CancelHook
from .store.base import Change, Entry, Head, is_in_doubt


@dataclass(slots=True)
class Cancels:
    """Each cancel reaches either a running handler or the hook, even if the store fails."""

    committer: Committer
    background: Background
    hook: CancelHook | None
    calls: int = 0
    """The calls of the hook that are under way."""

    async def cancel(self, head: Head, reason: str | None = None, base: int | None = None) -> None:
        """Cancels a task wherever it runs, unless it has finished or has left `base`."""
        change = ending(head, TaskState.CANCELED, reason, base)
        try:
            if await self.committer.end(change):
                self._report(partial(self._before, head, change))
        except UnavailableError as error:
            if is_in_doubt(error):
                self._report(partial(self._before, head, change))
            raise

    def report_lost(self, change: Change) -> None:
        """Takes a handler's question or deferral that lost to another change."""
        self._report(partial(self._lost_to_cancel, change))

    def _report(self, find: Callable[[], Awaitable[bytes | None]]) -> None:
        """Gives the hook the task as it stood before the cancel, if `find` finds one."""

        async def call(hook: CancelHook) -> None:
            try:
                if before := await retry_while_down(find):
                    await as_async(hook)(Task.from_json(before))
            finally:
                self.calls -= 1

        if self.hook:
            self.calls += 1
            self.background.spawn(call(self.hook))

    async def _before(self, head: Head, change: Change) -> bytes | None:
        # A cancel in doubt is settled by making it again.
        if not (await self.committer.end(change) or await self.committer.holds(change)):
            return None
        # The task may have moved on since `head` was read. Its log shows what was canceled.
        canceled = await self.committer.store.head(head.id) or head
        log = (await self.committer.store.read(head.id, 0, canceled.version))[:-1]
        status = next((it.body for it in reversed(log) if it.kind == "status"), head.status)
        return task_json(replace(head, status=status), log) if _had_no_handler(log) else None

    async def _lost_to_cancel(self, change: Change) -> bytes | None:
        head = await self.committer.store.head(change.head.id)
        if head is None or head.state is not TaskState.CANCELED:
            return None
        log = await self.committer.store.read(head.id, 0, change.base or 0)
        return task_json(change.head, [*log, *change.entries])


def _had_no_handler(log: list[Entry]) -> bool:
    for entry in reversed(log):
        if entry.kind in ("message", "deferral") or ends_turn(entry):
            return entry.kind != "message"
    return False
