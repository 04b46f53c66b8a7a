"""`call`, against a mock, our scripted agent and the official SDK's."""

import json
import os
import pty
import re
import signal
import subprocess
from contextlib import closing

import pytest

from clients.peer import CARD_PATH, Peer, document
from clients.test_peers import CASES, play
from support import CLI, free_port, official_agent, scripted_agent
from tools.commands import DESK, KEY, TICKET, call, mock, result

OPEN = ["open", "--data", json.dumps(TICKET)]


def task_id(stderr):
    return re.search(r"\[task (\S+) ", stderr)[1]


def test_with_no_skill_it_lists_the_skills_and_their_inputs(desk):
    listing = call(DESK).stdout

    assert re.search(r"subject= +string, required\. One line", listing)
    assert re.search(r"customer\.seats= +integer\n", listing)
    assert re.search(r"--answer priority= +low \| normal \| high", listing)
    assert call(desk).stdout.count("\npurge\n") == 1
    assert "purge" not in call(desk, env={}).stdout


def test_fields_are_read_by_the_schema(desk, tmp_path):
    (tmp_path / "label").write_text("from a file")
    fields = ["subject=007", "customer.name=12", "customer.seats=12", "labels=1", "labels=@label"]

    done = call(desk, "open", *fields, "labels[2]=@@x", "--answer", "priority=high", cwd=tmp_path)

    ticket = json.loads(done.stdout)
    assert ticket["subject"] == "007"
    assert ticket["customer"] == {"name": "12", "seats": 12}
    assert ticket["labels"] == ["1", "from a file", "@x"]
    assert ticket["priority"] == "high"
    assert "[Working on it.]" in done.stderr
    assert "Routed to the billing team." in done.stderr


def test_data_comes_from_a_file_or_stdin_and_fields_change_it(desk, tmp_path):
    (tmp_path / "t.yaml").write_bytes(b"\xef\xbb\xbfsubject: abc\r\ncustomer: {name: A}\r\n")
    answer = ["--answer", "low"]

    assert result(desk, "open", f"--data=@{tmp_path}/t.yaml", *answer)["subject"] == "abc"
    piped = result(desk, "open", "subject=new", "--data=@-", *answer, stdin=json.dumps(TICKET))
    assert (piped["subject"], piped["customer"]) == ("new", TICKET["customer"])


@pytest.mark.parametrize("given", [["T-0002"], ["--text", "T-0002"], ["--data", '"T-0002"']])
def test_an_input_that_is_no_object(desk, given):
    assert result(desk, "status", *given) == "closed"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["opn"], "no skill `opn`; the nearest is `open`"),
        (["subject=abc"], "no skill `subject=abc`; try `open`, `"),
        (["open", "subject=ab"], "/subject: is shorter than 3"),
        (["open", "subject=abc"], "/customer: is required"),
        (["open", "subjct=abc"], "no field `subjct`; the nearest is `subject`"),
        ([*OPEN, "customer.seats=many"], "/customer/seats: is not of type"),
        ([*OPEN, "labels.3=a"], "item 0 must come first"),
        ([*OPEN, "--answer", "priority=huge"], "the answer does not fit"),
        ([*OPEN, "--file", "absent.png"], "absent.png"),
        (["open", "--data", "{"], "not JSON"),
        (["advise"], "add --text"),
    ],
)
def test_bad_input_is_refused_before_it_is_sent(desk, arguments, cause):
    done = call(desk, *arguments)

    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert "[task" not in done.stderr


def test_a_contract_needs_an_address(desk):
    assert "add --url" in call(DESK, "status", "T-0001").stderr
    assert result(DESK, "status", "T-0001", "--url", desk) == "open"


def test_a_question_with_no_answer_leaves_a_task_to_rejoin(desk):
    asked = call(desk, "schedule", "--answer", 'crew=[{"a":1}]')

    assert (asked.returncode, asked.stdout) == (3, "")
    assert f"--task {task_id(asked.stderr)} --answer slot=VALUE" in asked.stderr
    slot = ["--answer", "slot.day=2027-03-01", "--answer", "slot.hours=2"]
    visit = result(desk, "--task", task_id(asked.stderr), *slot)
    assert visit == {"slot": {"day": "2027-03-01", "hours": 2}, "crew": [{"a": 1}]}


def test_in_a_terminal_it_prompts_until_the_answer_fits(desk):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"huge\nlow\n")
    command = [CLI, "call", desk, *OPEN]

    done = subprocess.run(
        command, stdin=terminal, env=os.environ | KEY, capture_output=True, text=True, timeout=60
    )

    os.close(keyboard)
    os.close(terminal)
    assert done.stderr.count("low | normal | high> ") == 2
    assert json.loads(done.stdout)["priority"] == "low"


@pytest.mark.parametrize("version", ["1.0", "0.3"])
def test_text_reaches_a_stock_agent(version):
    with official_agent(version) as agent:
        assert result(agent.url, "--text", "hello") == "hello"
        assert call(agent.url, "--text", "chunks 3", "--raw").stdout == "0 1 2 \n"


def test_a_skill_that_is_called_in_text_shows_each_chunk_once(desk):
    text = json.dumps({"skill": "open", "input": TICKET})

    done = call(desk, "--text", text, "--answer", "low")

    assert json.loads(done.stdout)["priority"] == "low"
    assert done.stderr.count("Routed to the billing team.") == 1


def test_metadata_goes_with_the_message(desk):
    assert call(desk, "status", "x", "--metadata", '{"mock": "fail"}').returncode == 1


def test_a_plain_question_takes_a_plain_answer(scripted):
    assert result(scripted, "--text", "ask", "--answer", "a=b") == "a=b"


