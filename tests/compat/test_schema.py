"""The JSON Schema of 0.3, which the generator derives from the mapping."""

import json

import pytest
from jsonschema import Draft202012Validator

from compat.cards import current, legacy, secured
from compat.test_mapping import SHARED, samples
from support import GENERATED


def validator(type_name):
    schema = json.loads((GENERATED / "json-schema/a2a-0.3.schema.json").read_text())
    return Draft202012Validator(schema | {"$ref": f"#/$defs/{type_name}"})


@pytest.mark.parametrize("operation", SHARED, ids=lambda it: it.name)
def test_what_is_written_is_valid(peer, operation):
    requests, results = (validator(it.__name__) for it in (operation.request, operation.response))
    for request in samples(operation.request, 10):
        requests.validate(peer("python").downgrade_request(operation.name, request)[1])
    for response in samples(operation.response, 10):
        results.validate(peer("python").downgrade_response(operation.name, response))


def test_cards(peer):
    cards = validator("AgentCard")
    cards.check_schema(cards.schema)
    cards.validate(legacy())
    cards.validate(peer("python").publish_card(secured()))
    assert not cards.is_valid(current())
    assert not cards.is_valid(legacy(securitySchemes={"key": {"type": "apiKey", "name": "Key"}}))


@pytest.mark.parametrize(
    "change",
    [
        {"kind": "task"},
        {"role": "ROLE_USER"},
        {"parts": [{"text": "a"}]},
        {"parts": [{"kind": "file", "file": {"name": "a"}}]},
        {"parts": [{"kind": "data", "data": [1]}]},
    ],
)
def test_other_forms_of_a_message_are_invalid(change):
    parts = [{"kind": "text", "text": "a"}]
    message = {"kind": "message", "messageId": "m", "role": "user", "parts": parts}
    assert validator("Message").is_valid(message)
    assert not validator("Message").is_valid(message | change)
