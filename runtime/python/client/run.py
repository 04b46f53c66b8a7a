"""Follows a task to its end, across broken streams and agents that do not stream."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing
from typing import Self

from ..core.fold import TaskFold
from ..errors import A2AError
from ..protocol import GET_TASK, SEND_MESSAGE, SEND_STREAMING_MESSAGE, SUBSCRIBE_TO_TASK
from ..tables.client import POLL_SPEEDUP, SLOWEST_POLL, UNKNOWN_ID
from ..types import (
    GetTaskRequest,
    Message,
    Role,
    SendMessageConfiguration,
    SendMessageRequest,
    StreamResponse,
    SubscribeToTaskRequest,
    Task,
    TaskState,
)
from .channel import Channel
from .errors import CallTimeoutError, did_not_run, is_not_offered, is_transient, may_have_run
from .options import CallOptions
from .snapshots import aligned, difference
from .transport import ends_stream, state_of


class Run(AsyncIterator[StreamResponse]):
    """One turn of a task, as an async iterator of events with no gap and no repeat.

    It ends when the task is terminal or interrupted. Leaving early does not cancel the task.
    """

    def __init__(
        self, channel: Channel, start: SendMessageRequest | str, options: CallOptions
    ) -> None:
        self._channel = channel
        self._options = options
        self._fold = TaskFold()
        self._reply: Message | None = None
        self._progress: Message | None = None
        self._failure: BaseException | None = None
        self._task_id = start if isinstance(start, str) else None
        self._tenant = None if isinstance(start, str) else start.tenant
        self._settled = False
        self._events = self._all_events(start)

    @property
    def task(self) -> Task | None:
        """The task with every event so far applied."""
        return self._fold.task

    @property
    def task_id(self) -> str | None:
        """The task's id, once known. `Client.follow` reattaches with it."""
        return self._task_id

    async def result(self) -> Task | Message:
        """Wait for the end, and return the task or the agent's direct reply."""
        async for _ in self._events:
            pass
        outcome = self._reply or self.task
        if outcome is None or not self._settled:
            raise self._failure or RuntimeError("The run was closed before it ended")
        return outcome

    async def aclose(self) -> None:
        """Stop following, and release the connection."""
        await self._events.aclose()

    async def __anext__(self) -> StreamResponse:
        return await anext(self._events)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _all_events(
        self, start: SendMessageRequest | str
    ) -> AsyncGenerator[StreamResponse, None]:
        source = self._watch(start, wait=False) if isinstance(start, str) else self._send(start)
        # A later turn may open with a snapshot that still shows the question of the turn before.
        continued = None if isinstance(start, str) else start.message.task_id
        may_be_stale = bool(continued)
        try:
            async with aclosing(source):
                async for received in source:
                    for event in self._new_events(received):
                        self._apply(event)
                        yield event
                    # A stream may stay open while its task waits for the caller.
                    state = state_of(received)
                    if state and state.is_interrupted and not (may_be_stale and received.task):
                        return
                    may_be_stale = False
        except Exception as error:
            self._failure, self._settled = error, False
            if self._task_id is not None:
                may_have_run(error)
            if isinstance(error, A2AError):
                error.task_id = self._task_id or continued
            raise

    async def _send(self, request: SendMessageRequest) -> AsyncGenerator[StreamResponse, None]:
        try:
            async with aclosing(self._deliver(request)) as events:
                async for event in events:
                    yield event
        except A2AError as error:
            if not is_transient(error):
                raise
            if self._task_id is None:
                if (task := await self._task_if_delivered(request.message, error)) is None:
                    raise
                yield StreamResponse(task=task)
            else:
                self._settled = False
        if not self._settled:
            async with aclosing(self._watch(self._task_id or "", wait=True)) as rest:
                async for event in rest:
                    yield event

    async def _deliver(self, request: SendMessageRequest) -> AsyncGenerator[StreamResponse, None]:
        """Send the message so that its task's id comes at once: a proxy cuts a silent request."""
        channel, options = self._channel, self._options
        if channel.streams:
            try:
                async with aclosing(channel.stream(SEND_STREAMING_MESSAGE, request, options)) as it:
                    async for event in it:
                        yield event
                return
            except A2AError as error:
                if self.task or self._reply or not is_not_offered(error):
                    raise
        # A later turn blocks, since an immediate answer may still show the last turn's question.
        if not request.message.task_id:
            settings = request.configuration or SendMessageConfiguration()
            settings = settings.model_copy(update={"return_immediately": True})
            request = request.model_copy(update={"configuration": settings})
        response = await channel.call(SEND_MESSAGE, request, options)
        channel.streams = False
        task, message = response.task, response.message
        yield StreamResponse(task=task) if task else StreamResponse(message=message)

    async def _task_if_delivered(self, message: Message, error: A2AError) -> Task | None:
        """The task of a later turn whose answer was lost, if the message did reach it."""
        if not message.task_id or did_not_run(error) or isinstance(error, CallTimeoutError):
            return None
        try:
            request = GetTaskRequest(id=message.task_id, tenant=self._tenant)
            task = await self._channel.call(GET_TASK, request, self._options)
        except A2AError:
            return None
        ids = [each.message_id for each in task.history]
        has_it = message.message_id in ids if ids else not task.status.state.is_interrupted
        return task if has_it else None

    async def _watch(self, task_id: str, *, wait: bool) -> AsyncGenerator[StreamResponse, None]:
        """Subscribe, or else poll, until the task settles. Each round starts with a snapshot."""
        channel, options = self._channel, self._options
        subscription = SubscribeToTaskRequest(id=task_id, tenant=self._tenant)
        poll = GetTaskRequest(id=task_id, tenant=self._tenant)
        # In 0.3 a subscription starts with no snapshot, so what it missed cannot be told.
        subscribe = channel.streams and not channel.endpoint.is_legacy
        rounds = int(wait)
        while True:
            if rounds:
                delay = channel.retry_policy(options).delay(min(rounds, SLOWEST_POLL))
                await asyncio.sleep(delay / POLL_SPEEDUP)
            rounds += 1
            if subscribe:
                subscribe = False
                try:
                    events = aligned(channel.stream(SUBSCRIBE_TO_TASK, subscription, options))
                    async with aclosing(events):
                        async for event in events:
                            subscribe = True
                            yield event
                except A2AError as error:
                    # Agents refuse to subscribe to a finished task in many ways. A poll will tell.
                    if subscribe and not is_transient(error):
                        raise
            if not subscribe:
                yield StreamResponse(task=await channel.call(GET_TASK, poll, options))
            if self._settled:
                return

    def _new_events(self, event: StreamResponse) -> Iterator[StreamResponse]:
        known = self.task if event.task else None
        if known is None or event.task is None:
            yield event
        else:
            yield from list(difference(known, event.task))
            # Some agents end with a task that leaves out what they have streamed.
            has_spoken = any(each.role is Role.AGENT for each in known.history)
            kept = {
                "artifacts": event.task.artifacts or known.artifacts,
                "history": event.task.history or (known.history if has_spoken else []),
            }
            self._apply(StreamResponse(task=event.task.model_copy(update=kept)))

    def _apply(self, event: StreamResponse) -> None:
        # Some agents stream their answer as messages of the task, which join its history.
        task, message = self.task, event.message
        if not message or (task and _joins(message, task)):
            self._fold.apply(event)
        task = self.task
        if task and event.status_update:
            self._keep_last_progress(task)
        # Some agents send more after the last status. The task is finished all the same.
        finished = task is not None and task.status.state.is_terminal
        self._task_id = task.id if task else self._task_id
        self._reply = None if finished else event.message
        self._settled = finished or ends_stream(event)

    def _keep_last_progress(self, task: Task) -> None:
        """Some agents give their answer as progress, and then complete with nothing."""
        state, message = task.status.state, task.status.message
        if state is TaskState.WORKING:
            self._progress = message or self._progress
            return
        progress, self._progress = self._progress, None
        if progress and state is TaskState.COMPLETED and not (message or task.artifacts):
            task.history.append(progress.model_copy(update={"task_id": task.id}))


def _joins(message: Message, task: Task) -> bool:
    """Whether a streamed message is the task's. After the end it counts only as a late answer."""
    is_own = message.task_id in (None, task.id) or task.id == UNKNOWN_ID
    return is_own and not (task.status.state.is_terminal and task.text)
