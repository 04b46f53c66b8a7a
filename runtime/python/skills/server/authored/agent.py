"""An agent whose skills are decorated functions."""

import inspect
import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, Unpack, overload

from pydantic.alias_generators import to_camel
from pydantic_core import to_jsonable_python

from ....engine import Admit, Handler
from ....engine.agent import Agent as PlainAgent
from ....engine.settings import AgentOptions
from ....types import AgentCard, SecurityRequirement
from ...media_types import PartType
from ...skill import AnySkill, Ask, Skill
from ..route import Route
from ..router import Router
from .card import ROLES, answer_role, card_of, media_type, self_contained
from .contract import Declaration, contract_of
from .signature import signature_of

Function = TypeVar("Function", bound=Callable[..., object])


class SkillKeys(TypedDict, total=False):
    """What a skill's function does not say. Each is the key of a contract's skill."""

    id: str
    """By default the function's name."""
    name: str
    description: str
    """By default the function's docstring."""
    tags: Sequence[str]
    timeout_seconds: int
    security_requirements: Sequence[SecurityRequirement | Mapping[str, Any]]
    extended_only: bool
    input_files: Sequence[str]
    output_files: Sequence[str]


class Agent(PlainAgent):
    """An ASGI app that runs your handler or your skills, and does the rest of A2A itself.

    >>> agent = Agent("desk", version="1.0.0")
    >>> @agent.skill
    ... async def greet(name: str) -> str:
    ...     return f"Hello, {name}"
    >>> agent.serve()

    Args:
        card: The agent's name or, if it has no `version`, its whole card.
        handler: Handles every message that calls no skill.
        version: Lets the agent have skills. Its first number is part of their media types.
        description: What an agent with skills is for.
        contract: Other keys of that agent's contract, such as `securitySchemes` or `id`.
        admit: In place of a handler and skills, chooses a handler for each message.
        extended_card: The card that authenticated callers can ask for, beside a whole card.
    """

    def __init__(
        self,
        card: str | AgentCard,
        handler: Handler | None = None,
        *,
        version: str | None = None,
        description: str | None = None,
        contract: Mapping[str, Any] | None = None,
        admit: Admit | None = None,
        extended_card: AgentCard | None = None,
        **options: Unpack[AgentOptions],
    ) -> None:
        self._keys: dict[str, Any] | None = None
        self._declared: dict[str, Declaration] = {}
        is_plain = handler or admit or not isinstance(card, str)
        if is_plain and version is None and description is None and contract is None:
            super().__init__(card, handler, admit=admit, extended_card=extended_card, **options)
            return
        if not isinstance(card, str) or admit or extended_card:
            raise TypeError("An agent with a version takes only a name: its cards are derived.")
        if not re.match(r"[vV]?[0-9]", version or ""):
            raise TypeError(
                'An agent takes a handler or, to have skills, a version such as "1.0.0".'
            )
        about = {"description": description} if description else {}
        self._keys = {"name": card, "version": version, **about, **_as_json(contract or {})}
        self._on_message, self._options = handler, options

    @overload
    def skill(self, function: Function, /) -> Function: ...
    @overload
    def skill(
        self, /, *, examples: Sequence[object] | None = None, **keys: Unpack[SkillKeys]
    ) -> Callable[[Function], Function]: ...
    def skill(
        self,
        function: Function | None = None,
        /,
        *,
        examples: Sequence[object] | None = None,
        **keys: Unpack[SkillKeys],
    ) -> Any:
        """Makes a function a skill, whose annotations give its types. `examples` are inputs."""
        if function is None:
            return partial(self.skill, examples=examples, **keys)
        if self._keys is None:
            raise TypeError(
                'To have skills, an agent needs a version: Agent(NAME, version="1.0.0").'
            )
        if "pipeline" in vars(self) or "skills" in vars(self):
            raise RuntimeError("A skill must be added before the agent is first used.")
        if unknown := keys.keys() - SkillKeys.__optional_keys__:
            raise TypeError(f"A skill has no option {min(unknown)!r}")
        own = {"id": function.__name__, "description": inspect.getdoc(function), **keys}
        given = {to_camel(key): _as_json(value) for key, value in own.items() if value}
        if given["id"] in self._declared:
            raise ValueError(f"The agent already has the skill {given['id']}.")
        self._declared[given["id"]] = Declaration(given, signature_of(function), examples)
        return function

    @cached_property
    def skills(self) -> dict[str, AnySkill]:
        """Each skill by its id, as a `DeferredSkill` and a test's `SkillContext` take it."""
        return {route.skill.id: route.skill for route in self._routes(self.contract())}

    def contract(self) -> dict[str, Any]:
        """The contract that the skills amount to."""
        if self._keys is None or not self._declared:
            raise TypeError("The agent has no skills. Add one with @agent.skill.")
        return contract_of(self._keys, list(self._declared.values()))

    def write_contract(self, path: str | PathLike[str], *, check: bool = False) -> None:
        """Saves the contract as JSON. With `check` it only compares, and raises if stale."""
        file, text = Path(path), json.dumps(self.contract(), indent=2, ensure_ascii=False) + "\n"
        if not check:
            file.write_text(text, encoding="utf-8")
        elif not file.exists() or json.loads(file.read_bytes()) != json.loads(text):
            raise ValueError(f"{file} is out of date. Write it again with write_contract.")

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            # The card depends on every skill, so the server's parts are made when first needed.
            if name in ("pipeline", "router", "_engine"):
                self._assemble()
            return object.__getattribute__(self, name)

    def _routes(self, contract: Mapping[str, Any]) -> list[Route]:
        return [_route(contract, it, self._declared[it["id"]]) for it in contract["skills"]]

    def _assemble(self) -> None:
        contract = self.contract()
        skills = contract["skills"]
        routes = self._routes(contract)
        public = [skill for skill in skills if not skill.get("extendedOnly")]
        extended = card_of(contract, skills) if len(public) < len(skills) else None
        router = Router(card_of(contract, public), extended, routes, self._on_message)
        super().__init__(
            router.card, admit=router.admit, extended_card=router.extended_card, **self._options
        )


def _route(contract: Mapping[str, Any], keys: Mapping[str, Any], declared: Declaration) -> Route:
    signature = declared.signature
    parts: dict[str, PartType[Any]] = {
        key: PartType(media_type(contract, keys, ROLES[key]), payload)
        for key, payload in signature.payloads.items()
    }
    asks = {
        name: Ask(
            answer=PartType(media_type(contract, keys, answer_role(name)), payload),
            schema=self_contained(keys["asks"][name], contract),
        )
        for name, payload in signature.asks.items()
    }
    skill: AnySkill = Skill(
        id=keys["id"],
        input=parts["input"],
        output=parts.get("output"),
        chunk=parts.get("stream"),
        asks=asks,
        input_files=keys.get("inputFiles", ()),
        output_files=keys.get("outputFiles", ()),
        input_metadata=parts.get("inputMetadata"),
        output_metadata=parts.get("outputMetadata"),
        timeout_seconds=keys.get("timeoutSeconds"),
    )
    return Route(skill, signature.handler)


def _as_json(value: object) -> Any:
    return to_jsonable_python(value, by_alias=True)
