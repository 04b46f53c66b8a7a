"""The orchestrator template, in each language, between a bare client and real agents."""

import json
import sys
from contextlib import contextmanager

import pytest

from many.workers import Workers
from scaffolds.projects import new
from support import Server, wait_until
from support.raw import RawClient, http, message, new_id
from support.tasks import chunks, counted, output, state, streamed_output, text_of


@pytest.fixture(scope="module")
def workers(tmp_path_factory):
    return Workers(tmp_path_factory.mktemp("workers"))


@pytest.fixture(scope="module")
def alpha(workers):
    with workers.server("alpha", KEY="alpha-key") as server:
        yield server


@pytest.fixture(scope="module")
def beta(workers):
    with workers.server("beta", NO_STREAMING=1) as server:
        yield server


@pytest.fixture(scope="module")
def greeter(tmp_path_factory):
    """The starter agent, whose typed skill asks a typed question."""
    folder = new(tmp_path_factory.mktemp("typed") / "greeter", "python").folder
    env = {"PYTHONPATH": "generated", "DATABASE_URL": "memory:"}
    with Server([sys.executable, "-m", "agent"], env, folder) as server:
        yield server


@pytest.fixture(scope="module")
def client(orchestrator, alpha, beta):
    with serving(orchestrator, alpha.url, beta.url, AGENT_KEYS=f"{alpha.url}=alpha-key") as client:
        yield client


@contextmanager
def serving(orchestrator, *agents, **env):
    with orchestrator.server(AGENTS=", ".join(map(str, agents)), **env) as server:
        yield RawClient(server.url)


def said(holder):
    return text_of(holder.get("statusUpdate", holder)["status"]["message"])


def until_first_chunk(events):
    seen = [next(events)]
    while not streamed_output(seen):
        seen.append(next(events))
    return seen[0]["task"]


def test_its_own_tests_pass(orchestrator):
    report = orchestrator.run_own_tests()

    assert any(count in report for count in ("Ran 4 tests", "pass 4", "4 passed")), report


@pytest.mark.parametrize("name", ["alpha", "beta"])
def test_relays_chunks_and_artifacts_from_the_best_match(client, name):
    events = client.events(f"work for {name}")

    task = client.get(events[0]["task"])
    assert streamed_output(events) == output(task) == "one two"
    assert task["artifacts"][1]["name"] == "credits"
    assert task["artifacts"][1]["parts"] == [{"data": {"by": name}}]
    assert (state(task), said(task)) == ("COMPLETED", "All done")


def test_relays_progress(client):
    updates = [event["statusUpdate"] for event in client.events("work") if "statusUpdate" in event]

    assert [said(update) for update in updates] == ["Halfway", "All done"]


@pytest.mark.parametrize("name", ["alpha", "beta"])
def test_relays_a_question_and_repeats_no_chunk(client, alpha, beta, name):
    asked = client.send(f"ask {name}")
    assert (state(asked), said(asked)) == ("INPUT_REQUIRED", "Which one?")
    assert alpha.url not in json.dumps(asked) and beta.url not in json.dumps(asked)

    done = client.send("this", taskId=asked["id"])
    assert (state(done), output(done)) == ("COMPLETED", "first then this")


def test_relays_a_reply_a_rejection_and_a_failure(client, workers):
    replied = client.call("SendMessage", message=message("reply"))
    assert (
        text_of(replied.get("message") or replied["task"]["status"]["message"]) == "No task needed"
    )

    declined, crashed = client.send("decline"), client.send(text := f"crash {new_id()}")
    assert (state(declined), said(declined)) == ("REJECTED", "Not today")
    assert (state(crashed), said(crashed)) == ("FAILED", "The agent failed.")
    assert workers.notes(text) == ["alpha started"]


def test_rejects_with_the_skills_when_none_matches(client):
    task = client.send("Book a flight")

    assert state(task) == "REJECTED"
    assert "- alpha (alpha): The alpha agent.\n- beta (beta)" in said(task)


@pytest.mark.parametrize("script", ["hold alpha", "hold beta", "hold alpha slowly", "ask alpha"])
def test_passes_a_cancellation_down(client, workers, script):
    text = f"{script} {new_id()}"
    task = client.send(text) if script.startswith("ask") else client.start(text)
    wait_until(lambda: workers.notes(text))

    assert state(client.cancel(task)) == "CANCELED"
    wait_until(lambda: f"{script.split()[1]} canceled" in workers.notes(text))


def test_keeps_credentials_and_conversations_apart(client):
    caller = client.but(headers={"Authorization": "Bearer caller-token", "X-API-Key": "caller-key"})

    def seen_by(name, caller=caller):
        task = caller.send(f"inspect {name}", contextId="shared", metadata={"mine": 1})
        return task["artifacts"][0]["parts"][0]["data"]

    at_alpha, at_beta = seen_by("alpha"), seen_by("beta")
    assert at_alpha["headers"]["x-api-key"] == "alpha-key"
    assert "x-api-key" not in at_beta["headers"]
    assert "caller-" not in json.dumps([at_alpha, at_beta])
    assert at_alpha["message"]["metadata"]["mine"] == 1
    conversation = at_alpha["message"]["contextId"]
    assert seen_by("alpha")["message"]["contextId"] == conversation
    assert seen_by("alpha", caller.but(tenant="other"))["message"]["contextId"] != conversation


