"""Who may call, and what each caller can see."""

import json
import sys
import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from support import Server, free_port
from support.raw import ROUTES, RawClient, Refusal, http, message, new_id
from support.tasks import refused, state

SIGNING_KEY = ec.generate_private_key(ec.SECP256R1())


def identity(task):
    return task["artifacts"][0]["parts"][0]["data"]


def assert_hidden(task, config, outsider):
    """Every way to reach the task fails exactly as it does for a task that does not exist."""

    def refusals(task_id):
        webhook = {"taskId": task_id, "id": config["id"]}
        for operation, params in {
            "GetTask": {"id": task_id},
            "CancelTask": {"id": task_id},
            "SubscribeToTask": {"id": task_id},
            "SendMessage": {"message": message("answer", taskId=task_id, contextId="other")},
            "CreateTaskPushNotificationConfig": {"taskId": task_id, "url": config["url"]},
            "ListTaskPushNotificationConfigs": {"taskId": task_id},
            "GetTaskPushNotificationConfig": webhook,
            "DeleteTaskPushNotificationConfig": webhook,
        }.items():
            with refused("TASK_NOT_FOUND") as caught:
                outsider.call(operation, **params)
            yield str(caught.value).replace(task_id, "ID")

    assert list(refusals(task["id"])) == list(refusals(new_id()))
    page = outsider.call("ListTasks", contextId=task["contextId"])
    assert (page["tasks"], page["totalSize"]) == ([], 0)
    assert task["id"] not in str(outsider.call("ListTasks"))


def test_every_operation_needs_the_declared_key(stranger, runs):
    sent = message("hello")
    for caller in (stranger, stranger.but(headers={"X-API-Key": "key-"})):
        for operation in ROUTES:
            with refused("UNAUTHENTICATED") as caught:
                caller.call(operation, id="a", taskId="b", message=sent)
            assert caught.value.response.status_code == 401
            assert caught.value.response.headers["WWW-Authenticate"]
    assert runs.starts(sent["messageId"]) == 0


def test_the_handler_knows_its_caller_and_tenant(ann):
    known = identity(ann.but(tenant="acme").send("whoami"))

    assert (known["caller"].split(":")[-1], known["tenant"]) == ("ann", "acme")


def test_a_task_does_not_exist_for_other_callers_or_tenants(ann, bo, webhook):
    owner = ann.but(tenant="acme")
    task = owner.send("ask")
    config = owner.call("CreateTaskPushNotificationConfig", taskId=task["id"], url=webhook.url)

    for outsider in (bo.but(tenant="acme"), ann.but(tenant="other"), ann):
        assert_hidden(task, config, outsider)

    assert owner.get(task) == task
    assert owner.call("ListTaskPushNotificationConfigs", taskId=task["id"])["configs"] == [config]


def test_a_running_task_is_hidden_too(ann, bo, webhook):
    task = ann.start("sleep 600000")

    assert_hidden(task, {"id": "none", "url": webhook.url}, bo)
    assert state(ann.cancel(task)) == "CANCELED"


def test_a_page_token_opens_nothing_to_another_caller(ann, bo):
    context = new_id()
    for _ in range(2):
        ann.send("hello", contextId=context)
    token = ann.call("ListTasks", contextId=context, pageSize=1)["nextPageToken"]

    assert bo.call("ListTasks", contextId=context, pageToken=token)["tasks"] == []


def test_only_the_extended_card_shows_private_skills(ann):
    public = http.get(f"{ann.url}/.well-known/agent-card.json").json()

    assert public["capabilities"]["extendedAgentCard"]
    assert "private" not in [skill["id"] for skill in public["skills"]]
    assert "private" in [skill["id"] for skill in ann.call("GetExtendedAgentCard")["skills"]]


def test_credentials_stay_out_of_the_log(guarded_server, ann):
    ann.send("fail")
    with pytest.raises(Refusal):
        ann.but(headers={"X-API-Key": "key-mistyped"}).send("hello")

    assert "key-a" not in guarded_server.log
    assert "key-mistyped" not in guarded_server.log


def test_anonymous_callers_reach_a_task_only_by_its_id(client_with):
    client = client_with(NO_LIST=1)
    task = client.send("hello")

    assert client.get(task) == task
    with pytest.raises(Refusal, match=r"(?i)anonymous|authenticat"):
        client.call("ListTasks", contextId=task["contextId"])


@pytest.fixture(scope="session")
def jwks_url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("issuer")
    key = jwt.algorithms.ECAlgorithm.to_jwk(SIGNING_KEY.public_key(), as_dict=True)
    (folder / "jwks.json").write_text(json.dumps({"keys": [key | {"kid": "one", "alg": "ES256"}]}))
    port = free_port()
    command = [sys.executable, "-m", "http.server", "--bind=127.0.0.1", str(port)]
    with Server(command, cwd=folder, port=port) as issuer:
        yield f"{issuer.url}/jwks.json"


@pytest.fixture
def bearer(shared_agent, language, binding, jwks_url):
    """Makes a caller whose token is valid but for the given changes. None removes a claim."""
    url = shared_agent(language, JWKS_URL=jwks_url).url

    def caller(key=SIGNING_KEY, algorithm="ES256", **changes):
        claims = {
            "iss": "https://issuer.example",
            "aud": "scripted",
            "sub": "ann",
            "scope": "other tasks",
            "exp": int(time.time()) + 3600,
        } | changes
        claims = {name: value for name, value in claims.items() if value is not None}
        token = jwt.encode(claims, key, algorithm, headers={"kid": "one"})
        return RawClient(url, binding, headers={"Authorization": f"Bearer {token}"})

    return caller


def test_a_token_names_its_caller(bearer):
    task = bearer(aud=["scripted", "other"]).send("whoami")

    assert identity(task)["caller"].endswith("ann")
    with refused("TASK_NOT_FOUND"):
        bearer(sub="bo").get(task)


@pytest.mark.parametrize(
    "flaw",
    [
        {"iss": "https://other.example"},
        {"iss": None},
        {"aud": "other"},
        {"aud": None},
        {"exp": 1_000_000_000},
        {"exp": None},
        {"nbf": 4_000_000_000},
        {"sub": None},
        {"key": ec.generate_private_key(ec.SECP256R1())},
        {"algorithm": "none", "key": None},
        {"algorithm": "HS256", "key": "s" * 32},
    ],
    ids=lambda flaw: next(iter(flaw)),
)
def test_a_flawed_token_is_refused(bearer, flaw):
    with refused("UNAUTHENTICATED") as caught:
        bearer(**flaw).send("hello")

    assert caught.value.response.headers["WWW-Authenticate"].startswith("Bearer")


def test_a_token_without_the_scope_is_forbidden(bearer):
    with refused("PERMISSION_DENIED") as caught:
        bearer(scope="tasks:read").send("hello")

    assert caught.value.response.status_code == 403
