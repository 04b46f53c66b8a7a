"""What load balancers, middleware, browsers and hosts expect of a server."""

import json
import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import quote

import pytest

from support import ROOT, scripted_agent, wait_until
from support.raw import RawClient, http

PAGE = "https://app.example"
REQUESTS = [json.loads(it) for it in (ROOT / "spec/cases/requests.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("case", REQUESTS, ids=lambda case: case["name"])
def test_what_real_callers_send_is_taken(language, agent, case):
    def answer(server):
        headers = {"Content-Type": "application/json", **case.get("headers", {})}
        with closing(HTTPConnection("127.0.0.1", server.port, timeout=30)) as connection:
            for _ in range(2):
                connection.request("POST", case.get("path", "/"), json.dumps(case["body"]), headers)
                assert case["contains"] in connection.getresponse().read().decode()

    if "env" not in case:
        return answer(agent)
    with scripted_agent(language, **case["env"]) as server:
        return answer(server)


@pytest.mark.parametrize(
    ("forwarded", "scheme"), [("https, http", "https"), ("HTTPS", "https"), ("http,https", "http")]
)
def test_the_first_forwarded_scheme_counts(client, forwarded, scheme):
    caller = client("open", headers={"X-Forwarded-Proto": forwarded})

    assert caller.call("GetTask", id="t")["metadata"]["baseUrl"].startswith(f"{scheme}://")


def test_a_stream_passes_compressing_middleware(client):
    caller = client("open", headers={"Accept-Encoding": "gzip"})
    request = caller.request("SubscribeToTask", id="1,idle")
    request.extensions["timeout"] = {"read": 10}
    with closing(http.send(request, stream=True)) as response:
        assert "no-transform" in response.headers["Cache-Control"]
        assert next(response.iter_raw()).startswith(b"data: ")


def test_an_idle_connection_has_its_own_timeout(language):
    limits = {"request_timeout_seconds": 1, "idle_timeout_seconds": 4}
    with (
        scripted_agent(language, limits=limits) as server,
        closing(HTTPConnection("127.0.0.1", server.port, timeout=30)) as connection,
    ):
        for pause in (2, 0):
            connection.request("GET", "/health")
            assert connection.getresponse().read()
            time.sleep(pause)
        assert connection.sock.recv(1) == b""


def test_ping_says_whether_a_task_runs_and_a_drain_closes_connections(language):
    with (
        scripted_agent(language) as server,
        closing(HTTPConnection("127.0.0.1", server.port, timeout=30)) as connection,
    ):

        def ping():
            connection.request("GET", "/ping")
            response = connection.getresponse()
            return json.load(response)["status"], response.will_close

        assert ping() == ("Healthy", False)
        RawClient(server.url).start("sleep 600000")
        assert ping() == ("HealthyBusy", False)
        server.terminate()
        wait_until(lambda: http.get(f"{server.url}/health").status_code == 503)
        assert ping() == ("unavailable", True)


def test_agentcore_gets_its_routes_at_the_root_and_its_url_in_the_card(language):
    runtime = quote("arn:aws:bedrock-agentcore:us-east-1:123456789012:runtime/agent-1", safe="")
    public_url = f"https://agentcore.example/runtimes/{runtime}/invocations"
    session = {"X-Amzn-Bedrock-AgentCore-Runtime-Session-Id": "s" * 33, "Host": "runtime:9000"}
    message = {"role": "user", "parts": [{"kind": "text", "text": "hello"}], "messageId": "m"}
    call = {"jsonrpc": "2.0", "id": "1", "method": "message/send", "params": {"message": message}}

    with scripted_agent(language, PUBLIC_URL=f"{public_url}/") as server:
        ping = http.get(f"{server.url}/ping", headers=session).json()
        card = http.get(f"{server.url}/.well-known/agent-card.json", headers=session).json()
        answer = http.post(server.url, json=call, headers=session).json()

    assert ping == {"status": "Healthy"}
    assert (card["url"].rstrip("/"), card["preferredTransport"]) == (public_url, "JSONRPC")
    assert answer["result"]["status"]["state"] == "completed"


def cors(response):
    prefix = "access-control-"
    return {k.removeprefix(prefix): v for k, v in response.headers.items() if k.startswith(prefix)}


def preflight(app, name, origin):
    headers = {
        "Origin": origin,
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "content-type,x-api-key",
    }
    return http.options(f"{app.url}/agents/{name}/", headers=headers)


def test_only_listed_origins_may_call(app):
    for name, origin in [("open", PAGE), ("pages", "https://app.example.evil"), ("pages", "null")]:
        assert (preflight(app, name, origin).status_code, cors(preflight(app, name, origin))) == (
            405,
            {},
        )

    asked = preflight(app, "pages", PAGE)
    assert (asked.status_code, cors(asked)["allow-headers"]) == (204, "content-type,x-api-key")
    for path in (
        "/.well-known/agent-card.json",
        "/tasks/t",
        "/tasks/1:subscribe",
        "/no/such/route",
    ):
        response = http.get(f"{app.url}/agents/pages{path}", headers={"Origin": PAGE})
        assert (cors(response)["allow-origin"], cors(response)["allow-credentials"]) == (
            PAGE,
            "true",
        )
        assert "Origin" in response.headers["Vary"]
        assert "Retry-After" in cors(response)["expose-headers"]


def test_any_origin_may_call_without_cookies(app):
    allowed = cors(preflight(app, "any-page", PAGE))

    assert (allowed["allow-origin"], allowed.get("allow-credentials")) == ("*", None)
