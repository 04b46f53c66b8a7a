"""TypeScript agents on other hosts than Node's own server. Run by `tests/run hosts`.

The hosts come from npm, at the versions in project/package-lock.json, and our packages are
installed from the archives that `npm pack` makes.
"""

import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from clients.issuer import Issuer
from clients.peer import NOT_FOUND, Peer
from support import CLI, Server, WebhookReceiver, wait_until
from support.process import HOST
from support.raw import BINDINGS, RawClient, http, new_id
from support.tasks import counted, output, refused, state, streamed_output, wait_for_state

pytestmark = pytest.mark.timeout(900)

# No host reports its use, or looks for updates.
QUIET = {
    "DENO_NO_UPDATE_CHECK": "1",
    "DO_NOT_TRACK": "1",
    "NEXT_TELEMETRY_DISABLED": "1",
    "WRANGLER_HIDE_BANNER": "true",
    "WRANGLER_SEND_METRICS": "false",
}
WORKERD = "node_modules/workerd/bin/workerd serve workerd.capnp {} --socket-addr http=$HOST:$PORT"
COMMANDS = {
    "bun": "bun --no-install serve.mjs",
    "bun-fetch": "bun --no-install bun.mjs",
    "deno": "deno run --allow-net --allow-env serve.mjs",
    "deno-fetch": "deno run --allow-net --allow-env deno.mjs",
    "next": "next start --hostname $HOST",
    "worker": WORKERD.format("worker"),
    "routed-worker": WORKERD.format("routed"),
    "durable-object": WORKERD.format("durableObject"),
}


def environment(project):
    return QUIET | {"PATH": f"{project}/node_modules/.bin{os.pathsep}{os.environ['PATH']}"}


