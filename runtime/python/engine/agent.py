"""An agent: a card and a handler, served."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Unpack

from ..core.settings import setting
from ..limits import Limits
from ..protocol import JSONRPC_BINDING, PROTOCOL_VERSION
from ..server import Presence, Server, ServerOptions, Service, serve
from ..types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill
from .context import Admission, Admit, Handler
from .deferred import DeferredTask
from .push.guard import Guard
from .service import Engine
from .settings import CancelHook, Hook, Settings
from .store import Store, create_store
from .store.base import StoreSetupError


def default_card(name: str) -> AgentCard:
    """The card of an agent that is given only a name. The server replaces its interfaces."""
    description = f"The {name} agent."
    return AgentCard(
        name=name,
        description=description,
        version="1.0.0",
        supported_interfaces=[
            AgentInterface(
                url="/", protocol_binding=JSONRPC_BINDING, protocol_version=PROTOCOL_VERSION
            )
        ],
        capabilities=AgentCapabilities(streaming=True, push_notifications=True),
        default_input_modes=["*/*"],
        default_output_modes=["text/plain", "application/json"],
        skills=[AgentSkill(id=name, name=name, description=description, tags=[name])],
    )


class Agent(Server):
    """An ASGI app that runs `handler` for each message, and does the rest of A2A itself.

    >>> async def hello(message: Message, context: Context) -> str:
    ...     return f"Hello, {message.text}"
    >>> Agent("hello", hello).serve()

    Args:
        card: The agent's card, or only its name. Agents in one database are told apart by name.
        handler: Handles every message. Give either this or `admit`.
        admit: Chooses a handler for each message, or refuses it, before anything is stored.
        extended_card: The card that authenticated callers can ask for.
        database_url: `memory:`, `sqlite:PATH` or `postgres://...`. Defaults to `DATABASE_URL`,
            then to memory.
        store: A store of your own, in place of `database_url`.
        retention_seconds: How long finished tasks are kept. Defaults to `RETENTION_SECONDS`,
            then to for ever.
        question_timeout_seconds: How long a task waits for its caller before it is canceled.
            Defaults to `QUESTION_TIMEOUT_SECONDS`, then to for ever.
        webhook_allow: Hosts, addresses and networks that webhooks may reach although they are
            not public. Defaults to the comma-separated `WEBHOOK_ALLOW`.
        anonymous_listing: Lets anonymous callers list tasks, and so see each other's.
        on_start: Runs before the first call.
        on_stop: Runs after the last handler.
        on_cancel: Runs in the background when a task is canceled while it waits or is deferred,
            which no handler sees. It gets the task as it stood before.
        wrap: Is given the engine, and returns the `Service` to serve in its place.
    """

    def __init__(
        self,
        card: str | AgentCard,
        handler: Handler | None = None,
        *,
        admit: Admit | None = None,
        extended_card: AgentCard | None = None,
        database_url: str | None = None,
        store: Store | None = None,
        retention_seconds: float | None = None,
        question_timeout_seconds: float | None = None,
        webhook_allow: Sequence[str] | None = None,
        anonymous_listing: bool = False,
        on_start: Hook | None = None,
        on_stop: Hook | None = None,
        on_cancel: CancelHook | None = None,
        wrap: Callable[[Service], Service] | None = None,
        **options: Unpack[ServerOptions],
    ) -> None:
        admission = Admission(handler) if handler else admit
        if admission is None or (handler and admit):
            raise TypeError("An agent takes either a handler or an admit hook.")
        if isinstance(card, str):
            card = default_card(card)
        if extended_card:
            card, extended_card = map(_offering_extended_card, (card, extended_card))
        store = store or setting(database_url or None, "DATABASE_URL", create_store)
        settings = Settings(
            card=card,
            extended_card=extended_card,
            admit=admission,
            limits=options.get("limits") or Limits(),
            store=store or create_store("memory:"),
            retention_seconds=setting(retention_seconds, "RETENTION_SECONDS", _seconds),
            question_timeout_seconds=setting(
                question_timeout_seconds, "QUESTION_TIMEOUT_SECONDS", _seconds
            ),
            guard=setting(webhook_allow, "WEBHOOK_ALLOW", Guard) or Guard(()),
            anonymous_listing=anonymous_listing,
            on_start=on_start,
            on_stop=on_stop,
            on_cancel=on_cancel,
        )
        engine = self._engine = Engine(settings)
        if wrap:
            engine.shortcuts = {}
        super().__init__(wrap(engine) if wrap else engine, card, **options)

    async def take(self, task_id: str) -> DeferredTask:
        """The handle of a deferred task, whoever owns it. Raises `TaskNotFoundError`."""
        if not self._engine.has_started:
            await self.start()
        return await self._engine.take(task_id)

    def serve(
        self, *, host: str | None = None, port: int | None = None, presence: Presence | None = None
    ) -> None:
        """Listens on `HOST` and `PORT` until the process is told to stop, then drains."""
        try:
            serve(self, host=host, port=port, presence=presence)
        except StoreSetupError as error:
            raise SystemExit(str(error)) from None


def _offering_extended_card(card: AgentCard) -> AgentCard:
    capabilities = card.capabilities.model_copy(update={"extended_agent_card": True})
    return card.model_copy(update={"capabilities": capabilities})


def _seconds(given: str | float) -> float:
    with suppress(ValueError):
        if 0 < float(given) < math.inf:
            return float(given)
    raise ValueError(f"The time must be a positive number of seconds, not {given!r}.")
