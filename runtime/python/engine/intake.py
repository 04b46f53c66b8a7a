"""From a message to the turn that handles it, or to the task that already did."""

import asyncio
from dataclasses import dataclass
from functools import partial

from ..errors import UnsupportedOperationError
from ..server import CallContext
from ..tables import engine as table
from ..types import Message, SendMessageRequest, Task, TaskPushNotificationConfig, TaskState
from .context import Admission
from .identity import invalid, new_id, require_storable, resend_key
from .log import entry_of, new_status, task_json
from .policy import Policy
from .push.configs import Configs
from .running import Running
from .settings import Settings
from .store.base import Change, Head
from .tasks import Tasks, check_history_length
from .turn import Host, Turn

_CONFIG_FIELD = "configuration.taskPushNotificationConfig."


@dataclass(slots=True)
class Intake:
    """Checks a message, and has it handled exactly once."""

    replica: str
    settings: Settings
    policy: Policy
    host: Host
    running: Running
    tasks: Tasks
    configs: Configs

    async def take(
        self, request: SendMessageRequest, call: CallContext, *, blocking: bool
    ) -> Turn | Head:
        """The message's turn, ended if `blocking` and otherwise visible. For a resend, its task."""
        message, configuration = request.message, request.configuration
        require_storable("message.contextId", message.context_id)
        webhook = None
        if configuration:
            check_history_length("configuration.historyLength", configuration.history_length)
            if webhook := configuration.task_push_notification_config:
                await self.configs.check(webhook, call, _CONFIG_FIELD)
        self.policy.activate_extensions(call)
        running, store, owner = self.running, self.host.committer.store, self.tasks.owner(call)
        key = resend_key(owner, message, anonymous=call.caller is None)
        task_id, context_id = message.task_id, message.context_id

        # A new message is assumed to be no resend until its claim fails, which saves a read.
        may_be_resend = bool(task_id)
        while True:
            # The head is read first: a duplicate that claims it later makes our own claim fail.
            head = await self.tasks.find(task_id, call) if task_id else None
            if may_be_resend and key and (first := await store.find_resend(key)):
                if webhook:
                    await self.configs.attach(first, webhook, call, is_late=True)
                return first
            task, log = None, []
            if head:
                _check_continuation(head, context_id)
                log = await self.tasks.read_log(head)
                task = Task.from_json(task_json(head, log))

            admit, call.request_metadata = self.settings.admit, request.metadata
            admission = admit if isinstance(admit, Admission) else await admit(message, task, call)
            await self.policy.authorize(call, admission.skills)
            self.policy.check_media_types(message, call.version)
            if head and webhook and not running.refusal():
                await self.configs.attach(head, webhook, call)

            refusal = running.refusal()
            if refusal and may_be_resend:
                raise refusal
            may_be_resend = True
            if refusal:
                continue
            if task_id in running.turns:
                # Another message is claiming this task here. The store will show how that went.
                await asyncio.sleep(table.CONTENTION_MILLISECONDS / 1000)
                continue

            claim = self._claim(head, owner, message, key)
            if claim.head.version > (limit := self.settings.limits.max_task_bytes):
                raise invalid("message", table.no_room(limit))
            log += claim.entries
            prepare = partial(self._prepare, claim, webhook, call) if head or webhook else None
            turn = Turn(self.host, claim, admission, request, call, task, log, blocking, prepare)
            running.turns[claim.head.id] = turn
            await (turn.ended() if blocking else turn.visible())
            if turn.is_claimed:
                return turn

    def _claim(self, head: Head | None, owner: str, message: Message, key: str | None) -> Change:
        """The change that stores a message and marks its task as running here."""
        task_id = message.task_id = head.id if head else new_id()
        given = head.context_id if head else message.context_id
        context_id = message.context_id = given or new_id()
        received = entry_of("message", message.to_json())
        state, replica = TaskState.WORKING, self.replica
        status, at = new_status(state)
        # A new task's first status is in its head alone.
        base, entries = (head.version, (received, status)) if head else (0, (received,))
        version = base + received.size + (status.size if head else 0)
        claimed = Head(task_id, owner, context_id, state, status.body, at, version, replica, True)
        return Change(claimed, entries, base, key)

    async def _prepare(
        self, claim: Change, webhook: TaskPushNotificationConfig | None, call: CallContext
    ) -> None:
        """Sets a claimed task's webhooks going. A continued task already has the message's."""
        if claim.base:
            self.configs.resume(claim.head)
        elif webhook:
            await self.configs.attach(claim.head, webhook, call)


def _check_continuation(head: Head, context_id: str | None) -> None:
    if context_id and context_id != head.context_id:
        raise invalid("message.contextId", table.OTHER_CONTEXT)
    if head.state.is_terminal:
        raise UnsupportedOperationError(table.ended_as(head.state))
    if head.state is TaskState.WORKING:
        raise UnsupportedOperationError(table.STILL_WORKING)
