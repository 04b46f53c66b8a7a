"""Reads what an agent answers over HTTP: a result, which may need repairs, or an error."""

import logging
import re
from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from ...compat.answers import AnswerRepair
from ...core import wire
from ...errors import A2AError, InvalidAgentResponseError, from_jsonrpc, from_status
from ...tables import client as table
from ...types import StreamResponse
from ..errors import not_run
from ..transport import ClientCall
from ..urls import origin
from .binding import Binding
from .exchange import HttpResponse, retry_after

_log = logging.getLogger(__package__)


class AnswerReader:
    """Reads the answers of one call. `logged` has the repairs that need not be logged again."""

    def __init__(self, call: ClientCall, binding: Binding, logged: set[str]) -> None:
        self._call = call
        self._upgrade = binding.upgrade
        self._logged = logged
        self._ids: dict[str, str | None] = {}
        self._repair: AnswerRepair | None = None

    def read(self, body: bytes) -> Any:
        """The result or the event in a body, or None for an event to skip."""
        operation = self._call.operation
        validate = operation.response.__pydantic_validator__.validate_python
        try:
            result = _result(wire.load_json(body or b"{}", "answer"))
            result = self._upgrade(operation, result) if self._upgrade else result
            try:
                answer = validate(result)
            except ValidationError:
                answer = None if (result := self._repaired(result)) is None else validate(result)
        except ValidationError as error:
            text = table.malformed(operation.name, wire.violations(error)[0])
            raise InvalidAgentResponseError(text) from None
        if operation.streaming and answer and not self._ids:
            self._ids = _ids_of(answer)
        return answer

    def _repaired(self, result: Any) -> Any:
        operation, request = self._call.operation, self._call.request
        if self._repair is None:
            message = getattr(request, "message", None)
            task_id = message.task_id if message else getattr(request, "id", None)
            self._repair = AnswerRepair({"taskId": task_id})
        repair = self._repair
        repair.ids = self._ids or repair.ids
        repaired = repair.repair(operation.response.__name__, result)
        if news := sorted(repair.notes - self._logged):
            self._logged.update(news)
            agent = origin(self._call.interface.url)
            _log.warning("%s", table.repaired(operation.name, agent, ", ".join(news)))
        return repaired


def _ids_of(event: StreamResponse) -> dict[str, str | None]:
    """The ids that an event gives, if it names its task."""
    holder: Any = event.task or event.status_update or event.artifact_update or event.message
    task_id = holder.id if event.task else holder.task_id
    ids = {"taskId": task_id, "contextId": holder.context_id}
    return {} if task_id in (None, table.UNKNOWN_ID) else ids


def http_error(response: HttpResponse, body: bytes, secrets: Iterable[str]) -> A2AError:
    """The error in a failed response, be it in either binding's form or a proxy's page."""
    status = response.status
    try:
        document = wire.load_json(body, "answer")
    except ValidationError:
        document = {}
    found = document.get("error") if isinstance(document, dict) else None
    if not isinstance(found, dict):
        excerpt = _excerpt(body, [*secrets, response.url.partition("?")[2]])
        document, found = {}, {"message": table.http_status("The agent", status) + excerpt}
    # A gateway's failure counts as the agent being unavailable.
    meant = 503 if status in (502, 504) else status
    error = from_status(meant, {"details": found.get("data"), **found})
    # On JSON-RPC only a transport's status says more than the code.
    if "jsonrpc" in document and not error.is_transport:
        error = from_jsonrpc(found)
    error.retry_after = retry_after(response)
    # A proxy's 503 proves nothing. Only the agent's own, with both marks, is a promise.
    promised = (
        status == 503
        and error.retry_after is not None
        and any(detail.get("reason") == error.reason for detail in error.details)
    )
    return not_run(error) if promised else error


def _excerpt(body: bytes, secrets: list[str]) -> str:
    """The start of a body, as one printable line without the secrets that it may quote."""
    text = body[: 2**16].decode(errors="replace")
    words = [it for each in secrets for it in re.split("[ ;=&]", each)]
    for secret in filter(None, secrets + [it for it in words if len(it) >= table.SECRET_CHARS]):
        text = text.replace(secret, "*")
    line = re.sub(r"[\0- \x7f-\x9f]+", " ", text).strip()[: table.EXCERPT_CHARS]
    return line and f": {line}"


def _result(document: Any) -> Any:
    """What an answer holds, in an envelope of JSON-RPC or not."""
    if not isinstance(document, dict):
        return [] if document is None else document
    if (error := document.get("error")) is None:
        return document.get("result", document) or {}
    code = error.get("code") if isinstance(error, dict) else None
    status = code if isinstance(code, int) else 500
    raise from_jsonrpc(error) if "jsonrpc" in document else from_status(status, document)
