"""What the bare stub does for a service: routes, versions, capabilities, errors and streams."""

import json

import pytest

from support.raw import Refusal, http, message

JSON = {"Content-Type": "application/json"}


def seen(client, **params):
    return client.call("GetTask", id="t", **params)["metadata"]


def refusal(client, operation, **params):
    with pytest.raises(Refusal) as raised:
        client.call(operation, **params)
    return raised.value


def rpc(app, method, name="open", version=None, **params):
    body = {"jsonrpc": "2.0", "id": "x", "method": method, "params": params}
    headers = {"A2A-Version": version} if version else {}
    return http.post(f"{app.url}/agents/{name}/", json=body, headers=headers).json()


def test_the_application_keeps_its_own_routes(app, client, binding):
    assert http.get(f"{app.url}/own").json() == "own"
    assert seen(client("open", binding))["baseUrl"].rstrip("/") == f"{app.url}/agents/open"


def test_the_tenant_reaches_the_service(client, binding):
    assert seen(client("open", binding))["tenant"] == ""
    assert seen(client("open", binding, tenant="acme"))["tenant"] == "acme"


def test_a_tenant_spelled_in_escapes_is_still_the_tenant(app):
    body = r'{"jsonrpc":"2.0","id":1,"method":"GetTask","params":{"id":"t","ten\u0061nt":"acme"}}'
    answer = http.post(f"{app.url}/agents/open/", content=body, headers=JSON).json()
    assert answer["result"]["metadata"]["tenant"] == "acme"


@pytest.mark.parametrize(
    ("path", "task_id", "tenant"),
    [
        ("/tasks/a%2Fb%20%C3%A9", "a/b é", ""),
        ("/tasks/urn:x:1", "urn:x:1", ""),
        ("/tasks/x%3Asubscribe", "x:subscribe", ""),
        ("/tasks/tasks", "tasks", ""),
        ("/tasks/tasks/t", "t", "tasks"),
        ("/a/tasks/t?id=other&tenant=b", "t", "a"),
    ],
)
def test_the_path_names_the_task(app, path, task_id, tenant):
    task = http.get(f"{app.url}/agents/open{path}").json()
    assert (task["id"], task["metadata"]["tenant"]) == (task_id, tenant)


def test_a_path_that_is_not_text_is_refused(app):
    assert http.get(f"{app.url}/agents/open/tasks/%FF").status_code == 400


def test_query_parameters_take_their_fields_types(app):
    query = "contextId=true&pageSize=7&includeArtifacts=true&status=TASK_STATE_WORKING&pageToken="
    page = http.get(f"{app.url}/agents/open/tasks?{query}&historyLength=&unknown=1").json()
    assert json.loads(page["nextPageToken"]) == {
        "contextId": "true",
        "pageSize": 7,
        "includeArtifacts": True,
        "status": "TASK_STATE_WORKING",
    }


def test_a_bad_parameter_is_named(client, binding):
    refused = refusal(client("open", binding), "ListTasks", pageSize="many")
    assert refused.detail("BadRequest")["fieldViolations"][0]["field"] == "pageSize"


def test_unknown_routes_and_methods_get_the_bindings_error(app):
    missing = http.get(f"{app.url}/agents/open/nothing/here")
    assert (missing.status_code, missing.json()["error"]["status"]) == (404, "NOT_FOUND")
    wrong = http.get(f"{app.url}/agents/open/message:send")
    assert (wrong.status_code, wrong.json()["error"]["code"]) == (405, 405)
    assert wrong.headers["Allow"] == "POST"


