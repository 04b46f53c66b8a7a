"""Skills from pydantic's, zod's, valibot's and ArkType's types. Rust's are a recipe's test."""

import json
import runpy

import pytest

from a2a_bindings import Agent, Client, SkillContext, TaskState
from skills.builds import generate, run
from skills.exchanges import KEY, asked, refusal, send
from support import Server
from support.raw import RawClient, http
from support.tasks import state

TICKET = {"owner": {"kind": "person", "name": "ann"}, "dueOn": "2027-03-01", "size": 2.0}


@pytest.fixture(scope="module", params=["python", "typescript"])
def build(request, build_of):
    return build_of(request.param)


@pytest.fixture(scope="module")
def desk(build):
    with Server(build.desk(), {}, build.folder) as server:
        yield RawClient(server.url)


def call(skill, data):
    return {"data": {"skill": skill, "input": data}}


def output(task):
    assert task["status"]["state"] == "TASK_STATE_COMPLETED", task["status"]
    return task["artifacts"][-1]["parts"][0]


def test_the_authors_validators_and_serializers_run(desk):
    created = output(send(desk, call("create", TICKET)))

    assert created["data"] == {"owner": {"kind": "person", "name": "Ann"}, "year": "in 2027"}
    assert created["mediaType"] == "application/vnd.desk.create.output.v2+json"
    assert output(send(desk, call("add", {"a": 1, "unknown": 0})))["data"] == 3


def test_a_date_travels_as_text(desk):
    at = "2027-03-01T08:00:00.123"

    reminder = output(send(desk, call("remind", {"at": f"{at}Z"})))["data"]

    assert reminder["at"].startswith(at) and reminder["note"] == "Set"


def test_their_failures_are_invalid_params_with_paths(desk):
    bad = TICKET | {"owner": {"kind": "person", "name": "root"}, "size": 0}

    faults = refusal(desk, call("create", bad)).detail("BadRequest")["fieldViolations"]

    causes = dict(fault["description"].split(": ", 1) for fault in faults)
    assert sorted(causes) == ["/owner/name", "/size"]
    assert causes["/owner/name"].endswith("is reserved")


def test_questions_chunks_and_metadata_are_typed(desk):
    task = send(desk, call("closeHTTPTicket", 7), metadata={"hops": 4})
    assert "validation_error" in asked(send(desk, {"text": "perhaps"}, task=task))

    done = send(desk, {"text": "yes"}, task=task)

    assert done["artifacts"][0]["parts"][0]["data"] == "closing"
    assert (output(done)["data"], output(done)["metadata"]) == ("7 closed", {"hops": 5})


def test_every_example_in_the_card_is_a_valid_call(desk):
    ann = desk.but(headers=KEY)
    examples = {it["id"]: it.get("examples") for it in ann.call("GetExtendedAgentCard")["skills"]}

    # The author's validator refuses the one that is made up for `work`.
    assert examples.pop("work") is None
    assert state(ann.start(*examples.pop("export"))) == "WORKING"
    for [example] in examples.values():
        assert state(ann.send(example)) in ("COMPLETED", "INPUT_REQUIRED")


def test_a_deferred_skill_is_finished_through_its_own_types(desk):
    task = desk.start(json.dumps({"skill": "export", "input": "T-1"}))

    assert output(send(desk, call("work", f"T-{task['id']}")))["data"] is True
    assert output(desk.get(task))["data"]["year"] == "in 2027"


def test_its_cards_equal_those_generated_from_its_contract(build, desk, tmp_path):
    contract = tmp_path / "desk.a2a.json"
    run(*build.desk(), "write", contract, cwd=build.folder)
    stubs = generate("python", tmp_path, [contract])
    generated = runpy.run_path(stubs / "desk" / "card.py")
    served = {
        "CARD": http.get(f"{desk.url}/.well-known/agent-card.json").json(),
        "EXTENDED_CARD": desk.but(headers=KEY).call("GetExtendedAgentCard"),
    }

    for name, card in served.items():
        expected = generated[name]
        card = type(expected).from_json(json.dumps(card))
        # What every server adds.
        card.description = card.description.partition("\n\nTo call a skill")[0]
        card.supported_interfaces = expected.supported_interfaces
        assert json.loads(card.to_json()) == json.loads(expected.to_json())


def test_the_check_fails_when_the_saved_contract_is_stale(build, tmp_path):
    contract = tmp_path / "desk.a2a.json"
    run(*build.desk(), "write", contract, cwd=build.folder)
    contract.write_text("\ufeff" + contract.read_text().replace("\n", "\r\n"))
    run(*build.desk(), "check", contract, cwd=build.folder)

    contract.write_text(contract.read_text().replace("dueOn", "due"))

    stale = run(*build.desk(), "check", contract, cwd=build.folder, check=False)
    assert (stale.returncode, "is out of date" in stale.stderr) == (1, True)


def test_pythons_mistakes_are_named():
    def fine(name: str) -> str: ...
    def bare(name) -> str: ...

    agent = Agent("desk", version="1.0.0")
    with pytest.raises(TypeError, match="has no skills"):
        agent.contract()
    with pytest.raises(TypeError, match="bare needs a type annotation for `name`"):
        agent.skill(bare)
    agent.skill(fine)
    with pytest.raises(ValueError, match="already has the skill fine"):
        agent.skill(fine)
    with pytest.raises(TypeError, match="a handler or, to have skills, a version"):
        Agent("desk")
    with pytest.raises(TypeError, match="needs a version"):
        Agent("desk", fine).skill(fine)


def test_a_type_that_pydantic_does_not_know_is_named():
    agent = Agent("desk", version="1.0.0")

    @agent.skill
    def start(server: Server) -> None: ...

    with pytest.raises(TypeError, match="The input of the skill start has no schema"):
        agent.contract()


async def test_a_plain_function_streams_and_cannot_give_nan():
    agent = Agent("desk", version="1.0.0")

    @agent.skill
    def read(text: str, context: SkillContext[str] | None = None) -> float:
        context.from_thread(context.chunk("Reading"))
        return float(text)

    async with Client.connect(agent) as client:
        done, failed = await client.send("1.5"), await client.send("nan")

    assert [it.parts[0].data for it in done.artifacts] == ["Reading", 1.5]
    assert failed.status.state is TaskState.FAILED


async def test_a_parameter_may_have_a_name_that_a_model_reserves():
    agent = Agent("desk", version="1.0.0")

    @agent.skill
    def add(Config: int, model_config: int, _copy: int) -> int:
        return Config + model_config + _copy

    async with Client.connect(agent) as client:
        assert (await client.send('{"Config": 1, "model_config": 2, "_copy": 4}')).text == "7"


async def test_a_lone_parameter_keeps_its_default():
    agent = Agent("desk", version="1.0.0")

    @agent.skill
    def count(limit: int = 3) -> int:
        return limit

    async with Client.connect(agent) as client:
        assert [(await client.send(it)).text for it in ("{}", '{"limit": 5}')] == ["3", "5"]
