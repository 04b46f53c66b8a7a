"""The protocol's operations, on top of a handler and a store."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from typing import final

from .. import protocol
from ..errors import (
    ExtendedAgentCardNotConfiguredError,
    TaskNotCancelableError,
    UnavailableError,
    UnsupportedOperationError,
)
from ..server import CallContext, Service
from ..server.encoded import Encoded, Shortcuts
from ..server.memory import reserve_load
from ..tables import engine as table
from ..types import (
    AgentCard,
    CancelTaskRequest,
    DeleteTaskPushNotificationConfigRequest,
    Empty,
    GetExtendedAgentCardRequest,
    GetTaskPushNotificationConfigRequest,
    GetTaskRequest,
    ListTaskPushNotificationConfigsRequest,
    ListTaskPushNotificationConfigsResponse,
    ListTasksRequest,
    ListTasksResponse,
    SendMessageRequest,
    SendMessageResponse,
    StreamResponse,
    SubscribeToTaskRequest,
    Task,
    TaskPushNotificationConfig,
    TaskState,
)
from .deferred import DeferredTask, take
from .identity import invalid
from .log import answer_pieces, task_pieces
from .replica import Replica
from .settings import Settings
from .store.base import Entry, Head
from .tasks import check_history_length
from .turn import Turn

_Events = AsyncGenerator[Encoded[StreamResponse], None]


@final
class Engine(Service):
    """The service behind an `Agent`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.has_started = False
        self.shortcuts: Shortcuts = {
            protocol.SEND_MESSAGE.name: self._send,
            protocol.SEND_STREAMING_MESSAGE.name: self._send_streaming,
            protocol.GET_TASK.name: self._get,
            protocol.LIST_TASKS.name: self._list,
            protocol.CANCEL_TASK.name: self._cancel,
            protocol.SUBSCRIBE_TO_TASK.name: self._subscribe,
        }
        """For a server that would parse the stored JSON only to write it again."""

    async def start(self) -> None:
        """Runs the start hook, then opens the store."""
        # Workers forked from one process, and restarts after a drain, must not share an id.
        self._replica = Replica(self._settings)
        self._tasks = self._replica.tasks
        if on_start := self._settings.options.get("on_start"):
            await on_start()
        try:
            await self._replica.start()
        except Exception:
            if on_stop := self._settings.options.get("on_stop"):
                await on_stop()
            raise
        self.has_started = True

    async def drain(self) -> None:
        """Ends the running turns and closes the store, then runs the stop hook."""
        await self._replica.drain()
        if on_stop := self._settings.options.get("on_stop"):
            await on_stop()

    def busy(self) -> bool:
        """Whether a handler is running."""
        return bool(self._replica.running.turns)

    async def healthy(self) -> bool:
        """Whether the store can write."""
        with suppress(UnavailableError):
            await self._replica.store.check()
            return True
        return False

    async def take(self, task_id: str) -> DeferredTask:
        return await take(self._replica.committer, task_id)

    async def send_message(
        self, request: SendMessageRequest, call: CallContext
    ) -> SendMessageResponse:
        return (await self._send(request, call)).decode()

    def send_streaming_message(
        self, request: SendMessageRequest, call: CallContext
    ) -> AsyncIterator[StreamResponse]:
        return _decoded(self._send_streaming(request, call))

    async def get_task(self, request: GetTaskRequest, call: CallContext) -> Task:
        return (await self._get(request, call)).decode()

    async def list_tasks(self, request: ListTasksRequest, call: CallContext) -> ListTasksResponse:
        return (await self._list(request, call)).decode()

    async def cancel_task(self, request: CancelTaskRequest, call: CallContext) -> Task:
        return (await self._cancel(request, call)).decode()

    def subscribe_to_task(
        self, request: SubscribeToTaskRequest, call: CallContext
    ) -> AsyncIterator[StreamResponse]:
        return _decoded(self._subscribe(request, call))

    async def create_task_push_notification_config(
        self, request: TaskPushNotificationConfig, call: CallContext
    ) -> TaskPushNotificationConfig:
        if not request.task_id:
            raise invalid("taskId", table.REQUIRED)
        head = await self._tasks.find(request.task_id, call)
        return await self._replica.configs.create(head, request, call)

    async def get_task_push_notification_config(
        self, request: GetTaskPushNotificationConfigRequest, call: CallContext
    ) -> TaskPushNotificationConfig:
        head = await self._tasks.find(request.task_id, call)
        return await self._replica.configs.get(head, request.id, call)

    async def list_task_push_notification_configs(
        self, request: ListTaskPushNotificationConfigsRequest, call: CallContext
    ) -> ListTaskPushNotificationConfigsResponse:
        head = await self._tasks.find(request.task_id, call)
        return await self._replica.configs.page(head, request)

    async def delete_task_push_notification_config(
        self, request: DeleteTaskPushNotificationConfigRequest, call: CallContext
    ) -> Empty:
        head = await self._tasks.find(request.task_id, call)
        await self._replica.configs.delete(head, request.id)
        return Empty()

    async def get_extended_agent_card(
        self, request: GetExtendedAgentCardRequest, call: CallContext
    ) -> AgentCard:
        if self._settings.extended_card is None:
            raise ExtendedAgentCardNotConfiguredError
        return self._settings.extended_card

    async def _send(
        self, request: SendMessageRequest, call: CallContext
    ) -> Encoded[SendMessageResponse]:
        blocking = not (request.configuration and request.configuration.return_immediately)
        taken = await self._replica.intake.take(request, call, blocking=blocking)
        head, log = _known_state(taken, blocking) or await self._read_back(taken, blocking)
        return Encoded(SendMessageResponse, answer_pieces(head, log, _history_length(request)))

    async def _send_streaming(self, request: SendMessageRequest, call: CallContext) -> _Events:
        taken = await self._replica.intake.take(request, call, blocking=False)
        head, log = _known_state(taken, False) or await self._read_back(taken, False)
        yield Encoded(StreamResponse, answer_pieces(head, log, _history_length(request)))
        if head.state is TaskState.WORKING:
            async with aclosing(self._tasks.events(head, call)) as events:
                async for event in events:
                    yield event

    async def _get(self, request: GetTaskRequest, call: CallContext) -> Encoded[Task]:
        check_history_length("historyLength", length := request.history_length)
        head = await self._tasks.find(request.id, call)
        with reserve_load(call.budget, head.version):
            return Encoded(Task, task_pieces(head, await self._tasks.read_log(head), length))

    async def _list(
        self, request: ListTasksRequest, call: CallContext
    ) -> Encoded[ListTasksResponse]:
        if call.caller is None and not self._settings.options.get("anonymous_listing"):
            raise UnsupportedOperationError(table.NO_ANONYMOUS_LISTING)
        return await self._tasks.page(request, call)

    async def _cancel(self, request: CancelTaskRequest, call: CallContext) -> Encoded[Task]:
        head = await self._tasks.find(request.id, call)
        if not head.state.is_terminal:
            # Once it is committed, the hook must run even if the caller has left.
            await asyncio.shield(self._replica.background.spawn(self._replica.cancels.cancel(head)))
            head = await self._tasks.find(request.id, call)
        if head.state is not TaskState.CANCELED:
            raise TaskNotCancelableError(table.NOT_CANCELABLE)
        return Encoded(Task, task_pieces(head, await self._tasks.read_log(head), None))

    async def _subscribe(self, request: SubscribeToTaskRequest, call: CallContext) -> _Events:
        head = await self._tasks.find(request.id, call)
        if head.state.is_terminal:
            raise UnsupportedOperationError(table.NOTHING_TO_FOLLOW)
        yield Encoded(StreamResponse, answer_pieces(head, await self._tasks.read_log(head), None))
        async with aclosing(self._tasks.events(head, call)) as events:
            async for event in events:
                yield event

    async def _read_back(self, taken: Turn | Head, blocking: bool) -> tuple[Head, list[Entry]]:
        head = taken.writer.head if isinstance(taken, Turn) else taken
        try:
            if blocking:
                head = await self._tasks.settled(head)
            return head, await self._tasks.read_log(head)
        except UnavailableError as error:
            # With a time to retry after, the error would promise that the message did not run.
            raise UnavailableError(table.unreadable(head.id)) from error


def _known_state(taken: Turn | Head, blocking: bool) -> tuple[Head, list[Entry]] | None:
    """The head and the log that a sender is answered with, unless only the store has them."""
    if not isinstance(taken, Turn):
        return None
    head = taken.writer.head
    if head.listed and not blocking:
        return taken.opening, taken.log
    return None if head.state is TaskState.WORKING else (head, taken.log)


def _history_length(request: SendMessageRequest) -> int | None:
    return request.configuration.history_length if request.configuration else None


async def _decoded(events: _Events) -> AsyncIterator[StreamResponse]:
    async with aclosing(events):
        async for event in events:
            yield event.decode()
