"""Reading tasks on behalf of a caller."""

import asyncio
import re
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from bisect import bisect
from collections.abc import AsyncGenerator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import accumulate

from ..errors import TaskNotFoundError, UnavailableError
from ..limits import Limits
from ..server import CallContext
from ..server.encoded import Encoded
from ..server.memory import reserve_load
from ..tables import engine as table
from ..types import ListTasksRequest, ListTasksResponse, StreamResponse, TaskState
from .feed import Feed
from .identity import invalid, is_storable, owner_key, require_storable
from .log import EPOCH, ends_turn, event_ids, event_pieces, task_json
from .store.base import Entry, Head, Query, Store

_CURSOR = re.compile(r"([0-9]{1,18}) ([0-9a-f-]{36})")
FIRST_PAGE = (2**53 - 1, "")


class Tasks:
    """A task belongs to its agent, tenant and caller. To anyone else it does not exist."""

    def __init__(self, agent: str, store: Store, feed: Feed, limits: Limits) -> None:
        self._agent = agent
        self._store = store
        self._feed = feed
        self._limits = limits

    def owner(self, call: CallContext) -> str:
        """The owner of whatever a call creates or may see."""
        return owner_key(self._agent, call.tenant, call.caller.id if call.caller else None)

    async def find(self, task_id: str, call: CallContext) -> Head:
        """The head of one of the caller's tasks."""
        owner = self.owner(call)
        head = await self._store.head(task_id) if is_storable(task_id) else None
        if head is None or head.owner != owner:
            raise self._store.not_found()
        return head

    async def read_log(self, head: Head) -> list[Entry]:
        """The whole log behind a head."""
        entries = await self._store.read(head.id, 0, head.version)
        if not entries:
            raise TaskNotFoundError
        return entries

    async def settled(self, head: Head) -> Head:
        """Waits until a task has finished, or waits for its caller."""
        with self._feed.follow(head.id, head.version) as follower:
            while head.state is TaskState.WORKING:
                if any(map(ends_turn, await follower.next())):
                    current = await self._store.head(head.id)
                    if current is None:
                        raise TaskNotFoundError
                    head = current
        return head

    async def events(
        self, head: Head, call: CallContext
    ) -> AsyncGenerator[Encoded[StreamResponse], None]:
        """Every event after a head, up to the end of a turn."""
        position, stall_seconds = head.version, self._limits.stall_seconds
        ids = event_ids(head)
        with self._feed.follow(head.id, position, call.budget) as follower:
            while True:
                for entry in await follower.next():
                    position += entry.size
                    if event := event_pieces(ids, entry):
                        follower.hand_over(entry)
                        offered = time.monotonic()
                        yield Encoded(StreamResponse, event)
                        if ends_turn(entry):
                            return
                        if time.monotonic() - offered > stall_seconds:
                            await self._cut_off_if_behind(head.id, position)

    async def page(
        self, request: ListTasksRequest, call: CallContext
    ) -> Encoded[ListTasksResponse]:
        """A page of the caller's tasks."""
        check_history_length("historyLength", request.history_length)
        require_storable("contextId", request.context_id)
        size = request.page_size
        if size is None:
            size = min(self._limits.default_page_size, self._limits.max_page_size)
        if not 1 <= size <= self._limits.max_page_size:
            raise invalid("pageSize", table.page_size_range(self._limits.max_page_size))
        query = Query(
            owner=self.owner(call),
            context_id=request.context_id or None,
            state=request.status,
            since=_earliest_update(request.status_timestamp_after),
            before=_read_token(request.page_token) if request.page_token else FIRST_PAGE,
            limit=size + 1,
        )
        heads, total = await self._store.page(query)
        tasks: list[bytes] = []
        while (rest := heads[len(tasks) : size]) and sum(map(len, tasks)) < table.PAGE_BYTES:
            # A task's version bounds its size, so this loads about a page at most.
            count = bisect([*accumulate(head.version for head in rest)], table.PAGE_BYTES) or 1
            reads_log = request.include_artifacts or request.history_length != 0
            with reserve_load(call.budget, sum(it.version for it in rest[:count] if reads_log)):
                tasks += await asyncio.gather(*(self._listed(it, request) for it in rest[:count]))
        token = _write_token(heads[len(tasks) - 1]) if len(heads) > len(tasks) else b""
        page = b'{"tasks":[%b],"nextPageToken":"%b","pageSize":%d,"totalSize":%d}'
        return Encoded(ListTasksResponse, [page % (b",".join(tasks), token, size, total)])

    async def _listed(self, head: Head, request: ListTasksRequest) -> bytes:
        entries: list[Entry] = []
        if request.include_artifacts:
            entries = await self._store.read(head.id, 0, head.version)
        elif request.history_length != 0:
            entries = await self._store.read(head.id, 0, head.version, "message")
        return task_json(head, entries, request.history_length)

    async def _cut_off_if_behind(self, task_id: str, position: int) -> None:
        head = await self._store.head(task_id)
        if head and head.version - position > self._limits.max_subscriber_backlog_bytes:
            raise UnavailableError(table.STREAM_STALLED)


def check_history_length(field: str, length: int | None) -> None:
    """Refuses a negative history length."""
    if length is not None and length < 0:
        raise invalid(field, table.NEGATIVE)


def _earliest_update(after: datetime | None) -> int:
    """Rounds up, since a status's timestamp shows only the milliseconds of its time."""
    return 0 if after is None else -((EPOCH - after) // timedelta(milliseconds=1)) * 1000


def _write_token(head: Head) -> bytes:
    return urlsafe_b64encode(f"{head.updated_at} {head.id}".encode()).rstrip(b"=")


def _read_token(token: str) -> tuple[int, str]:
    with suppress(ValueError):
        if cursor := _CURSOR.fullmatch(urlsafe_b64decode(f"{token}==").decode()):
            return int(cursor[1]), cursor[2]
    raise invalid("pageToken", table.UNKNOWN_TOKEN)