@pytest.mark.parametrize(
    ("body", "code", "request_id"),
    [
        (b"", -32700, None),
        (b'{"jsonrpc":', -32700, None),
        (b'{"jsonrpc":"2.0","id":1,"method":"GetTask","params":{"id":"\xff"}}', -32700, None),
        (b'{"jsonrpc":"2.0","id":1,"method":"GetTask","params":{"id":"t","x":NaN}}', -32700, None),
        (b'{"jsonrpc":"2.0","id":1e999,"method":"GetTask","params":{"id":"t"}}', -32700, None),
        (b"[]", -32600, None),
        (b"7", -32600, None),
        (b'{"id":1,"method":"GetTask"}', -32600, 1),
        (b'{"jsonrpc":"2.0","id":true,"method":"GetTask","params":{"id":"t"}}', -32600, None),
        (b'{"jsonrpc":"2.0","id":"a","method":7}', -32600, "a"),
        (b'{"jsonrpc":"2.0","id":1.5,"method":"toString"}', -32601, 1.5),
        (b'{"jsonrpc":"2.0","id":0,"method":"GetTask","params":["t"]}', -32602, 0),
        (b'{"jsonrpc":"2.0","id":1,"method":"GetTask"}', -32602, 1),
    ],
)
def test_a_bad_envelope_is_refused(app, body, code, request_id):
    response = http.post(f"{app.url}/agents/open/", content=body, headers=JSON)
    answer = response.json()
    assert (response.status_code, answer["error"]["code"], answer["id"]) == (200, code, request_id)


