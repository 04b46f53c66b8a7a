"""`mock` is a real agent, whose answers fit its contract."""

import json
import sys
import time
from pathlib import Path

import httpx
import pytest
from jsonschema import Draft202012Validator as Validator

from skills.builds import generate, run
from support import ROOT
from tools.commands import DESK, TICKET, call, mock, result

CONTRACTS = [
    *sorted(ROOT.glob("tests/contracts/*.a2a.yaml")),
    *sorted(ROOT.glob("tests/skills/contracts/*.a2a.yaml")),
    *sorted(ROOT.glob("templates/common/scaffold/*/*.a2a.yaml")),
    ROOT / "tests/bench/echo.a2a.yaml",
    DESK,
]
OPEN = ["open", "--data", json.dumps(TICKET), "--answer", "low"]


@pytest.mark.parametrize("contract", CONTRACTS, ids=lambda it: f"{it.parent.name}/{it.name}")
def test_the_answers_pass_the_contracts_own_typed_client(contract, tmp_path):
    stubs = generate("python", tmp_path, [contract])
    with mock(contract) as server:
        program = Path(__file__).parent / "call_every_skill.py"
        run(sys.executable, program, server.url, cwd=stubs, PYTHONPATH=str(stubs))


def test_one_seed_and_one_input_give_one_answer(desk):
    first = result(desk, *OPEN)

    assert result(desk, *OPEN, "-H", "X-Mock: seed=1") != first
    with mock(desk) as again:
        assert result(again.url, *OPEN) == first


def test_examples_come_first_and_can_be_chosen(desk):
    assert result(desk, "status", "T-0009") == "open"
    assert result(desk, "status", "T-0002") == "closed"
    assert result(desk, "status", "T-0009", "-H", "X-Mock: example=2") == "closed"
    assert "the output has 2" in call(desk, "status", "x", "-H", "X-Mock: example=3").stderr


@pytest.mark.parametrize("skill", [["status", "x"], ["advise", "--text", "x"]])
@pytest.mark.parametrize(
    ("wish", "status", "words"),
    [
        ("fail", 1, "The task failed: The mock was asked"),
        ("reject", 1, "The task was rejected"),
        ("error", 1, "The task failed"),
        ("auth", 3, "needs authorization"),
        ("explode", 1, "does not know `explode`"),
    ],
)
def test_a_caller_can_ask_for_a_failure(desk, skill, wish, status, words):
    done = call(desk, *skill, "-H", f"X-Mock: {wish}")

    assert done.returncode == status
    assert words in done.stderr


def test_a_caller_can_ask_for_a_delay_and_for_no_questions(desk):
    started = time.monotonic()

    result(desk, *OPEN[:3], "-H", "X-Mock: delay=300, no-questions")

    assert time.monotonic() - started >= 0.3


def send(url, headers, **message):
    message |= {"messageId": str(time.monotonic()), "role": "ROLE_USER"}
    message.setdefault("parts", [{"text": "hi"}])
    headers = {"A2A-Version": "1.0", **headers}
    return httpx.post(f"{url}/message:send", json={"message": message}, headers=headers)


def test_a_wish_can_travel_in_metadata(desk):
    response = send(desk, {"X-API-Key": "any"}, metadata={"mock": "reject"})

    assert response.json()["task"]["status"]["state"] == "TASK_STATE_REJECTED"


def test_it_holds_a_skill_to_its_files_and_metadata(desk):
    def scan(*files, **metadata):
        parts = [{"data": "x", "mediaType": "application/vnd.help-desk.scan.input.v1+json"}]
        parts += [{"raw": "AA==", "mediaType": media_type} for media_type in files]
        return send(desk, {"X-API-Key": "any"}, parts=parts, metadata=metadata).text

    assert "TASK_STATE_COMPLETED" in scan("image/png", priority="low", mock="seed=1")
    assert "CONTENT_TYPE_NOT_SUPPORTED" in scan("text/plain", priority="low")
    assert "message.metadata" in scan(priority="huge")


