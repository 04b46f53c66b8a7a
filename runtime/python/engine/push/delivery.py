"""Delivering a task's log to its webhooks: at least once, and in order."""

import asyncio
import random
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from ...core.agent_id import agent_id
from ...errors import TaskNotFoundError
from ...tables import push as table
from ...telemetry import record_webhook_lag
from ...types import TaskPushNotificationConfig, TaskState, TaskStatus
from ..background import Background
from ..feed import Feed
from ..identity import owner_key
from ..log import ends_turn
from ..settings import Settings
from ..store.base import Entry, Head, Webhook
from ..warnings import Warnings
from .guard import Guard
from .payloads import Payload, Payloads

if TYPE_CHECKING:
    from .sender import Sender


class _WebhookLostError(Exception):
    """The webhook was deleted, or another replica has it."""


class Pusher:
    """The log is the outbox, and each webhook's stored position says what is left to send.

    One replica at a time holds a webhook: while its task runs, and until it has caught up.
    """

    def __init__(self, settings: Settings, feed: Feed, background: Background) -> None:
        self._agent = agent_id(settings.card)
        self._store = settings.store
        self._limits = settings.limits
        self.guard, self.anonymous_guard = settings.guard, settings.guard.for_anonymous()
        self._feed = feed
        self._background = background
        self.held: set[tuple[str, str]] = set()
        """The webhooks that are being delivered to, by task and id."""
        self._senders: dict[Guard, Sender] = {}
        self._failures = Warnings(table.WARNING_PAUSE_SECONDS)
        self._drops = Warnings(table.WARNING_PAUSE_SECONDS)

    def wake(self, task_id: str | None) -> None:
        """Takes up the webhooks that are due, of one task or of all."""
        self._background.spawn(self._take_due(task_id))

    async def close(self) -> None:
        """Closes the connections to receivers."""
        for sender in self._senders.values():
            await sender.close()

    async def _take_due(self, task_id: str | None) -> None:
        for webhook in await self._store.due_webhooks(task_id):
            if (webhook.task_id, webhook.id) not in self.held:
                self.held.add((webhook.task_id, webhook.id))
                self._background.spawn(self._serve_webhook(webhook))

    async def _serve_webhook(self, webhook: Webhook) -> None:
        try:
            with suppress(_WebhookLostError, TaskNotFoundError):
                await self._catch_up(webhook)
            await self._store.release_webhook(webhook)
        finally:
            self.held.remove((webhook.task_id, webhook.id))
        # A turn that began just before the release found the webhook taken.
        await self._take_due(webhook.task_id)

    async def _catch_up(self, webhook: Webhook) -> None:
        position, reachable = webhook.position, True
        payloads = Payloads(self._store, webhook)
        with self._feed.follow(webhook.task_id, position) as follower:
            while True:
                await self._advance(webhook, position)
                head = await self._store.head(webhook.task_id)
                if head is None or (head.state != TaskState.WORKING and position >= head.version):
                    return
                for entry in payloads.entries(await follower.next()):
                    if payload := await payloads.of(head, entry, position):
                        # A receiver that stays down must not keep the task's outcome waiting
                        # behind a full round of attempts for every chunk.
                        persist = reachable or ends_turn(entry)
                        attempts = self._limits.max_webhook_attempts if persist else 1
                        reachable = await self._deliver(head, webhook, position, payload, attempts)
                        if reachable:
                            _record_lag(entry)
                    position += entry.size

    async def _deliver(
        self, head: Head, webhook: Webhook, position: int, payload: Payload, attempts: int
    ) -> bool:
        delay = table.FIRST_DELAY_MILLISECONDS
        for attempt in range(1, attempts + 1):
            current = await self._advance(webhook, position)
            problem = await self._post(head, current, payload)
            if problem is None:
                return True
            # The URL may hold a secret, so the log names only the task.
            failure = f"A webhook of task {head.id} failed ({problem})"
            if attempt == attempts:
                self._drops.warn(f"{failure}, and the event is dropped")
                break
            self._failures.warn(f"{failure}, attempt {attempt} of {attempts}")
            await asyncio.sleep(delay / 1000 * random.uniform(0.5, 1))
            delay = min(delay * 2, table.MAX_DELAY_MILLISECONDS)
        return False

    async def _post(self, head: Head, webhook: Webhook, payload: Payload) -> str | None:
        """What went wrong, or None if the receiver took the payload."""
        config = TaskPushNotificationConfig.from_json(webhook.config)
        is_anonymous = head.owner == owner_key(self._agent, config.tenant, None)
        guard = self.anonymous_guard if is_anonymous else self.guard
        if guard not in self._senders:
            # Loading the HTTP client and the certificate roots is slow, and most agents never do.
            from .sender import Sender

            self._senders[guard] = Sender(guard, self._limits.webhook_timeout_seconds)
        try:
            status = await self._senders[guard].post(config, *payload)
        except Exception as error:
            return type(error).__name__
        return None if 200 <= status < 300 else f"HTTP {status}"

    async def _advance(self, webhook: Webhook, position: int) -> Webhook:
        current = await self._store.advance_webhook(webhook, position)
        if current is None:
            raise _WebhookLostError
        return current


def _record_lag(entry: Entry) -> None:
    if entry.kind == "status" and (at := TaskStatus.from_json(entry.body).timestamp):
        record_webhook_lag(time.time() - at.timestamp())
