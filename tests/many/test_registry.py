"""The registry template, on both databases, and the agents that register with it."""

import json
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from compat.keys import key, signed
from many.registry_client import API_KEYS, RegistryClient, Rejected
from many.workers import Workers
from support import wait_until
from support.raw import RawClient
from support.tasks import output, refused

URL = "https://weather.example"


def card(url=URL, **skill):
    return {
        "name": "Weather",
        "description": "Forecasts.",
        "version": "1.0.0",
        "supportedInterfaces": [
            {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
        ],
        "capabilities": {"streaming": True},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/plain"],
        "skills": [
            {"id": "forecast", "name": "A", "description": "Rain.", "tags": ["sky"], **skill}
        ],
    }


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database()
    return f"sqlite:{tmp_path}/registry.db"


@pytest.fixture
def stored(registry, database_url):
    with registry.server(API_KEYS=API_KEYS, DATABASE_URL=database_url) as server:
        yield server


@pytest.fixture
def server(registry):
    with registry.server(API_KEYS=API_KEYS) as server:
        yield server


@pytest.fixture
def ann(server):
    return RegistryClient(server.url)


def test_its_own_tests_pass(registry):
    assert "4 passed" in registry.run_own_tests()


def test_the_requests_in_its_readme_work(registry):
    [start, _] = registry.project.commands("Run")
    start = start.replace("cargo run", f"./{registry.name}")
    with registry.project.serving(start, DATABASE_URL="memory:") as server:
        _card, *answers = registry.project.paste_requests(server)

    assert answers and all("TASK_STATE_COMPLETED" in json.dumps(answer) for answer in answers)


@pytest.mark.parametrize("secret", [None, "key-a"])
def test_is_closed_until_it_is_given_keys(registry, secret):
    with registry.server() as server:
        client = RegistryClient(server.url, secret)
        with refused("UNAUTHENTICATED"):
            client.call("register", url=URL, card=card())
        with refused("UNAUTHENTICATED"):
            client.urls()


def test_entries_and_their_owners_outlive_a_crash(stored):
    ann, bo = RegistryClient(stored.url), RegistryClient(stored.url, "key-b")
    assert ann.call("register", url=f"{URL}/", card=card()) == {"ttlSeconds": 60, "warnings": []}
    stored.kill()
    stored.start()

    with pytest.raises(Rejected, match="Another caller"):
        bo.call("register", url="HTTPS://Weather.example:443", card=card())
    with pytest.raises(Rejected, match="Another caller"):
        bo.call("remove", url=URL)
    listing = {"url": URL, "name": "Weather", "skills": ["forecast"], "card": card()}
    assert bo.call("search", includeCards=True) == {"agents": [listing]}
    assert [ann.call("remove", url=URL)["removed"] for _ in range(2)] == [True, False]
    assert bo.urls() == []


def test_an_entry_expires_and_is_then_free(stored):
    ann, bo = RegistryClient(stored.url), RegistryClient(stored.url, "key-b")
    ann.call("register", url=URL, card=card(), ttlSeconds=1)
    wait_until(lambda: not ann.urls())

    bo.call("register", url=URL, card=card(id="new"))
    assert ann.urls(skill="new") == [URL]


def test_an_entry_lasts_until_its_last_instance_leaves(stored):
    ann, names = RegistryClient(stored.url), [f"replica-{number}" for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda it: ann.call("register", url=URL, card=card(), instance=it), names))

    removed = [ann.call("remove", url=URL, instance=name)["removed"] for name in names]
    assert removed == [False] * 7 + [True]


def test_replicas_give_a_contested_url_to_one_caller(registry, stored, database_url):
    def claims(client):
        won = set()
        for url in urls:
            with suppress(Rejected):
                client.call("register", url=url, card=card(url))
                won.add(url)
        return won

    urls = [f"{URL}/{number}" for number in range(15)]
    with registry.server(API_KEYS=API_KEYS, DATABASE_URL=database_url) as twin:
        clients = [RegistryClient(stored.url), RegistryClient(twin.url, "key-b")]
        with ThreadPoolExecutor(2) as pool:
            anns, bos = pool.map(claims, clients)

    assert sorted([*anns, *bos]) == sorted(urls)


def test_its_database_file_is_private(registry, tmp_path):
    path = tmp_path / "registry.db"
    with registry.server(DATABASE_URL=f"sqlite:{path}"):
        assert path.stat().st_mode & 0o777 == 0o600


def test_refuses_a_database_of_another_format(registry, tmp_path):
    path = tmp_path / "registry.db"
    with registry.server(DATABASE_URL=f"sqlite:{path}") as server:
        pass
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE registry_format SET version = '2'")

    assert server.launch().wait() != 0
    assert "format version is 2" in server.log