def test_it_sends_a_real_file_and_metadata_with_the_output(desk, tmp_path):
    done = call(desk, "scan", "x", "--metadata", '{"priority": "low"}', "--save", tmp_path)

    assert '[metadata {"pages":1}]' in done.stderr
    assert (tmp_path / "sample.pdf").read_bytes().startswith(b"%PDF-")


def test_the_declared_security_holds(desk):
    task = send(desk, {"X-API-Key": "ann"}).json()["task"]["id"]

    assert send(desk, {}).status_code == 401
    assert send(desk, {"X-API-Key": "invalid"}).status_code == 401
    assert call(desk, "--task", task, env={"A2A_CREDENTIAL": "ann"}).returncode == 0
    assert call(desk, "--task", task, env={"A2A_CREDENTIAL": "bo"}).returncode == 2


def test_only_an_allowed_page_may_call_it():
    front_end, key = "http://localhost:5173", {"X-API-Key": "any"}
    with mock(DESK, "--allow-origin", f"{front_end}/") as server:
        asked = {"Origin": front_end, "Access-Control-Request-Headers": "x-api-key"}
        preflight = httpx.options(f"{server.url}/message:send", headers=asked)
        allowed = send(server.url, key | {"Origin": front_end})
        other = send(server.url, key | {"Origin": "http://localhost:5174"})

    assert preflight.headers["access-control-allow-headers"] == "x-api-key"
    assert (allowed.status_code, allowed.headers["access-control-allow-origin"]) == (200, front_end)
    assert other.status_code == 403


SCHEMAS = [
    {"type": "string", "pattern": r"^(?!\.)[A-Z]{2}\d{3}(-[a-f]+)?$"},
    {"type": "string", "pattern": "^[a-z]+$", "minLength": 40, "maxLength": 41},
    {"type": "string", "pattern": r"^(?=.*\d)(?=.*[A-Z]).{8,}$"},
    {"type": "string", "pattern": r"^\d{4}([-/.])\d\d\1\d\d$"},
    {"type": "string", "minLength": 500},
    {"type": "string", "format": "email", "maxLength": 30},
    {"type": "number", "exclusiveMinimum": 0.001, "exclusiveMaximum": 0.002},
    {"type": "integer", "maximum": -1000, "multipleOf": 7},
    {"allOf": [{"type": "integer", "multipleOf": 4}, {"multipleOf": 6, "minimum": 1}]},
    {"type": "array", "items": {"type": "boolean"}, "minItems": 2, "uniqueItems": True},
    {"type": "array", "items": {"type": "string"}, "minItems": 50, "uniqueItems": True},
    {"type": "object", "additionalProperties": {"type": "integer"}, "minProperties": 30},
    {"oneOf": [{"type": "integer"}, {"type": "number", "minimum": 2}]},
    {"type": "object", "required": ["a"], "properties": {"a": {"items": {"$ref": "#"}}}},
]


def test_made_up_values_fit_demanding_schemas(tmp_path):
    skills = [{"id": f"s{index}", "output": schema} for index, schema in enumerate(SCHEMAS)]
    contract = tmp_path / "hard.a2a.json"
    contract.write_text(json.dumps({"name": "Hard", "version": "1.0.0", "skills": skills}))
    with mock(contract) as server:
        for skill in skills:
            validator = Validator(skill["output"], format_checker=Validator.FORMAT_CHECKER)
            for seed in range(3):
                validator.validate(result(server.url, skill["id"], "-H", f"X-Mock: seed={seed}"))


def test_metadata_may_have_a_field_of_its_own_named_mock(tmp_path):
    metadata = {"required": ["mock"], "properties": {"mock": {"type": "boolean"}}}
    skill = {"id": "s", "input": {}, "inputMetadata": metadata, "output": {"const": 1}}
    contract = tmp_path / "flag.a2a.json"
    contract.write_text(json.dumps({"name": "Flag", "version": "1.0.0", "skills": [skill]}))
    with mock(contract) as server:
        assert result(server.url, "s", "--data", "{}", "--metadata", '{"mock": true}') == 1
        assert call(server.url, "s", "--data", "{}", "--metadata", '{"mock": 1}').returncode == 2
