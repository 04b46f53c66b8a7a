"""The card, versions, extensions, media types and the shape of errors."""

import json

import pytest

from support.raw import BINDINGS, OVER_GRPC, RawClient, Refusal, http, message, new_id
from support.tasks import output, refused, state

ECHO = "https://extensions.example/echo"
REQUIRED = "https://extensions.example/required"
JSON = {"Content-Type": "application/json"}


@pytest.fixture
def store():
    """Nothing here reaches the store."""
    return "memory"


def post(client, body):
    """Posts bytes where a message is sent."""
    url = client.request("SendMessage").url
    return http.post(url, content=body, headers=client.headers | JSON)


def test_the_card_names_both_bindings_and_can_be_cached(server):
    url = f"{server.url}/.well-known/agent-card.json"
    response = http.get(url)
    interfaces = {
        each["protocolBinding"]: each["url"].rstrip("/")
        for each in response.json()["supportedInterfaces"]
        if each["protocolVersion"] == "1.0"
    }

    assert bool(interfaces.pop("GRPC", None)) == OVER_GRPC
    assert interfaces == dict.fromkeys(BINDINGS, server.url)
    assert "max-age" in response.headers["Cache-Control"]
    assert http.get(url, headers={"If-None-Match": response.headers["ETag"]}).status_code == 304


def test_the_card_gives_the_public_url(shared_agent, language):
    public = {"PUBLIC_URL": "https://agent.example/a2a", "GRPC_PUBLIC_URL": "rpc.example:443"}
    server = shared_agent(language, **public)
    card = http.get(f"{server.url}/.well-known/agent-card.json").json()

    urls = {each["url"].rstrip("/") for each in card["supportedInterfaces"]}
    assert urls == (set(public.values()) if OVER_GRPC else {public["PUBLIC_URL"]})


def test_health_needs_no_credentials(guarded_server):
    assert http.get(f"{guarded_server.url}/health").status_code == 200


def test_responses_have_the_media_type_of_their_binding(client, binding):
    expected = "application/json" if binding == "JSONRPC" else "application/a2a+json"

    for sent_as in ("application/json; charset=utf-8", "application/a2a+json"):
        caller = client.but(headers={"Content-Type": sent_as})
        response = http.send(caller.request("SendMessage", message=message("hello")))
        assert state(client.result(response)) == "COMPLETED"
        assert response.headers["Content-Type"].split(";")[0] == expected


def test_versions_are_matched_by_major_and_minor(client):
    assert state(client.but(headers={"A2A-Version": "1.0.1"}).send("hello")) == "COMPLETED"
    for version in ("2.0", "1.1", "latest"):
        with refused("VERSION_NOT_SUPPORTED"):
            client.but(headers={"A2A-Version": version}).send("hello")


def test_the_version_may_be_absent_or_in_the_query(client):
    del client.headers["A2A-Version"]
    request = client.request("GetTask", id=client.send("hello")["id"])
    request.url = request.url.copy_add_param("A2A-Version", "2.0")

    with refused("VERSION_NOT_SUPPORTED"):
        client.result(http.send(request))


def test_errors_have_the_specified_shape(client, binding):
    finished = client.send("hello")["id"]
    for operation, task_id, reason, code, status, name in [
        ("GetTask", new_id(), "TASK_NOT_FOUND", -32001, 404, "NOT_FOUND"),
        ("CancelTask", finished, "TASK_NOT_CANCELABLE", -32002, 400, "FAILED_PRECONDITION"),
        ("SubscribeToTask", finished, "UNSUPPORTED_OPERATION", -32004, 400, "FAILED_PRECONDITION"),
    ]:
        with refused(reason) as caught:
            client.call(operation, id=task_id)
        response, error = caught.value.response, caught.value.error
        assert caught.value.detail("ErrorInfo")["domain"] == "a2a-protocol.org"
        assert error["message"]
        if binding == "JSONRPC":
            assert (response.status_code, response.json()["id"], error["code"]) == (200, 1, code)
        else:
            assert (response.status_code, error["code"], error["status"]) == (status, status, name)


def test_an_undeclared_capability_is_refused(client):
    with refused("UNSUPPORTED_OPERATION"):
        client.call("GetExtendedAgentCard")


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"parts": [{}]}, "message.parts[0]"),
        ({"parts": [{"text": "a"}, {"text": "a", "url": "b"}]}, "message.parts[1]"),
        ({"parts": [{"text": {"a": 1}}]}, "message.parts[0].text"),
        ({"parts": [{"raw": "a*b!"}]}, "message.parts[0].raw"),
        ({"parts": []}, "message.parts"),
        ({"role": "ROLE_SYSTEM"}, "message.role"),
        ({"messageId": ""}, "message.messageId"),
    ],
)
def test_a_bad_message_is_refused_with_its_path(client, change, field):
    if client.binding == "GRPC" and field.endswith(".raw"):
        pytest.skip("Protobuf has no base64.")
    with refused("INVALID_PARAMS") as caught:
        client.send("hello", **change)

    violations = caught.value.detail("BadRequest")["fieldViolations"]
    assert [each["field"] for each in violations] == [field]


