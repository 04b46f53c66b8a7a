"""An agent that hands each message to the typed skill that it calls."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar, Unpack

from ...core.threads import as_async
from ...engine import Handler, Outcome
from ...engine.settings import AgentOptions
from ...types import AgentCard
from ..skill import AnySkill
from .authored.agent import Agent
from .route import Route
from .router import Router
from .versions import Versions

Output = TypeVar("Output")

Returns: TypeAlias = Output | Outcome | Awaitable[Output | Outcome]
"""What the method of a typed skill gives, be it an `async def` or a plain `def`."""
Routes: TypeAlias = Mapping[AnySkill, Callable[[Any, Any], object]]


class SkillAgent(Agent):
    """The base of each generated agent."""

    def __init__(
        self,
        card: AgentCard,
        routes: Routes,
        *,
        on_message: Handler | None,
        message_timeout_seconds: int | None = None,
        extended_card: AgentCard | None = None,
        earlier: Sequence["SkillAgent"] = (),
        **options: Unpack[AgentOptions],
    ) -> None:
        served = [Route(skill, as_async(handler)) for skill, handler in routes.items()]
        router = Router(card, extended_card, served, on_message, message_timeout_seconds)
        older = [version for agent in earlier for version in agent._versions]
        self._versions: list[Router] = [router, *older]
        front = Versions(router, older) if older else router
        super().__init__(
            front.card, admit=front.admit, extended_card=front.extended_card, **options
        )
