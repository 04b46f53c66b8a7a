"""A bounded store in this process's memory."""

import heapq
from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...errors import TaskNotFoundError, UnavailableError
from ...tables import store as table
from ...types import TaskState
from .. import log
from .base import Change, Entry, Head, Kind, Membership, Query, Store, Webhook
from .compaction import is_worth_compacting, may_compact, whole_artifacts


@dataclass(slots=True, eq=False)
class _Record:
    """Holds plain tuples and strings, which the garbage collector need not visit."""

    head: Head
    log: list[tuple[int, Kind, bytes]]
    webhooks: dict[str, Webhook]
    resend_keys: tuple[str, ...] = ()
    queue: "_Queue | None" = None
    cost: int = 0
    summary: list[Entry] | None = None


class _Queue:
    """Records, the oldest first, and the memory that they take up."""

    def __init__(self) -> None:
        self.records: OrderedDict[str, _Record] = OrderedDict()
        self.cost = 0

    def oldest(self, spared: _Record) -> _Record | None:
        oldest = next(iter(self.records.values()), None)
        return None if oldest is spared else oldest


class MemoryStore(Store):
    """Makes room by evicting finished tasks, the oldest first, and never working ones.

    A task that waits is evicted only for its owner's own tasks of its own size, once those take up
    half of the room that the others leave.
    """

    def __init__(self) -> None:
        self._records: dict[str, _Record] = {}
        self._resends: dict[str, _Record] = {}
        self._contexts: dict[str, dict[str, None]] = {}
        # Each record is in one queue. A task waits for its caller, or for its webhooks.
        self._working, self._finished = _Queue(), _Queue()
        self._waiting: dict[tuple[str, bool], _Queue] = {}
        self._waiting_count = self._waiting_cost = 0

    async def open(self, membership: Membership) -> None:
        self._limits, self._on_change = membership.limits, membership.on_change

    async def close(self) -> None:
        pass

    async def check(self) -> None:
        pass

    def not_found(self) -> TaskNotFoundError:
        return TaskNotFoundError(table.NOT_IN_MEMORY)

    async def write(self, change: Change) -> bool:
        head, entries, key = change.head, change.entries, change.resend_key
        record = self._records.get(head.id)
        start = record.head.version if record else 0
        if key in self._resends or change.base not in (start, None if record else 0):
            return False
        if record and record.head.state.is_terminal:
            return False
        # Both checks pass while unfinished tasks are few and small.
        if self._waiting or self._working.cost > self._limits.max_memory_bytes / 8:
            if head.replica and entries and entries[0].kind == "message":
                if not self._has_room_for_message(entries[0].size, is_new=not record):
                    raise UnavailableError(table.MEMORY_FULL, retry_after=1)
            elif record and head.state is TaskState.WORKING and self._overflows(record, entries):
                await self.write(log.ending(record.head, TaskState.FAILED, table.MEMORY_FULL, None))
                self._on_change(head.id)
                return False
        if record:
            self._dequeue(record)
        else:
            record = self._records[head.id] = _Record(head, [], {})
            self._contexts.setdefault(head.context_id, {})[head.id] = None
        end = start
        for entry in entries:
            record.log.append((end, entry.kind, entry.body))
            end += entry.size
        record.head = head if head.version == end else replace(head, version=end)
        if key:
            record.resend_keys += (key,)
            self._resends[key] = record
        self._enqueue(record)
        self._evict(record)
        return True

    async def head(self, task_id: str) -> Head | None:
        record = self._records.get(task_id)
        return record.head if record else None

    async def find_resend(self, key: str) -> Head | None:
        record = self._resends.get(key)
        return record.head if record else None

    async def read(
        self, task_id: str, start: int, stop: int, kind: Kind | None = None
    ) -> list[Entry]:
        record = self._records.get(task_id)
        if record is None:
            return []
        head = record.head
        is_whole = start == 0 and stop >= head.version and kind is None
        if is_whole and record.summary:
            return list(record.summary)
        rows = record.log[bisect_left(record.log, (start,)) : bisect_left(record.log, (stop,))]
        entries = [Entry(each, body, len(body)) for _, each, body in rows if kind in (None, each)]
        if is_whole and may_compact(head) and is_worth_compacting(head, len(entries)):
            kept = [entry for entry in entries if entry.kind in table.KEPT_KINDS]
            record.summary = whole_artifacts(head, entries) + kept
            return list(record.summary)
        return entries

    async def page(self, query: Query) -> tuple[list[Head], int]:
        ids = self._contexts.get(query.context_id, ()) if query.context_id else self._records
        matches = [
            head
            for task_id in ids
            if (head := self._records[task_id].head).owner == query.owner
            and (head.listed or query.with_replies)
            and head.updated_at >= query.since
            and query.state in (None, head.state)
        ]
        rest = (head for head in reversed(matches) if _order(head) < query.before)
        return heapq.nlargest(query.limit, rest, key=_order), len(matches)

    async def unattended(self) -> list[Head]:
        return [record.head for record in self._working.records.values() if record.head.replica]

    async def overdue(self, now: int, asked_before: int) -> list[Head]:
        records = self._unfinished() if asked_before else self._working.records.values()
        return [record.head for record in records if _is_overdue(record.head, now, asked_before)]

    async def purge(self, before: int) -> None:
        for record in list(self._finished.records.values()):
            if record.head.updated_at < before:
                self._forget(record)

    async def put_webhook(self, webhook: Webhook, limit: int) -> bool:
        record = self._records.get(webhook.task_id)
        if record is None:
            return False
        if old := record.webhooks.get(webhook.id):
            webhook = replace(webhook, position=old.position)
        elif len(record.webhooks) >= limit:
            return False
        record.webhooks[webhook.id] = webhook
        self._requeue(record)
        self._evict(record)
        return True

    async def webhooks(self, task_id: str) -> list[Webhook]:
        record = self._records.get(task_id)
        return list(record.webhooks.values()) if record else []

    async def delete_webhook(self, task_id: str, webhook_id: str) -> None:
        record = self._records.get(task_id)
        if record and record.webhooks.pop(webhook_id, None):
            self._requeue(record)

    async def due_webhooks(self, task_id: str | None) -> list[Webhook]:
        records = self._unfinished() if task_id is None else [self._records.get(task_id)]
        return [
            webhook
            for record in filter(None, records)
            for webhook in record.webhooks.values()
            if record.head.state is TaskState.WORKING or webhook.position < record.head.version
        ]

    async def advance_webhook(self, webhook: Webhook, position: int) -> Webhook | None:
        record = self._records.get(webhook.task_id)
        current = record.webhooks.get(webhook.id) if record else None
        if record is None or current is None or current.position > position:
            return None
        current = record.webhooks[webhook.id] = replace(current, position=position)
        self._requeue(record)
        return current

    async def release_webhook(self, webhook: Webhook) -> None:
        pass

    def _unfinished(self) -> Iterator[_Record]:
        for queue in (self._working, *self._waiting.values()):
            yield from queue.records.values()

    def _has_room_for_message(self, size: int, *, is_new: bool) -> bool:
        """Large messages leave an eighth of the room for small ones."""
        held, room = self._working.cost + self._waiting_cost, self._limits.max_memory_bytes
        if size >= table.MEMORY_LARGE_BYTES:
            return held <= room / 8 or held + size <= room * 7 / 8
        return not is_new or (held <= room and self._waiting_count <= self._limits.max_memory_tasks)

    def _overflows(self, record: _Record, entries: Sequence[Entry]) -> bool:
        """Whether a task's output no longer fits beside the others. Large tasks give way first."""
        held, room = self._working.cost + self._waiting_cost, self._limits.max_memory_bytes
        if held - record.cost <= room / 8 or entries[0].kind == "message":
            return False
        size = sum(entry.size for entry in entries)
        is_large = record.cost + size >= table.MEMORY_LARGE_BYTES
        return held + size > (room if is_large else room * 1.5)

    def _enqueue(self, record: _Record) -> None:
        head, webhooks = record.head, record.webhooks
        cost = table.MEMORY_TASK_BYTES + head.version + len(record.log) * table.MEMORY_ENTRY_BYTES
        is_finished = head.state.is_terminal
        for webhook in webhooks.values():
            cost += len(webhook.config) + table.MEMORY_ENTRY_BYTES
            is_finished &= webhook.position >= head.version
        record.cost = cost
        if head.state is TaskState.WORKING:
            queue = self._working
        elif is_finished:
            queue = self._finished
        else:
            queue = self._waiting.setdefault(_waiting_key(record), _Queue())
            self._waiting_count += 1
            self._waiting_cost += cost
        queue.records[head.id] = record
        queue.cost += cost
        record.queue = queue

    def _dequeue(self, record: _Record) -> None:
        if queue := record.queue:
            del queue.records[record.head.id]
            queue.cost -= record.cost
            record.queue = None
            if queue is not self._working and queue is not self._finished:
                self._waiting_count -= 1
                self._waiting_cost -= record.cost
                if not queue.records:
                    del self._waiting[_waiting_key(record)]

    def _requeue(self, record: _Record) -> None:
        self._dequeue(record)
        self._enqueue(record)

    def _evict(self, changed: _Record) -> None:
        """Spares the task that just changed, whose readers have yet to see the change."""
        most, room = self._limits.max_memory_tasks, self._limits.max_memory_bytes
        own, finished = changed.queue, self._finished
        if own and own is not self._working and own is not finished:
            while (
                self._waiting_count + len(own.records) > most
                or self._waiting_cost + own.cost > room
            ) and (oldest := own.oldest(changed)):
                self._forget(oldest)
                self._on_change(oldest.head.id)
        room -= self._working.cost + self._waiting_cost
        while (len(self._records) > most or finished.cost > room) and (
            oldest := finished.oldest(changed)
        ):
            self._forget(oldest)

    def _forget(self, record: _Record) -> None:
        head = record.head
        self._dequeue(record)
        del self._records[head.id]
        context = self._contexts[head.context_id]
        del context[head.id]
        if not context:
            del self._contexts[head.context_id]
        for key in record.resend_keys:
            del self._resends[key]


def _waiting_key(record: _Record) -> tuple[str, bool]:
    """Anonymous callers share an owner, and one's uploads must not evict another's question."""
    return record.head.owner, record.cost >= table.MEMORY_LARGE_BYTES


def _is_overdue(head: Head, now: int, asked_before: int) -> bool:
    if head.state is TaskState.WORKING:
        return not head.replica and head.deadline is not None and head.deadline <= now
    return not head.state.is_terminal and head.updated_at < asked_before


def _order(head: Head) -> tuple[int, str]:
    return head.updated_at, head.id
