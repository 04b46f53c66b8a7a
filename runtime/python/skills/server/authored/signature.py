"""Reads a skill's types from its function's annotations."""

import inspect
from collections.abc import Awaitable, Callable
from types import NoneType, UnionType
from typing import Any, NamedTuple, Never, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, create_model
from typing_extensions import is_typeddict

from ....core.threads import as_async
from ....engine import Context, Outcome
from ..context import SkillContext
from .payload import OwnPayload


class Signature(NamedTuple):
    """A function as a skill."""

    payloads: dict[str, OwnPayload[Any]]
    """By their keys in a contract, such as `input`."""
    asks: dict[str, OwnPayload[Any]]
    handler: Callable[[Any, Any], Awaitable[object]]
    """Calls the function with a request and a context."""


def signature_of(function: Callable[..., object]) -> Signature:
    """One parameter is the input itself, and several are its fields. Another may be a context."""
    name, hints = function.__name__, get_type_hints(function, include_extras=True)
    parameters = inspect.signature(function).parameters
    for key in (*parameters, "return"):
        if key not in hints:
            raise TypeError(f"The skill {name} needs a type annotation for `{key}`.")
    for it in parameters.values():
        if it.kind not in (it.POSITIONAL_OR_KEYWORD, it.KEYWORD_ONLY):
            raise TypeError(f"Each parameter of the skill {name} must be one that can be named.")
    if inspect.isasyncgenfunction(function) or inspect.isgeneratorfunction(function):
        raise TypeError(f"The skill {name} cannot yield. To stream, await `context.chunk`.")
    # A context may be optional, so that the function can also be called without one.
    bare = {key: _without(NoneType, hints[key]) for key in parameters}
    plain = [key for key, it in bare.items() if it is Context]
    typed = [key for key, it in bare.items() if (get_origin(it) or it) is SkillContext]
    inputs = [key for key in parameters if key not in plain + typed]

    types: dict[str, Any] = {"output": _without(Outcome, hints["return"])}
    answers: Any = None
    if typed and (given := get_args(bare[typed[0]])):
        types["stream"], _, answers, types["inputMetadata"], types["outputMetadata"] = given
    payloads = {key: it for key, it in types.items() if it not in (None, NoneType, Never)}
    asks = get_type_hints(answers, include_extras=True) if is_typeddict(answers) else {}
    # Only a field can be left out, so a parameter with a default is one.
    is_whole = len(inputs) == 1 and _default(parameters[inputs[0]]) is ...
    if is_whole:
        payloads["input"] = hints[inputs[0]]
    else:
        fields: dict[str, Any] = {
            _field_name(key): (hints[key], _default(parameters[key])) for key in inputs
        }
        config = ConfigDict(
            extra="ignore" if inputs else "forbid",
            alias_generator={_field_name(key): key for key in inputs}.__getitem__,
        )
        title = f"{name.title().replace('_', '')}Input"
        payloads["input"] = create_model(title, __config__=config, **fields)

    call = as_async(function)

    async def handler(request: Any, context: SkillContext[Any, Any, Any, Any, Any]) -> object:
        own = {key: request if is_whole else getattr(request, _field_name(key)) for key in inputs}
        own |= dict.fromkeys(plain, context.untyped) | dict.fromkeys(typed, context)
        return await call(**own)

    return Signature(
        {key: OwnPayload(it) for key, it in payloads.items()},
        {key: OwnPayload(it) for key, it in asks.items()},
        handler,
    )


def _field_name(parameter: str) -> str:
    """A parameter may have a name that a model reserves, such as `json`. An alias restores it."""
    is_reserved = parameter.startswith(("_", "model_", "Config")) or hasattr(BaseModel, parameter)
    return f"field_{parameter}" if is_reserved else parameter


def _default(parameter: inspect.Parameter) -> object:
    return ... if parameter.default is parameter.empty else parameter.default


def _without(arm: type, annotation: Any) -> Any:
    is_union = get_origin(annotation) in (Union, UnionType)
    kept = tuple(it for it in (get_args(annotation) if is_union else [annotation]) if it is not arm)
    return Union[kept] if kept else None  # noqa: UP007