@pytest.mark.parametrize("body", [b"{", b"{} {}", b'{"message": "\xff"}', b'{"message": NaN}'])
def test_a_body_that_is_not_json_is_refused(client, binding, body):
    response = post(client, body)

    expected = (200, -32700) if binding == "JSONRPC" else (400, 400)
    assert (response.status_code, response.json()["error"]["code"]) == expected


@pytest.mark.parametrize("value", ['"\\ud800"', "1e999"])
def test_a_value_that_cannot_be_kept_is_refused_or_kept_exactly(client, value):
    sent = client.request("SendMessage", message=message("", parts=[{"data": "VALUE"}]))
    response = post(client, sent.content.replace(b'"VALUE"', value.encode()))

    try:
        task = client.result(response)["task"]
    except Refusal as refusal:
        assert refusal.error["code"] in {400, -32700, -32602}
    else:
        assert task["artifacts"][0]["parts"] == [{"data": json.loads(value)}]


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ([], -32600),
        ("text", -32600),
        ({"id": 1, "method": "GetTask"}, -32600),
        ({"jsonrpc": "1.0", "id": 1, "method": "GetTask"}, -32600),
        ({"jsonrpc": "2.0", "id": 1}, -32600),
        ({"jsonrpc": "2.0", "id": {}, "method": "GetTask"}, -32600),
        ({"jsonrpc": "2.0", "id": 1, "method": "Dance"}, -32601),
        ({"jsonrpc": "2.0", "id": 1, "method": "constructor"}, -32601),
        ({"jsonrpc": "2.0", "id": 1, "method": "GetTask"}, -32602),
        ({"jsonrpc": "2.0", "id": 1, "method": "GetTask", "params": ["a"]}, -32602),
    ],
    ids=str,
)
def test_a_bad_envelope_gets_the_standard_code(server, body, code):
    assert http.post(server.url, json=body).json()["error"]["code"] == code


@pytest.mark.parametrize("request_id", [0, 2**53 - 1, "", '7 "é"\n'])
def test_the_request_id_is_echoed(server, request_id):
    body = {"jsonrpc": "2.0", "id": request_id, "method": "ListTasks"}

    assert http.post(server.url, json=body).json()["id"] == request_id


def test_unknown_routes_and_methods_get_json_errors(server):
    for method, path, status in [("GET", "/no/such/route", 404), ("PUT", "/message:send", 405)]:
        response = http.request(method, server.url + path)
        assert (response.status_code, response.json()["error"]["code"]) == (status, status)


def test_path_parameters_are_decoded_once(server, webhook):
    rest = RawClient(server.url, "HTTP+JSON")
    task = rest.send("ask")
    rest.call("CreateTaskPushNotificationConfig", taskId=task["id"], id="a/b %41", url=webhook.url)

    found = rest.call("GetTaskPushNotificationConfig", taskId=task["id"], id="a%2Fb%20%2541")
    assert found["id"] == "a/b %41"


def test_a_required_extension_must_be_requested(client_with):
    client = client_with(REQUIRED_EXTENSION=REQUIRED)

    with refused("EXTENSION_SUPPORT_REQUIRED"):
        client.send("hello")
    willing = client.but(headers={"A2A-Extensions": f"{ECHO}, {REQUIRED}"})
    assert state(willing.send("hello")) == "COMPLETED"


@pytest.mark.parametrize("operation", ["SendMessage", "SendStreamingMessage"])
def test_only_activated_extensions_are_echoed(client, operation):
    def echoed(caller):
        response = http.send(caller.request(operation, message=message("hello")))
        return response.headers.get("A2A-Extensions")

    asking = client.but(headers={"A2A-Extensions": f"https://extensions.example/unknown,{ECHO}"})
    assert (echoed(client), echoed(asking)) == (None, ECHO)


def test_media_types_that_the_card_does_not_accept_are_refused(client_with):
    client = client_with(INPUT_MODES="text/plain,image/*")

    for accepted in ({"text": "a"}, {"text": "a", "mediaType": "Text/Plain; charset=utf-8"}):
        parts = [accepted, {"raw": "AA==", "mediaType": "image/png"}]
        assert output(client.send("", parts=parts)) == "a"
    for other in ({"raw": "AA==", "mediaType": "application/pdf"}, {"data": {}}):
        with refused("CONTENT_TYPE_NOT_SUPPORTED"):
            client.send("", parts=[{"text": "a"}, other])