@pytest.mark.parametrize(
    ("value", "accepted"),
    [
        ("1e308", True),
        ("-1E+309", False),
        ("9" * 400 + ".0", False),
        ('"Infinity 1e999"', True),
        (r'"\ud83d\uDE00 \\ud800"', True),
        (r'"\\\ud800"', False),
        (r'"\udc00\ud800"', False),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_value_that_cannot_be_written_back_is_refused(app, value, accepted):
    body = json.dumps({"message": message("0"), "metadata": {"a": "?"}}).replace('"?"', value)
    response = http.post(f"{app.url}/agents/open/message:send", content=body, headers=JSON)
    assert response.status_code == (200 if accepted else 400)


@pytest.mark.parametrize(
    ("body", "reason"),
    [(b"{", "JSON_PARSE"), (b"[]", "INVALID_REQUEST"), (b"", "INVALID_PARAMS")],
)
def test_a_bad_body_is_refused(app, body, reason):
    response = http.post(f"{app.url}/agents/open/message:send", content=body, headers=JSON)
    assert (response.status_code, response.json()["error"]["details"][0]["reason"]) == (400, reason)


def test_a_byte_order_mark_and_a_charset_change_nothing(app):
    body = '\ufeff{"jsonrpc":"2.0","id":1,"method":"ListTasks"}'.encode()
    headers = {"Content-Type": "Application/JSON; charset=utf-8"}
    assert "result" in http.post(f"{app.url}/agents/open/", content=body, headers=headers).json()


@pytest.mark.parametrize("media_type", ["text/plain", "text/plain; application/json", None])
def test_what_a_web_page_can_post_unasked_is_refused(client, binding, media_type):
    caller = client("open", binding)
    request = caller.request("SendMessage", message=message("0"))
    del request.headers["Content-Type"]
    request.headers.update({"Content-Type": media_type} if media_type else {})
    with pytest.raises(Refusal, match="CONTENT_TYPE_NOT_SUPPORTED"):
        caller.result(http.send(request))


def test_a_post_without_a_body_needs_a_media_type_only_from_a_web_page(app):
    url = f"{app.url}/agents/open/tasks/1:subscribe"
    assert http.post(url).status_code == 200
    assert http.post(url, headers={"Origin": "https://page.example"}).status_code == 400


@pytest.mark.parametrize(
    ("name", "version", "method", "outcome"),
    [
        ("open", None, "GetTask", "1.0"),
        ("open", "1.0.1", "GetTask", "1.0"),
        ("open", None, "tasks/get", "0.3"),
        ("open", "0.3.0", "tasks/get", "0.3"),
        ("open", "0.2", "tasks/get", "0.3"),
        ("open", "1.0", "tasks/get", -32601),
        ("open", "0.3", "GetTask", -32601),
        ("open", "1.1", "GetTask", -32009),
        ("open", "1.05", "GetTask", -32009),
        ("current", None, "GetTask", "1.0"),
        ("current", None, "tasks/get", -32009),
        ("current", "0.3", "tasks/get", -32009),
    ],
)
def test_the_header_or_else_the_method_picks_the_version(app, name, version, method, outcome):
    answer = rpc(app, method, name, version, id="t")
    found = (
        answer["error"]["code"] if "error" in answer else answer["result"]["metadata"]["version"]
    )
    assert (answer["id"], found) == ("x", outcome)


def test_the_version_may_be_a_query_parameter(app):
    response = http.get(f"{app.url}/agents/open/tasks/t?A2A-Version=0.3")
    assert response.json()["error"]["details"][0]["reason"] == "VERSION_NOT_SUPPORTED"


def test_an_older_caller_gets_the_older_shapes(app):
    task = rpc(app, "tasks/get", id="t")["result"]
    assert (task["kind"], task["status"]["state"]) == ("task", "working")
    assert "message/send" in rpc(app, "tasks/send")["error"]["message"]


def test_an_older_caller_of_a_stream_gets_even_an_early_error_as_an_event(app):
    body = {"jsonrpc": "2.0", "id": 1, "method": "tasks/resubscribe", "params": {"id": "refuse"}}
    response = http.post(f"{app.url}/agents/open/", json=body)
    assert response.headers["Content-Type"] == "text/event-stream"
    assert json.loads(response.text.partition("data:")[2])["error"]["code"] == -32001


def test_an_undeclared_capability_is_refused_before_its_parameters(client, binding):
    refused = refusal(client("open", binding), "CreateTaskPushNotificationConfig", taskId="t")
    assert refused.reason == "PUSH_NOTIFICATION_NOT_SUPPORTED"


def test_an_operation_that_the_service_leaves_out_is_unsupported(client, binding):
    assert refusal(client("open", binding), "CancelTask", id="t").reason == "UNSUPPORTED_OPERATION"
    refused = refusal(client("open", binding), "SendStreamingMessage", message=message("0"))
    assert refused.reason == "UNSUPPORTED_OPERATION"


def test_extensions_are_required_and_echoed(client, binding):
    caller = client("extended", binding)
    assert refusal(caller, "GetTask", id="t").reason == "EXTENSION_SUPPORT_REQUIRED"

    def echoed(asked):
        request = caller.but(headers={"A2A-Extensions": asked}).request("GetTask", id="t")
        return http.send(request).headers["A2A-Extensions"]

    assert echoed("urn:test:unknown,urn:test:required") == "urn:test:required"
    assert echoed("urn:test:optional , urn:test:required") == "urn:test:required, urn:test:optional"


def test_a_crash_is_logged_and_not_shown(app, client, binding):
    refused = refusal(client("open", binding), "GetTask", id="boom")
    assert (refused.reason, refused.error["message"]) == ("INTERNAL_ERROR", "Internal error")
    assert "secret-detail" not in refused.response.text
    assert "secret-detail" in app.log


def test_a_burst_arrives_whole_and_in_few_writes(client, binding):
    caller = client("open", binding)
    with caller.stream("SubscribeToTask", id="3000") as events:
        assert [event["task"]["id"] for event in events] == [str(n) for n in range(3000)]
    response = http.send(caller.request("SubscribeToTask", id="3000"), stream=True)
    assert len(list(response.iter_raw())) < 300


@pytest.mark.parametrize(
    ("step", "reason"), [("refuse", "TASK_NOT_FOUND"), ("boom", "INTERNAL_ERROR")]
)
def test_a_streams_error_comes_as_a_response_or_as_its_last_event(client, binding, step, reason):
    caller = client("open", binding)
    assert refusal(caller, "SubscribeToTask", id=step).reason == reason
    with caller.stream("SubscribeToTask", id=f"2,{step},1") as events:
        assert [next(events)["task"]["id"], next(events)["task"]["id"]] == ["0", "1"]
        with pytest.raises(Refusal, match=reason) as raised:
            next(events)
    assert "secret-detail" not in str(raised.value)


def test_health_follows_the_service(app, client):
    url = f"{app.url}/agents/current/health"
    client("current").call("GetTask", id="sicken")
    assert http.get(url).status_code == 503
    client("current").call("GetTask", id="t")
    assert http.get(url).json() == {"status": "ok"}
