"""Asks a registry agent which agents meet a query."""

from dataclasses import asdict

from pydantic import BaseModel, ValidationError
from pydantic.alias_generators import to_camel

from ..client import Client
from ..errors import InvalidAgentResponseError
from ..types import Part, Task
from .ranking import Query

_SKILL = "search"
_MAX_AGENTS = 100


class _Agent(BaseModel):
    url: str


class _Found(BaseModel):
    agents: list[_Agent]


async def search(registry: Client, query: Query) -> list[str]:
    """The URLs that the registry's typed skill `search` gives for `query`."""
    modes = [m for each in registry.card.skills if each.id == _SKILL for m in each.input_modes]
    media_type = next((mode for mode in modes if mode.endswith("json")), None)
    given = {to_camel(name): value for name, value in asdict(query).items() if value is not None}
    answer = await registry.send(Part(data=given | {"limit": _MAX_AGENTS}, media_type=media_type))
    holders = answer.artifacts if isinstance(answer, Task) else [answer]
    data = [part.data for holder in holders for part in holder.parts if part.data is not None]
    try:
        found = _Found.model_validate(data[-1] if data else None)
    except ValidationError:
        raise InvalidAgentResponseError("The registry's search gave no list of agents") from None
    return [agent.url for agent in found.agents[:_MAX_AGENTS]]
