"""What a hand-written 0.3 client sees of each of our servers."""

from uuid import uuid4

import httpx
import pytest

EXTENSION = "https://extensions.example/echo"


@pytest.fixture(scope="module")
def call(agent):
    with httpx.Client(trust_env=False) as http:

        def post(method, params, headers=None):
            body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            return http.post(agent.url, json=body, headers=headers)

        yield post


def hello(**fields):
    parts = [{"type": "text", "text": "hello"}]
    return {"message": {"messageId": str(uuid4()), "role": "user", "parts": parts} | fields}


@pytest.mark.parametrize("headers", [{}, {"A2A-Version": "0.3"}, {"A2A-Version": "0.2"}])
def test_a_message_without_a_kind_blocks_and_is_answered_in_0_3(call, headers):
    task = call("message/send", hello(), headers).json()["result"]
    assert (task["kind"], task["status"]["state"]) == ("task", "completed")
    assert task["artifacts"][0]["parts"] == [{"kind": "text", "text": "hello"}]


def test_extensions_use_the_old_header(call):
    response = call("message/send", hello(), {"X-A2A-Extensions": f"urn:other, {EXTENSION}"})
    assert response.headers["X-A2A-Extensions"] == EXTENSION


@pytest.mark.parametrize("params", [hello(role="system"), hello(parts=[{"kind": "x"}]), {}, None])
def test_bad_parameters_are_refused(call, params):
    assert call("message/send", params).json()["error"]["code"] == -32602


@pytest.mark.parametrize(
    ("method", "replacement"),
    [
        ("tasks/send", "message/send"),
        ("tasks/sendSubscribe", "message/stream"),
        ("tasks/pushNotification/set", "tasks/pushNotificationConfig/set"),
        ("tasks/pushNotification/get", "tasks/pushNotificationConfig/get"),
    ],
)
def test_a_first_generation_method_is_told_its_replacement(call, method, replacement):
    error = call(method, {"id": "t", **hello()}).json()["error"]
    assert error["code"] == -32601
    assert replacement in error["message"]