def test_falls_back_from_an_agent_that_turns_it_away(orchestrator, alpha, beta, workers):
    with serving(orchestrator, alpha.url, beta.url, AGENT_KEYS=f"{alpha.url}=wrong") as client:
        assert state(client.send(text := f"work alpha {new_id()}")) == "COMPLETED"

    assert workers.notes(text) == ["beta started"]


def test_an_agent_that_dies_midway_fails_the_task_and_later_ones_fall_back(
    orchestrator, beta, workers
):
    with workers.server("doomed") as doomed, serving(orchestrator, doomed.url, beta.url) as client:
        asked = client.send("ask doomed")
        with client.watch(text := f"hold doomed {new_id()}") as events:
            until_first_chunk(events)
            doomed.kill()
            *_, last = events
        assert state(last) == "FAILED"
        assert said(last).startswith("doomed could not be reached. The work may have begun")
        assert workers.notes(text) == ["doomed started"]

        assert state(client.send(text := f"work doomed {new_id()}")) == "COMPLETED"
        assert workers.notes(text) == ["beta started"]

        again = client.send("this", taskId=asked["id"])
        assert state(again) == "INPUT_REQUIRED"
        assert said(again) == "The answer could not be delivered. Send it again.\nWhich one?"


def test_passes_a_cancellation_down_after_its_own_restart(orchestrator, beta, workers, tmp_path):
    env = {"AGENTS": beta.url, "DATABASE_URL": f"sqlite:{tmp_path}/tasks.db"}
    with orchestrator.server(**env) as server:
        asked = RawClient(server.url).send(text := f"ask {new_id()}")
    with server:
        RawClient(server.url).cancel(asked)
        wait_until(lambda: "beta canceled" in workers.notes(text))


def test_relays_a_typed_question_across_its_own_restart(orchestrator, greeter, beta, tmp_path):
    card = http.get(f"{greeter.url}/.well-known/agent-card.json").json()
    modes = next(skill["inputModes"] for skill in card["skills"] if skill["id"] == "greet")
    call = {"data": {"names": ["Ann"]}, "mediaType": next(it for it in modes if ".input." in it)}
    answer = {"data": "en", "mediaType": next(it for it in modes if ".ask." in it)}
    env = {"AGENTS": f"{beta.url},{greeter.url}", "DATABASE_URL": f"sqlite:{tmp_path}/tasks.db"}
    with orchestrator.server(**env) as server:
        asked = RawClient(server.url).send("", parts=[call])
    assert asked["status"]["message"]["parts"][1]["mediaType"] == "application/schema+json"

    with server:
        client = RawClient(server.url)
        refused = client.send("", parts=[answer | {"data": "xx"}], taskId=asked["id"])
        assert state(refused) == "INPUT_REQUIRED"
        done = client.send("", parts=[answer], taskId=asked["id"])
    parts = [part for artifact in done["artifacts"] for part in artifact["parts"]]
    assert [part["data"] for part in parts if "data" in part] == ["Hello, Ann!", {"greeted": 1}]


def test_never_routes_to_itself(orchestrator, beta):
    server = orchestrator.server()
    server.env["AGENTS"] = f"{server.url},{beta.url}"
    with server:
        task = RawClient(server.url).send("Find an orchestrator to route this")

    assert state(task) == "REJECTED"
    assert "route" not in said(task) and "beta" in said(task)


def test_skips_the_orchestrators_that_a_message_has_passed(client):
    task = client.send("inspect alpha", metadata={"orchestrator.via": ["alpha/alpha"]})

    seen = task["artifacts"][0]["parts"][0]["data"]
    assert "x-api-key" not in seen["headers"]
    assert seen["message"]["metadata"]["orchestrator.via"][0] == "alpha/alpha"
    assert seen["message"]["metadata"]["orchestrator.via"][1].endswith("-orchestrator/route")


@pytest.mark.parametrize("version", ["official_1_0", "official_0_3"])
def test_works_with_an_agent_on_the_official_sdk(orchestrator, version, request, tmp_path):
    url = request.getfixturevalue(version).url
    card = http.get(f"{url}/.well-known/agent-card.json").json()
    # Its scripts are whole messages, so the card has to name them for them to match.
    card["skills"][0]["tags"] = ["chunks", "ask", "echo"]
    (path := tmp_path / "card.json").write_text(json.dumps(card))

    with serving(orchestrator, path) as client:
        events = client.events("chunks 5")
        assert (streamed_output(events), state(events[-1])) == (counted(5), "COMPLETED")
        assert [chunk.get("lastChunk", False) for chunk in chunks(events)] == [False] * 4 + [True]

        assert client.send("echo this")["artifacts"][0]["parts"] == [{"text": "echo this"}]

        asked = client.send("ask")
        assert (state(asked), said(asked)) == ("INPUT_REQUIRED", "Which one?")
        assert output(client.send("that", taskId=asked["id"])) == "that"