def test_searches_by_every_condition_and_ranks(ann):
    other = "https://other.example"
    ann.call("register", url=URL, card=card(inputModes=["image/png"]))
    ann.call("register", url=other, card=card(other, id="rain", tags=[], outputModes=["text/csv"]))

    assert ann.urls(text="Will it rain?") == [other, URL]
    assert ann.urls(text="forecast the sky for rain") == [URL, other]
    assert ann.urls(text="rain", limit=1) == ann.urls(outputMode="text/csv") == [other]
    assert (
        ann.urls(skill="forecast") == ann.urls(tag="SKY") == ann.urls(inputMode="image/*") == [URL]
    )
    assert ann.urls(capability="pushNotifications") == ann.urls(text="flights") == []


@pytest.mark.parametrize(
    ("url", "given", "reason"),
    [
        (URL, {"hello": 1}, "not an A2A Agent Card"),
        (URL, card() | {"name": 7}, "name"),
        (URL, card("/rpc"), "not an absolute URL"),
        (URL, card(f"{URL}.other.example"), "none is an HTTP interface at or below"),
        (URL, card(description="x" * 300_000), "larger than"),
        ("ftp://weather.example", card(), "http or https"),
        ("https://ann:secret@weather.example", card(), "no user name"),
    ],
    ids=["no card", "invalid", "relative", "elsewhere", "large", "scheme", "password"],
)
def test_refuses_what_fails_the_lint(ann, url, given, reason):
    with pytest.raises(Rejected, match=reason):
        ann.call("register", url=url, card=given)
    assert ann.urls() == []


def test_takes_an_older_card_with_warnings(ann):
    older = card() | {
        "url": f"{URL}/rpc",
        "protocolVersion": "0.3.0",
        "defaultInputModes": ["text"],
    }
    del older["supportedInterfaces"]

    assert ann.call("register", url=URL, card=older)["warnings"]
    assert ann.urls(skill="forecast") == [URL]


def test_never_calls_a_url_that_it_is_given(ann):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        ann.call("register", url=url, card=card(url))
        assert ann.urls() == [url]

        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    "keys", [key().public, json.dumps({"keys": [key().jwk]})], ids=["PEM", "JWKS"]
)
def test_can_require_a_trusted_signature(registry, tmp_path, keys):
    (tmp_path / "keys").write_text(keys)
    good = signed(card(), key())
    with registry.server(API_KEYS=API_KEYS, TRUSTED_KEYS=tmp_path / "keys") as server:
        ann = RegistryClient(server.url)
        for bad in (card(), signed(card(), key(kid="two")), good | {"name": "Changed"}):
            with pytest.raises(Rejected, match="sign"):
                ann.call("register", url=URL, card=bad)
        with pytest.raises(Rejected, match="at or below"):
            ann.call("register", url="https://other.example", card=good)
        ann.call("register", url=URL, card=good)

        assert ann.urls() == [URL]


def test_an_agent_registers_once_the_registry_is_up_and_leaves_at_shutdown(registry, orchestrator):
    server = registry.server(API_KEYS=API_KEYS)
    with orchestrator.server(REGISTRY_URL=server.url, REGISTRY_KEY="key-b") as agent:
        wait_until(lambda: "annot register" in agent.log)
        with server:
            ann = RegistryClient(server.url)
            assert wait_until(ann.urls) == [agent.url]
            agent.terminate()

            assert agent.wait() == 0
            assert ann.urls() == []


def test_an_agent_registers_its_public_url(server, ann, orchestrator):
    env = {"REGISTRY_URL": server.url, "REGISTRY_KEY": "key-b", "PUBLIC_URL": f"{URL}/a2a/"}
    with orchestrator.server(**env):
        assert wait_until(ann.urls) == [f"{URL}/a2a"]


def test_an_agent_renews_its_entry_until_it_dies(server, ann, tmp_path):
    with Workers(tmp_path).server("alpha", REGISTRY_URL=server.url):
        wait_until(ann.urls)
        ann.call("remove", url=wait_until(ann.urls)[0])
        assert wait_until(ann.urls)
    wait_until(lambda: not ann.urls())


def test_an_orchestrator_finds_agents_through_it(server, ann, orchestrator, tmp_path):
    env = {"REGISTRY_URL": server.url, "REGISTRY_KEY": "key-b"}
    with Workers(tmp_path).server("alpha") as alpha, orchestrator.server(**env) as hub:
        ann.call("register", url=alpha.url, card=card(alpha.url, tags=["work"]))

        assert output(RawClient(hub.url).send("work")) == "one two"