def run(project, script):
    result = subprocess.run(
        ["bash", "-ec", script],
        cwd=project,
        env=os.environ | environment(project),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """Outside the checkout, so that the first bundles are made with no database driver at hand."""
    folder = tmp_path_factory.mktemp("hosts") / "project"
    shutil.copytree(Path(__file__).parent / "project", folder)
    run(
        folder,
        f"""
        {CLI} generate greeter.a2a.yaml --lang typescript --out ../server --package bindings
        {CLI} generate greeter.a2a.yaml --lang typescript --out ../client --client
        for package in server client; do (cd ../$package; npm install; npm pack); done
        npm ci
        npm install --no-save ../server/*.tgz ../client/*.tgz
        next build
        for entry in worker routed; do wrangler deploy $entry.mjs --dry-run --outdir bundles; done
        npm install --no-save ../server/*.tgz ../client/*.tgz pg@8.23.1
        wrangler deploy durable-object.mjs --dry-run --outdir bundles
        """,
    )
    return folder


@pytest.fixture(scope="session")
def issuer():
    with closing(Issuer()) as issuer:
        yield issuer


@pytest.fixture(scope="session", params=COMMANDS)
def host(request, project, issuer):
    """Makes the host's server for one kind of agent, not yet started."""
    base_path = "/a2a" if request.param == "next" else ""
    settings = {"JWT_ISSUER": issuer.url, "WEBHOOK_ALLOW": HOST, "BASE_PATH": base_path}

    def server(kind, database="memory:"):
        command = ["bash", "-c", f"exec {COMMANDS[request.param]}"]
        own = {"AGENT": kind, "DATABASE_URL": database}
        made = Server(command, environment(project) | settings | own, project)
        made.url += base_path
        return made

    return server


@pytest.fixture(scope="session")
def typed(host):
    with host("typed") as server:
        yield server


@pytest.fixture
def client(typed):
    yield RawClient(typed.url)
    print(typed.log)


def test_a_plain_agent_takes_tokens_from_its_first_callers_on(host, issuer):
    headers = issuer.bearer("plain")
    with host("plain") as server, ThreadPoolExecutor(8) as threads:
        clients = [RawClient(server.url, binding, headers=headers) for binding in BINDINGS * 4]

        tasks = list(threads.map(lambda client: client.send("hello"), clients))

        assert [output(task) for task in tasks] == ["hello"] * 8
        with refused("UNAUTHENTICATED"):
            RawClient(server.url).send("hello")


def test_the_card_has_the_address_that_the_caller_used(typed):
    card = http.get(f"{typed.url}/.well-known/agent-card.json").json()

    assert {each["url"] for each in card["supportedInterfaces"]} == {typed.url}


def test_a_client_package_on_the_host_calls_a_typed_skill(typed, client):
    assert output(client.send(f"call {typed.url}")) == "Hello, Ann! Hello, Bo! 2"


def test_a_stream_outlasts_a_silence(client):
    events = client.events("chunks 1 17000")

    assert (streamed_output(events), state(events[-1])) == (counted(1), "COMPLETED")


def test_a_task_goes_on_after_its_answer_and_tells_its_webhook(client, webhook):
    configuration = {"returnImmediately": True, "taskPushNotificationConfig": {"url": webhook.url}}

    task = client.send("chunks 3 400", configuration)

    # No request comes meanwhile that could wake the agent.
    webhook.wait_for(lambda delivery: state(delivery.body) == "COMPLETED")
    assert (state(task), output(client.get(task))) == ("WORKING", counted(3))


def test_a_webhooks_redirect_is_not_followed(client, webhook):
    webhook.respond = lambda path: 200 if webhook.deliveries else 307

    client.send("hello", {"taskPushNotificationConfig": {"url": webhook.url}})

    webhook.wait_for(
        lambda delivery: state(delivery.body) == "COMPLETED" and delivery.status == 200
    )
    assert {delivery.path for delivery in webhook.deliveries} == {"/"}


@pytest.mark.parametrize("runtime", ["bun --no-install", "deno run --allow-net --allow-env"])
def test_a_webhook_goes_to_the_address_that_passed_the_guard(project, runtime):
    with WebhookReceiver("127.0.0.2") as webhook:
        url = webhook.url.replace("127.0.0.2", "localhost")

        assert run(project, f"NO_COLOR=1 {runtime} pinned.mjs {url} 127.0.0.2") == "200\n"


@pytest.mark.parametrize("host", ["bun", "deno", "next", "durable-object"], indirect=True)
def test_replicas_share_postgresql(host, postgres):
    database = postgres.new_database()
    with host("typed", database) as one, host("typed", database) as two:
        reader = RawClient(two.url)
        reader.send("hello")

        with reader.subscribe(RawClient(one.url).start("chunks 70 50")) as events:
            assert streamed_output(list(events)) == counted(70)


def test_a_task_outlives_its_stream_and_others_follow_it(client):
    message_id = new_id()
    with client.watch("chunks 10 300", messageId=message_id) as events:
        task = next(events)["task"]

    with ThreadPoolExecutor(1) as threads, client.subscribe(task) as events:
        resent = threads.submit(client.send, "chunks 10 300", messageId=message_id)
        assert streamed_output(list(events)) == counted(10)
    assert (resent.result()["id"], state(resent.result())) == (task["id"], "COMPLETED")


def test_a_cancel_reaches_the_handler_of_another_request(client):
    with client.watch("wait") as events:
        task = next(events)["task"]

        client.cancel(task)

        assert state(list(events)[-1]) == "CANCELED"
    wait_until(lambda: output(client.send(f"stopped {task['id']}")) == "true", 10)


def test_an_unanswered_question_expires(client):
    assert wait_for_state(client, client.send("ask"), "CANCELED")


def test_the_packages_load_under_jest_with_no_configuration(project):
    run(project, "jest")


def test_an_instrumented_fetch_sends_one_traceparent(project):
    with closing(Peer()) as peer:
        peer.script(NOT_FOUND)

        trace_id = run(project, f"node traced.mjs {peer.url}").strip()

    (header,) = [request.headers["traceparent"] for request in peer.requests]
    assert re.fullmatch(f"00-{trace_id}-[0-9a-f]{{16}}-01", header)
