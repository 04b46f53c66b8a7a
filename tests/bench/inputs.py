"""What the programs are given. It is the same on every run."""

import base64
import json
import random
import uuid

from .programs import BUILD

_random = random.Random(0)
_WORDS = ["the", "of", "agent", "report", "quarter", "revenue", "rose", "by", "naïve", "forecast"]


def _prose(words):
    return " ".join(_random.choices(_WORDS, k=words))


def _id():
    return str(uuid.UUID(int=_random.getrandbits(128), version=4))


def order(lines):
    """The input of the contract's skill."""
    items = [{"sku": f"ABC-{index:04}", "quantity": index + 1} for index in range(lines)]
    return {"customer": "ACME", "currency": "EUR", "lines": items}


def order_parts(lines):
    return [{"data": order(lines), "mediaType": "application/vnd.echo.order.input.v1+json"}]


def encode(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def save(name, value):
    """Writes a value as JSON and returns the file's path."""
    path = BUILD / f"{name}.json"
    path.write_text(encode(value))
    return str(path)


def send(parts, message_id="$UUID", **fields):
    """The parameters of a send. The load generator puts a new id in the place of `$UUID`."""
    return {"message": {"messageId": message_id, "role": "ROLE_USER", "parts": parts, **fields}}


def call(method, parameters):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}


def _message(index, **ids):
    data = {"step": index, "score": _random.random(), "labels": _prose(3).split(), "final": False}
    return {
        "messageId": _id(),
        **ids,
        "role": "ROLE_AGENT" if index % 2 else "ROLE_USER",
        "parts": [{"text": _prose(25)}, {"data": data, "mediaType": "application/json"}],
        "metadata": {"traceId": _id()},
    }


def _task():
    task_id, context_id = _id(), _id()
    return {
        "id": task_id,
        "contextId": context_id,
        "status": {"state": "TASK_STATE_COMPLETED", "timestamp": "2030-01-31T12:00:00.123Z"},
        "artifacts": [{"artifactId": _id(), "name": "report", "parts": [{"text": _prose(100)}]}],
        "history": [_message(index, contextId=context_id, taskId=task_id) for index in range(100)],
    }


def _card():
    skills = [
        {
            "id": f"skill-{index}",
            "name": _prose(3),
            "description": _prose(25),
            "tags": _prose(4).split(),
            "examples": [_prose(8), _prose(8)],
            "inputModes": ["text/plain", "application/json"],
        }
        for index in range(20)
    ]
    return {
        "name": "Analyst",
        "description": _prose(30),
        "version": "1.0.0",
        "supportedInterfaces": [
            {"url": "https://agent.example", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
        ],
        "provider": {"url": "https://example.com", "organization": "Example"},
        "capabilities": {"streaming": True, "pushNotifications": True},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/plain"],
        "skills": skills,
    }


SMALL_PARTS = [{"text": "What was the revenue in the last quarter?"}]
# Just under the 100 KB that the JavaScript SDK's server accepts.
LARGE_PARTS = [{"text": _prose(160)} for _ in range(90)]
_FILE = {"raw": base64.b64encode(_random.randbytes(750_000)).decode(), "mediaType": "image/png"}

DOCUMENTS = {
    "request": ("SendMessageRequest", send(SMALL_PARTS, _id(), contextId=_id())),
    "card": ("AgentCard", _card()),
    "task": ("Task", _task()),
    "file": ("SendMessageRequest", send([_FILE], _id())),
}
