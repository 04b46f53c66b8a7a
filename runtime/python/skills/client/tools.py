"""Typed skills as tools, for a model's framework in this process."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...client import Client
from ..media_types import schemas_of
from ..skill import AnySkill
from ..structured_input import Question
from .call import SkillCall, opening_message


@dataclass(frozen=True, slots=True)
class Tool:
    """A skill in the terms that every framework has for a tool."""

    name: str
    description: str
    input_schema: dict[str, Any]
    """Always an object's. Any other input is its one property, `input`."""
    call: Callable[..., Awaitable[Any]]
    """Takes the properties as keyword arguments, and gives the output as JSON."""


def tools_of(
    client: Client, skills: Mapping[str, AnySkill], answer: Callable[[Question], object] | None
) -> list[Tool]:
    """A tool for each of the skills that the agent's card shows."""

    async def call(skill: AnySkill, is_wrapped: bool, /, **arguments: object) -> object:
        request = arguments.get("input") if is_wrapped else arguments
        message = opening_message(skill, request, {}, None)
        answers = dict.fromkeys(skill.asks, answer) if answer else None
        output = await SkillCall(client, skill, message, answers, {})
        return skill.output and skill.output.payload.dump(output)

    schemas, tools = schemas_of(client.card), []
    descriptions = {skill.id: skill.description for skill in client.card.skills}
    for name, skill in skills.items():
        if (given := schemas.get(skill.input.media_type.lower())) is None:
            continue
        root = dict(given)
        shared = {"$defs": root.pop("$defs")} if "$defs" in root else {}
        # Models' APIs do not follow a reference at the top.
        named = shared.get("$defs", {}).get(root.get("$ref", "").rpartition("/")[2], root)
        is_wrapped = named.get("type") != "object"
        wrapper = {"type": "object", "properties": {"input": root}, "required": ["input"]}
        schema = (wrapper if is_wrapped else named) | shared
        description = descriptions.get(skill.id, name)
        tools.append(Tool(name, description, schema, partial(call, skill, is_wrapped)))
    return tools
