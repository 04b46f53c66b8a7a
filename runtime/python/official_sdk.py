"""Runs an `AgentExecutor` of the official SDK on this engine. Needs the extra `official-sdk`."""

import asyncio
from functools import partial
from typing import Any, Unpack

from a2a import types as sdk
from a2a.auth.user import UnauthenticatedUser, User
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.context import ServerCallContext
from a2a.server.events import Event, EventQueue
from google.protobuf.json_format import MessageToDict, ParseDict

from .engine import Agent, Context, Outcome
from .engine.agent import default_card
from .engine.identity import new_id
from .engine.warnings import logger
from .server import Caller
from .skills.server import AgentOptions
from .types import AgentCard, Artifact, Message, TaskArtifactUpdateEvent, TaskState

__all__ = ["ExecutorAgent"]


class ExecutorAgent(Agent):
    """An agent whose messages go to an executor. It takes the options of any agent.

    Args:
        card: The agent's card, ours or the SDK's, or only its name.
        executor: Its `execute` runs for each message, and its `cancel` if that is stopped.
    """

    def __init__(
        self,
        card: str | AgentCard | sdk.AgentCard,
        executor: AgentExecutor,
        **options: Unpack[AgentOptions],
    ) -> None:
        own_card = _card(card) if isinstance(card, sdk.AgentCard) else card
        super().__init__(own_card, partial(_execute, executor), **options)


async def _execute(executor: AgentExecutor, message: Message, context: Context) -> Outcome:
    request, events = _request(context), _Events(context)
    try:
        await executor.execute(request, events)
    except asyncio.CancelledError:
        request.current_task = request.current_task or events.task
        try:
            await executor.cancel(request, events)
        except Exception:
            logger.exception("The executor could not cancel task %s", context.task_id)
        raise
    except Exception:
        if not events.is_final:
            raise
        logger.exception("The executor failed after it had ended task %s", context.task_id)
    if events.outcome is None:
        raise RuntimeError("The executor returned with no message, final state or question.")
    return events.outcome


class _Events(EventQueue):
    """Writes an executor's events to its task. The last status is the turn's outcome."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.task: sdk.Task | None = None
        self.outcome: Outcome | None = None
        self._last_progress: Message | None = None
        self._has_artifacts = False

    @property
    def is_final(self) -> bool:
        return self.outcome is not None and self.outcome.state.is_terminal

    async def enqueue_event(self, event: Event) -> None:
        if self.is_final or self._context.canceled:
            return
        if isinstance(event, sdk.Message):
            self.outcome = Outcome.reply(_message(event) or "")
        elif isinstance(event, sdk.TaskStatusUpdateEvent):
            await self._set_status(event.status)
        elif isinstance(event, sdk.TaskArtifactUpdateEvent):
            await self._forward(event)
        elif self._context.task is None:
            # On a later turn, a task event only repeats what is stored.
            self.task = event
            self._has_artifacts |= bool(event.artifacts)
            for artifact in event.artifacts:
                await self._context.attach(Artifact.model_validate(MessageToDict(artifact)))
            await self._set_status(event.status)

    async def _forward(self, event: sdk.TaskArtifactUpdateEvent) -> None:
        self._has_artifacts = True
        update = MessageToDict(event)
        update |= {"taskId": self._context.task_id, "contextId": self._context.context_id}
        # The SDK lets a last chunk be empty, and the protocol does not.
        update["artifact"].setdefault("parts", [{"text": ""}])
        await self._context.forward(TaskArtifactUpdateEvent.model_validate(update))

    async def _set_status(self, status: sdk.TaskStatus) -> None:
        state, message = TaskState(sdk.TaskState.Name(status.state)), _message(status.message)
        ends_turn = state.is_terminal or state.is_interrupted
        if state is TaskState.COMPLETED and not message and not self._has_artifacts:
            # Microsoft's executor answers in a working status. The SDK keeps those, and we do not.
            message = self._last_progress
        elif message and not ends_turn:
            self._last_progress = message
        self.outcome = Outcome(state, message=message) if ends_turn else None
        # An executor may wait for a sign-in without returning, so its instructions go out now.
        if message and (not ends_turn or state is TaskState.AUTH_REQUIRED):
            await self._context.progress(message)


class _User(User):
    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    @property
    def is_authenticated(self) -> bool:
        return True

    @property
    def user_name(self) -> str:
        return self._caller.id


def _request(context: Context) -> RequestContext:
    """Has the scoped context id throughout, since frameworks key their sessions by it."""
    call, task = context.call, None
    if context.task:
        task = ParseDict(context.task.to_wire(), sdk.Task())
        task.context_id = context.context_id
        for message in task.history:
            message.context_id = context.context_id
    return RequestContext(
        call_context=ServerCallContext(
            state={"headers": dict(call.headers), "caller": call.caller},
            user=_User(call.caller) if call.caller else UnauthenticatedUser(),
            tenant=call.tenant or "",
            requested_extensions=set(call.extensions),
        ),
        request=ParseDict(context.request.to_wire(), sdk.SendMessageRequest()),
        task_id=context.task_id,
        context_id=context.context_id,
        task=task,
    )


def _message(message: sdk.Message) -> Message | None:
    if not message.parts:
        return None
    return Message.model_validate(
        MessageToDict(message) | {"messageId": new_id(), "role": "ROLE_AGENT"}
    )


def _card(card: sdk.AgentCard) -> AgentCard:
    """The SDK lets a card lack fields that the protocol requires. Those get their defaults."""
    given: dict[str, Any] = MessageToDict(card)
    for skill in given.get("skills", ()):
        skill.setdefault("tags", [skill.get("id")])
    return AgentCard.model_validate(default_card(card.name).to_wire() | given)
