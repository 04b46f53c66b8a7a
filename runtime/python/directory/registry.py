"""Calls the typed skills of a registry agent."""

from dataclasses import asdict

from pydantic.alias_generators import to_camel

from ..client import Client, ClientError
from ..compat.places import find
from ..errors import InvalidAgentResponseError
from ..types import Part, Task, TaskState
from .ranking import Query

_MAX_AGENTS = 100


async def call(registry: Client, skill: str, data: dict[str, object]) -> object:
    """The output of a skill, which is selected by the media type that the card gives it."""
    modes = [m for each in registry.card.skills if each.id == skill for m in each.input_modes]
    media_type = next((mode for mode in modes if mode.endswith("json")), None)
    answer = await registry.send(Part(data=data, media_type=media_type))
    if isinstance(answer, Task) and answer.status.state is not TaskState.COMPLETED:
        reason = answer.status.message.text if answer.status.message else answer.status.state
        raise ClientError(f"The registry did not {skill}: {reason}")
    holders = answer.artifacts if isinstance(answer, Task) else [answer]
    found = [part.data for holder in holders for part in holder.parts if part.data is not None]
    return found[-1] if found else None


async def search(registry: Client, query: Query) -> list[str]:
    """The URLs that the registry's typed skill `search` gives for `query`."""
    given = {to_camel(name): value for name, value in asdict(query).items() if value is not None}
    found = await call(registry, "search", given | {"limit": _MAX_AGENTS})
    agents = find(found, "agents")
    if isinstance(agents, list) and all(isinstance(find(it, "url"), str) for it in agents):
        return [agent["url"] for agent in agents[:_MAX_AGENTS]]
    raise InvalidAgentResponseError("The registry's search gave no list of agents")
