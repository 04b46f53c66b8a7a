"""Calls and results between 1.0 and 0.3, in every runtime."""

import copy
import random

import pytest

from a2a_bindings.protocol import OPERATIONS
from compat.runtimes import Refused
from support import LANGUAGES
from support.samples import MESSAGES, Sampler

# The card has tests of its own, and 0.3 cannot list tasks.
SHARED = [it for it in OPERATIONS if it.name not in ("ListTasks", "GetExtendedAgentCard")]
TASK = {"id": "t", "contextId": "c", "status": {"state": "TASK_STATE_WORKING"}}


def without_listed_losses(value, type_name):
    """The value as `docs/versions.md` says that it comes back from 0.3."""
    value = copy.deepcopy(value)
    for key in ("tenant", "pageSize", "pageToken", "nextPageToken"):
        value.pop(key, None)
    if type_name == "SendMessageRequest":
        inline = value.setdefault("configuration", {}).get("taskPushNotificationConfig", {})
        inline.pop("tenant", None)
        inline.pop("taskId", None)
    for config in value.get("configs", []):
        config.pop("tenant", None)
    for part in parts_of(value):
        if "text" in part or "data" in part:
            part.pop("filename", None)
        if "text" in part:
            part.pop("mediaType", None)
        is_marked = "data" in part and ("mediaType" in part or not isinstance(part["data"], dict))
        if is_marked and part.get("metadata") == {}:
            del part["metadata"]
    return value


def parts_of(value):
    if isinstance(value, list):
        for item in value:
            yield from parts_of(item)
    elif isinstance(value, dict):
        yield from value.get("parts", [])
        for key in value.keys() - {"parts", "metadata"}:
            yield from parts_of(value[key])


def samples(model, count):
    sampler = Sampler(random.Random(model.__name__))
    descriptor = MESSAGES.get(model.__name__)
    return [sampler.message(descriptor)[0] for _ in range(count)] if descriptor else [{}]


def agreed(peer, function, *arguments):
    first, *others = (getattr(peer(language), function)(*arguments) for language in LANGUAGES)
    assert others == [first, first]
    return first


@pytest.mark.parametrize("operation", SHARED, ids=lambda it: it.name)
def test_a_request_comes_back_with_only_the_listed_losses(peer, operation):
    for request in samples(operation.request, 40):
        method, params = agreed(peer, "downgrade_request", operation.name, request)
        call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        assert peer("official 0.3").validate("A2ARequest", call) == call
        expected = without_listed_losses(request, operation.request.__name__)
        assert agreed(peer, "upgrade_request", method, params) == [operation.name, expected]


@pytest.mark.parametrize("operation", SHARED, ids=lambda it: it.name)
def test_a_result_comes_back_with_only_the_listed_losses(peer, operation):
    for response in samples(operation.response, 40):
        result = agreed(peer, "downgrade_response", operation.name, response)
        reply = {"jsonrpc": "2.0", "id": 1, "result": result}
        assert peer("official 0.3").validate("JSONRPCResponse", reply) == reply
        expected = without_listed_losses(response, operation.response.__name__)
        assert agreed(peer, "upgrade_response", operation.name, result) == expected


def sent(runtime, parts, **fields):
    message = {"messageId": "m", "role": "user", "parts": parts} | fields
    return runtime.upgrade_request("message/send", {"message": message})[1]["message"]


@pytest.mark.parametrize(
    ("found", "part"),
    [
        ({"text": "a"}, {"text": "a"}),
        ({"type": "text", "text": "a"}, {"text": "a"}),
        ({"kind": "text", "text": "", "file": None, "metadata": None}, {"text": ""}),
        ({"file": {"uri": "u", "mime_type": "a/b"}}, {"url": "u", "mediaType": "a/b"}),
        ({"kind": "file", "file": {"bytes": "YQ==", "uri": None}}, {"raw": "YQ=="}),
        ({"kind": "data", "data": [1]}, {"data": [1]}),
        ({"kind": "data", "data": {"value": 1}}, {"data": {"value": 1}}),
        (
            {"kind": "data", "data": {}, "metadata": {"mimeType": "a/b", "x": 1}},
            {"data": {}, "mediaType": "a/b", "metadata": {"x": 1}},
        ),
        (
            {"kind": "data", "data": {}, "metadata": {"mimeType": 7}},
            {"data": {}, "metadata": {"mimeType": 7}},
        ),
        (
            {"kind": "data", "data": {}, "metadata": {"mime_type": "a/b"}},
            {"data": {}, "metadata": {"mime_type": "a/b"}},
        ),
    ],
)
def test_parts_as_real_senders_write_them(runtime, found, part):
    assert sent(runtime, [found])["parts"] == [part]


