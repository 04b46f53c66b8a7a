"""Translating calls, their results and webhook bodies between 0.3 and 1.0."""

from typing import Any

from ..errors import MethodNotFoundError, UnsupportedOperationError
from ..protocol import OPERATIONS, Operation
from .card import dual_card, upgrade_card
from .mapping import MAPPING
from .read import read
from .rules import Method
from .write import write

_METHODS = {method["operation"]: method for method in MAPPING["methods"]}
_OPERATIONS = {_METHODS[it.name]["name"]: it for it in OPERATIONS if it.name in _METHODS}


def legacy_operation(method: str) -> Operation[Any, Any] | None:
    """The operation that a 0.3 method stands for."""
    return _OPERATIONS.get(method)


def replacement_for(method: str) -> str | None:
    """For a first-generation method such as `tasks/send`, a sentence that names its replacement."""
    for it in MAPPING["methods"]:
        if it.get("retired") == method:
            return f"{method} is from A2A 0.1: call {it['operation']} ({it['name']} in A2A 0.3)"
    return None


def upgrade_request(method: str, params: Any) -> tuple[Operation[Any, Any], Any]:
    """Turns a 0.3 call into its operation and 1.0 parameters.

    Raises:
        MethodNotFoundError: 0.3 has no such method.
    """
    operation = legacy_operation(method)
    if operation is None:
        raise MethodNotFoundError(replacement_for(method) or "A2A 0.3 has no such method")
    return operation, read(_method(operation)["request"], {} if params is None else params)


def downgrade_request(operation: Operation[Any, Any], params: Any) -> tuple[str, Any]:
    """Turns a 1.0 call into its 0.3 method and parameters.

    Raises:
        UnsupportedOperationError: 0.3 lacks the operation.
    """
    method = _method(operation)
    return method["name"], write(method["request"], params)


def upgrade_response(operation: Operation[Any, Any], result: Any, *, is_rest: bool = False) -> Any:
    """Turns the result of a 0.3 call, or an event of its stream, into 1.0. HTTP+JSON's differ."""
    type_name = _method(operation)["response"]
    if type_name == "AgentCard" and isinstance(result, dict):
        return upgrade_card(result)
    return read(f"Proto{type_name}" if is_rest else type_name, result)


def downgrade_route(operation: Operation[Any, Any], params: Any) -> tuple[str, Any]:
    """The path and the body of a call over 0.3's HTTP+JSON.

    Raises:
        UnsupportedOperationError: 0.3 lacks the operation.
    """
    body = write("Proto" + _method(operation)["request"], params)
    return "/v1" + operation.routes[0].path.replace("extendedAgentCard", "card"), body


def downgrade_response(operation: Operation[Any, Any], result: Any) -> Any:
    """Turns the result of an operation, or one event of its stream, into 0.3."""
    type_name = _method(operation)["response"]
    return dual_card(result) if type_name == "AgentCard" else write(type_name, result)


def upgrade_event(event: Any) -> Any:
    """Turns a webhook's body, of either version, into a `StreamResponse`."""
    return read("StreamResponse", event)


def downgrade_event(event: Any) -> Any:
    """Turns a `StreamResponse` into 0.3."""
    return write("StreamResponse", event)


def _method(operation: Operation[Any, Any]) -> Method:
    if operation.name not in _METHODS:
        raise UnsupportedOperationError(f"A2A 0.3 has no {operation.name}")
    return _METHODS[operation.name]
