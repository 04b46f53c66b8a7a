"""The four operations on push notification configs."""

import asyncio
import re
from contextlib import suppress

from yarl import URL

from ...compat import LEGACY_VERSION
from ...errors import PushNotificationNotSupportedError, TaskNotFoundError
from ...limits import Limits
from ...server import CallContext
from ...tables import push as table
from ...tables.engine import UNKNOWN_TOKEN
from ...types import (
    AgentCard,
    ListTaskPushNotificationConfigsRequest,
    ListTaskPushNotificationConfigsResponse,
    TaskState,
)
from ...types import TaskPushNotificationConfig as Config
from ..identity import invalid, is_storable, new_id, require_storable
from ..store.base import Head, Store, Webhook
from .delivery import Pusher
from .guard import RefusedAddressError

_HEADER_VALUE = re.compile(rf"[ -~]{{0,{table.MAX_FIELD_LENGTH}}}")
_AUTH_SCHEME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,64}")
# URL parsers repair odd text in different ways, and another language's replica may deliver.
_PLAIN_URL = re.compile(r"https?://[^/\\\s][^\\\s]*", re.IGNORECASE)


class Configs:
    """Keeps the webhooks of tasks that the caller has been shown to own."""

    def __init__(self, card: AgentCard, store: Store, pusher: Pusher, limits: Limits) -> None:
        self._enabled = bool(card.capabilities.push_notifications)
        self._store = store
        self._pusher = pusher
        self._limits = limits

    async def check(self, config: Config, call: CallContext, prefix: str = "") -> None:
        """Refuses a config that could not or must not be delivered to."""
        if not self._enabled:
            raise PushNotificationNotSupportedError
        require_storable(f"{prefix}id", config.id)
        secrets = {"token": config.token}
        if authentication := config.authentication:
            secrets["authentication.credentials"] = authentication.credentials
            if not _AUTH_SCHEME.fullmatch(authentication.scheme):
                raise invalid(f"{prefix}authentication.scheme", table.BAD_SCHEME)
        for field, value in secrets.items():
            if not _HEADER_VALUE.fullmatch(value or ""):
                raise invalid(f"{prefix}{field}", table.bad_secret(table.MAX_FIELD_LENGTH))
        host = _host_of(config.url)
        if host is None:
            raise invalid(f"{prefix}url", table.BAD_URL)
        guard = self._pusher.guard if call.caller else self._pusher.anonymous_guard
        try:
            # A name that does not resolve yet may later. Each delivery checks again.
            with suppress(OSError, UnicodeError):
                await asyncio.wait_for(guard.addresses(host), table.RESOLVE_SECONDS)
        except RefusedAddressError:
            fault = table.PRIVATE_URL if call.caller else table.UNLISTED_URL
            raise invalid(f"{prefix}url", fault) from None

    async def attach(
        self, head: Head, config: Config, call: CallContext, *, is_late: bool = False
    ) -> Config:
        """Adds a checked config, or replaces the one with its id, which by default is the task's.

        One that `is_late`, and did not start the turn, may find that the turn has ended.
        """
        position = await self._first_position(head) if is_late else head.version
        webhook_id, limit = config.id or head.id, self._limits.max_webhooks_per_task
        config = config.model_copy(
            update={"id": webhook_id, "task_id": head.id, "tenant": call.tenant}
        )
        webhook = Webhook(head.id, webhook_id, config.to_json(), call.version, position)
        if not await self._store.put_webhook(webhook, limit):
            raise invalid("taskId", table.too_many(limit))
        self._pusher.wake(head.id)
        return config

    def resume(self, head: Head) -> None:
        """Takes up the webhooks of a task that works again."""
        self._pusher.wake(head.id)

    async def create(self, head: Head, config: Config, call: CallContext) -> Config:
        """Adds a webhook, or replaces the one with the same id."""
        await self.check(config, call)
        if not config.id and call.version != LEGACY_VERSION:
            config = config.model_copy(update={"id": new_id()})
        return await self.attach(head, config, call, is_late=True)

    async def get(self, head: Head, webhook_id: str, call: CallContext) -> Config:
        """One of a task's configs."""
        webhooks = await self._store.webhooks(head.id)
        matches = [webhook for webhook in webhooks if webhook.id == webhook_id]
        if not matches and call.version == LEGACY_VERSION and webhook_id == head.id:
            # 0.3 lets a caller leave the id out, which the mapping turns into the task's.
            matches = webhooks
        if not matches:
            raise TaskNotFoundError(table.NO_SUCH_WEBHOOK)
        return Config.from_json(matches[0].config)

    async def page(
        self, head: Head, request: ListTaskPushNotificationConfigsRequest
    ) -> ListTaskPushNotificationConfigsResponse:
        """A task's configs, the oldest first. A page's token is the count of those before it."""
        if request.page_size < 0:
            raise invalid("pageSize", table.NEGATIVE)
        if not re.fullmatch("[0-9]{0,9}", request.page_token or ""):
            raise invalid("pageToken", UNKNOWN_TOKEN)
        webhooks = await self._store.webhooks(head.id)
        start = int(request.page_token or 0)
        stop = start + (request.page_size or len(webhooks))
        return ListTaskPushNotificationConfigsResponse(
            configs=[Config.from_json(w.config) for w in webhooks[start:stop]],
            next_page_token=str(stop) if stop < len(webhooks) else None,
        )

    async def delete(self, head: Head, webhook_id: str) -> None:
        """Removes a webhook, if the task has it."""
        if is_storable(webhook_id):
            await self._store.delete_webhook(head.id, webhook_id)

    async def _first_position(self, head: Head) -> int:
        """A webhook that comes after the end of a turn still hears how it ended."""
        if head.state == TaskState.WORKING:
            return head.version
        start = max(0, head.version - len(head.status))
        last = await self._store.read(head.id, start, head.version, "status")
        return head.version - sum(entry.size for entry in last[-1:])


def _host_of(text: str) -> str | None:
    if len(text) > table.MAX_FIELD_LENGTH or not _PLAIN_URL.fullmatch(text):
        return None
    try:
        url = URL(text)
    except ValueError:
        return None
    return None if "@" in url.raw_authority else url.raw_host