def test_free_json_is_never_rewritten(runtime):
    free = {"kind": "message", "role": "user", "parts": [{"kind": "text"}], "state": "working"}
    message = sent(runtime, [{"kind": "data", "data": free, "metadata": free}], metadata=free)
    assert message["metadata"] == free
    assert message["parts"] == [{"data": free, "metadata": free}]


def test_a_media_type_never_overwrites_metadata(runtime):
    part = {"data": {}, "mediaType": "a/b", "metadata": {"mimeType": "c/d"}}
    artifact = {"artifactId": "a", "parts": [part]}
    task = runtime.downgrade_response("GetTask", TASK | {"artifacts": [artifact]})
    assert task["artifacts"][0]["parts"][0]["metadata"] == {"mimeType": "c/d"}


@pytest.mark.parametrize(
    "parts", [[{"kind": "video"}], [{"kind": "text"}], [{"kind": "file", "file": 1}], [None], "a"]
)
def test_a_part_that_makes_no_sense_is_refused(runtime, parts):
    with pytest.raises(Refused, match="parts"):
        sent(runtime, parts)


@pytest.mark.parametrize(
    ("configuration", "returns"),
    [
        ({}, False),
        ({"blocking": None}, False),
        ({"blocking": True}, False),
        ({"blocking": False}, True),
    ],
)
def test_a_call_blocks_unless_it_says_otherwise(runtime, configuration, returns):
    message = {"messageId": "m", "role": "user", "parts": [{"text": "a"}]}
    params = {"message": message, "configuration": configuration}
    _, request = runtime.upgrade_request("message/send", params)
    assert request["configuration"].get("returnImmediately", False) is returns
    del request["configuration"]
    assert runtime.downgrade_request("SendMessage", request)[1]["configuration"]["blocking"] is True


@pytest.mark.parametrize(
    ("state", "final"),
    [("SUBMITTED", False), ("WORKING", False), ("INPUT_REQUIRED", True), ("AUTH_REQUIRED", True)]
    + [(state, True) for state in ("COMPLETED", "FAILED", "CANCELED", "REJECTED")],
)
def test_final_marks_the_event_that_closes_a_stream(runtime, state, final):
    update = {"taskId": "t", "contextId": "c", "status": {"state": f"TASK_STATE_{state}"}}
    assert runtime.downgrade_response("SubscribeToTask", {"statusUpdate": update})["final"] is final


@pytest.mark.parametrize(
    ("found", "state"),
    [("cancelled", "CANCELED"), ("input_required", "INPUT_REQUIRED"), ("unknown", "UNSPECIFIED")],
)
def test_results_as_real_senders_write_them(runtime, found, state):
    status = {"state": found, "timestamp": "2026-07-02T10:30:00.250000"}
    expected = {"state": f"TASK_STATE_{state}", "timestamp": "2026-07-02T10:30:00.250Z"}
    task = runtime.upgrade_response("SendMessage", {"id": "t", "sessionId": "c", "status": status})
    assert task == {"task": TASK | {"status": expected}}
    update = {"task_id": "t", "context_id": "c", "status": status}
    event = runtime.upgrade_response("SendStreamingMessage", update)
    assert event == {"statusUpdate": {"taskId": "t", "contextId": "c", "status": expected}}


def test_a_config_without_an_id_has_its_tasks(runtime):
    _, request = runtime.upgrade_request("tasks/pushNotificationConfig/get", {"id": "t"})
    assert request == {"taskId": "t", "id": "t"}


def test_what_0_3_lacks_is_refused(runtime):
    with pytest.raises(Refused, match=r"A2A 0\.3 has no ListTasks"):
        runtime.downgrade_request("ListTasks", {})
    with pytest.raises(Refused, match=r"call SendStreamingMessage \(message/stream"):
        runtime.upgrade_request("tasks/sendSubscribe", {})
