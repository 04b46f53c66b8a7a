"""An agent: a card and a handler, served."""

from typing import Any, Unpack

from ..protocol import JSONRPC_BINDING, PROTOCOL_VERSION
from ..server import Presence, Server, ServerOptions, serve
from ..types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill
from .context import Admission, Admit, Handler
from .deferred import DeferredTask
from .service import Engine
from .settings import AgentOptions, Settings
from .store.base import StoreSetupError

_ENGINE_OPTIONS = AgentOptions.__optional_keys__ - ServerOptions.__optional_keys__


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
    """

    def __init__(
        self,
        card: str | AgentCard,
        handler: Handler | None = None,
        *,
        admit: Admit | None = None,
        extended_card: AgentCard | None = None,
        **options: Unpack[AgentOptions],
    ) -> None:
        admission = Admission(handler) if handler else admit
        if admission is None or (handler and admit):
            raise TypeError("An agent takes either a handler or an admit hook.")
        if isinstance(card, str):
            card = default_card(card)
        if extended_card:
            card, extended_card = map(_offering_extended_card, (card, extended_card))
        engine = self._engine = Engine(Settings(card, extended_card, admission, options))
        if wrap := options.get("wrap"):
            engine.shortcuts = {}
        others: Any = {name: it for name, it in options.items() if name not in _ENGINE_OPTIONS}
        super().__init__(wrap(engine) if wrap else engine, card, **others)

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