def test_files_go_up_and_come_down_into_the_folder_alone(scripted, tmp_path):
    (tmp_path / ".a b.png").write_bytes(b"\x89PNG\0")
    arguments = ["--text", "hi", "--file", ".a b.png", "--file", ".a b.png", "--save", "out"]

    text, first, second = result(scripted, *arguments, cwd=tmp_path)

    assert (text, first["mediaType"]) == ("hi", "image/png")
    assert (first["path"], second["path"]) == ("out/a b.png", "out/2-a b.png")
    assert (tmp_path / first["path"]).read_bytes() == b"\x89PNG\0"


@pytest.mark.parametrize(("text", "status"), [("fail", 1), ("reject", 1), ("auth", 3), ("ask", 3)])
def test_the_exit_status_tells_how_the_task_ended(scripted, text, status):
    done = call(scripted, "--text", text)

    assert (done.returncode, done.stdout) == (status, "")


def test_an_agent_out_of_reach_is_neither_a_failed_task_nor_bad_input():
    assert call(f"http://127.0.0.1:{free_port()}", "--text", "hi").returncode == 4


def test_credentials_come_from_the_environment():
    with scripted_agent("rust", API_KEYS="ann:key-a") as agent:
        refused = call(agent.url, "--text", "whoami", env={})
        assert refused.returncode == 4
        assert "A2A_CREDENTIAL" in refused.stderr
        for name in ("A2A_CREDENTIAL", "A2A_CREDENTIAL_API_KEY"):
            assert "ann" in call(agent.url, "--text", "whoami", env={name: "key-a"}).stdout


def test_ctrl_c_cancels_the_task(scripted):
    command = [CLI, "call", scripted, "--text", "chunks 2 60000"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        task = task_id(process.stderr.readline())
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130

    assert "The task was canceled" in call(scripted, "--task", task).stderr


def test_a_detached_task_is_rejoined_or_canceled_by_its_id(scripted):
    short = result(scripted, "--text", "chunks 3 50", "--detach")
    endless = call(scripted, "--text", "sleep 600000", "--detach", "--raw").stdout.strip()

    assert result(scripted, "--task", short) == "0 1 2 "
    assert call(scripted, "--task", endless, "--cancel").returncode == 0
    assert call(scripted, "--task", endless).returncode == 1
    assert call(scripted, "--task", "unknown").returncode == 2


@pytest.mark.parametrize("options", [[], ["--raw"]])
def test_what_an_agent_sends_cannot_drive_the_terminal(scripted, options):
    text = "a\x1b[2J\x9b2J\x07\x08\r\u202e\x7f é"

    done = call(scripted, "--text", text, *options)

    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", done.stdout + done.stderr)
    assert "é" in done.stdout
    assert options or json.loads(done.stdout) == text


def test_files_and_metadata_are_listed_and_checked_before_sending(desk):
    bare = call(desk, "scan", "x")
    wrong_file = call(desk, "scan", "x", "--metadata", '{"priority": "low"}', "--file", __file__)

    assert re.search(r"--file PATH +image/\*\n +--metadata JSON +\{priority\}", call(desk).stdout)
    assert (bare.returncode, wrong_file.returncode) == (2, 2)
    assert "the metadata does not fit the schema\n  /priority: is required" in bare.stderr
    assert "image/*" in wrong_file.stderr


def test_the_arms_of_a_union_are_listed_together(tmp_path):
    def arm(kind, size):
        properties = {"kind": {"const": kind}, size: {"type": "number"}}
        return {"type": "object", "required": list(properties), "properties": properties}

    skill = {"id": "draw", "input": {"oneOf": [arm("circle", "radius"), arm("square", "side")]}}
    contract = tmp_path / "shapes.a2a.json"
    contract.write_text(json.dumps({"name": "Shapes", "version": "1", "skills": [skill]}))

    rows = [" ".join(line.split()) for line in call(contract).stdout.splitlines()[-3:]]

    assert rows == ["kind= circle | square, required", "radius= number", "side= number"]


@pytest.mark.parametrize(
    "case",
    [it for it in CASES if "text" in it and "options" not in it],
    ids=lambda case: case["name"],
)
def test_it_gets_the_answer_of_an_agent_as_found_in_the_wild(case):
    with closing(Peer()) as peer:
        card = json.loads(json.dumps(case["card"]).replace("$URL", peer.url))
        peer.routes = {case.get("cardPath", CARD_PATH): lambda _: document(card)}
        peer.script(*[lambda request: play(case, request)] * 4)

        answer = result(peer.url + case.get("connect", ""), "--text", "hi", env={})

    assert case["text"] == (answer[0] if isinstance(answer, list) else answer)


def test_an_answer_to_no_question_starts_no_task(desk):
    done = call(desk, "open", "--data", json.dumps(TICKET), "--answer", "priorty=high")

    assert (done.returncode, "[task" in done.stderr) == (2, False)
    assert "fits none of the skill's questions, which are: priority" in done.stderr


def test_a_large_input_passes_and_an_integer_that_would_be_rounded_is_named(tmp_path):
    skill = {"id": "sum", "input": {"type": "array", "items": {"type": "integer"}}}
    contract = tmp_path / "sums.a2a.json"
    contract.write_text(json.dumps({"name": "Sums", "version": "1", "skills": [skill]}))

    with mock(contract) as sums:
        large = call(sums.url, "sum", "--data", "@-", stdin=json.dumps([1] * 150_000))
        rounded = call(sums.url, "sum", "--data", json.dumps([1, 2**53]))

    assert large.returncode == 0, large.stderr
    assert "/1: is beyond 2^53 - 1" in rounded.stderr


def test_an_address_with_no_scheme_is_explained(desk):
    assert "a URL starts with http://" in call(desk.removeprefix("http://")).stderr
