"""Typed skills for callers who know nothing of their media types, such as models."""

import json
import random

import pytest

from skills.exchanges import KEY, QUARTER, RATIOS, asked, refusal, send
from support import LANGUAGES
from support.raw import RawClient, Refusal, http, message

PROFIT = {"profitMinor": 50, "margin": 0.25}
HOW = 'To call a skill, send this JSON as text or data: {"skill": ID, "input": INPUT}'
RATIOS_USAGE = (
    '- ratios: Gross profit and margin of one quarter. Input: {"period": string (pattern '
    '^[0-9]{4}-Q[1-4]$), "revenueMinor": integer (minimum 1) /* Revenue in the currency\'s '
    'smallest unit. */, "costMinor": integer (minimum 0)} Example: {"skill":"ratios","input":'
    '{"period":"1111-Q1","revenueMinor":1,"costMinor":1}}'
)


def envelope(skill, data):
    return json.dumps({"skill": skill, "input": data})


def text(words):
    return {"text": words}


def result(task):
    """The output, which the text beside it must equal."""
    assert task["status"]["state"] == "TASK_STATE_COMPLETED", task["status"]
    typed, plain = task["artifacts"][-1]["parts"]
    data = typed["data"]
    assert (plain["text"] if isinstance(data, str) else json.loads(plain["text"])) == data
    return data


def prompt(task):
    return asked(task)["text"]["text"]


def card_of(client):
    return http.get(f"{client.url}/.well-known/agent-card.json").json()


def test_an_envelope_is_found_wherever_it_is(finance):
    call = envelope("ratios", QUARTER)
    for part in (
        {"data": json.loads(call)},
        {"data": json.loads(call), "mediaType": "Application/JSON; charset=utf-8"},
        text(call),
        text(f"```json\n{json.dumps(json.loads(call), indent=2)}\n```"),
        text(f'Say "hi, {{name}} :-{{ [see 1] {{"a": "}}"}} then {call} or again {call}. 再见'),
        text(f"user: {envelope('ratios', {})}\nassistant: No.\nuser: {call}"),
        text(f'{{"tool": "agent", "calls": [{call}]}}'),
        text(f'Do [{{"request": {call}}}] now'),
    ):
        assert result(send(finance, part)) == PROFIT, part


@pytest.mark.parametrize("key", ["skillId", "skill_id"])
def test_metadata_names_the_skill(finance, key):
    named, bare = {key: "ratios"}, json.dumps(QUARTER)
    for part in ({"data": QUARTER}, text(f"Of {bare}, please"), text(envelope("ratios", QUARTER))):
        assert result(send(finance, part, metadata=named)) == PROFIT
        sent = message("", parts=[part])
        assert result(finance.call("SendMessage", message=sent, metadata=named)["task"]) == PROFIT


def test_the_first_rule_that_applies_selects(finance, workshop):
    labelled = {"data": QUARTER, "mediaType": RATIOS}
    task = send(finance, labelled, text(envelope("x", 1)), metadata={"skillId": "quarterly-report"})
    assert task["artifacts"][0]["parts"] == [
        labelled | {"data": PROFIT, "mediaType": RATIOS.replace("input", "output")}
    ]

    task = send(workshop, text(envelope("act", "fail")), metadata={"skillId": "order"})
    assert prompt(task).startswith("Which size?")


def test_the_only_skill_needs_no_name(solo):
    for part in ({"data": {"size": 2}}, text('{"size": 2}'), text('As in [1]: {"size": 2}.')):
        assert result(send(solo, part)) == {"size": 2}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("How many are there?", "holds no valid JSON"),
        ('{name: "a", "inner": {"size": 2}}', "holds no valid JSON"),
        ('Either {"size": 1} or {"size": 2}', "holds several JSON values"),
        ('Either {"size": 1} or {"size": true}', "holds several JSON values"),
        ('{"skill": "count", "arguments": {"size": 2}}', 'has no key "input"'),
        (envelope("other", {}), "calls no skill"),
    ],
)
def test_the_only_skill_does_not_run_on_a_guess(solo, words, cause):
    refused = refusal(solo, text(words))

    assert cause in refused.error["message"]
    assert 'Input: {"name"?: string, "size"?: integer}' in refused.error["message"]


BEYOND_LIMITS = {
    "values": "[" + "[]," * 250_000 + "[]]",
    "depth": "[" * 101 + "]" * 101,
    "far too deep": "[" * 20_000 + "]" * 20_000,
    "number": "1e999",
    "integer": "9" * 401,
    "surrogate": '"\\ud800"',
}


@pytest.mark.parametrize("limit", BEYOND_LIMITS)
def test_json_in_text_has_the_limits_of_a_body(solo, limit):
    value = f'{{"extra": {BEYOND_LIMITS[limit]}}}'
    for words in (value, f"Count {value}"):
        assert "holds no valid JSON" in refusal(solo, text(words)).error["message"]


def test_the_parts_of_a_message_share_the_limit_on_values(workshop):
    filler = text(json.dumps({"skill": 0, "extra": [0] * 300_000}))
    call = text(json.dumps({"skill": "act", "input": "finish", "extra": [0] * 300_000}))

    assert result(send(workshop, call)) == 7
    [echo] = send(workshop, filler, call)["artifacts"]
    assert echo["parts"][0]["text"].startswith("plain: ")


def test_brackets_in_a_string_are_no_values(solo):
    named = {"name": '{[,"' * 60_000}

    assert result(send(solo, text(json.dumps(named)))) == named


def test_the_order_of_keys_makes_no_second_value(solo):
    one, other = {"size": 1, "name": "a"}, {"name": "a", "size": 1}
    for write in (json.dumps, lambda data: envelope("count", data)):
        assert result(send(solo, text(f"{write(one)}, that is {write(other)}"))) == one


def test_two_different_calls_are_refused(finance, solo):
    two = envelope("ratios", QUARTER) + envelope("ratios", QUARTER | {"costMinor": 1})

    assert "second skill input" in refusal(finance, text(two)).error["message"]
    assert "second skill input" in refusal(solo, {"data": {}}, {"data": {}}).error["message"]


@pytest.mark.parametrize("part", [text("ratios"), {"data": QUARTER}], ids=["text", "data"])
def test_a_message_that_names_no_skill_is_taught(finance, part):
    refused = refusal(finance, part)

    _, how, ratios, report = refused.error["message"].split("\n")
    assert (refused.reason, how, ratios) == ("INVALID_PARAMS", HOW, RATIOS_USAGE)
    assert '"currency"?: "CNY" | "EUR" | "USD"' in report
    assert result(send(finance, text(ratios.partition("Example: ")[2])))["profitMinor"] == 0


def test_another_version_is_not_read_as_this_one(solo):
    part = {"data": {}, "mediaType": "application/vnd.solo.count.input.v2+json"}

    assert refusal(solo, part).reason == "CONTENT_TYPE_NOT_SUPPORTED"


def test_a_refusal_lists_every_fault(finance):
    refused = refusal(finance, text(envelope("ratios", {"period": "soon", "costMinor": -1})))

    faults = refused.detail("BadRequest")["fieldViolations"]
    pointers = sorted(fault["description"].partition(":")[0] for fault in faults)
    assert pointers == ["/costMinor", "/period", "/revenueMinor"]
    assert {fault["field"] for fault in faults} == {"message.parts[0].text"}
    assert all(fault["description"] in refused.error["message"] for fault in faults)
    assert refused.error["message"].endswith(RATIOS_USAGE)


def test_a_conversation_in_text(workshop):
    words = ' a "mug" {"of": "tea"} '
    sent = message("", parts=[text(words)])
    task = workshop.call("SendMessage", message=sent, metadata={"skillId": "order"})["task"]
    question = "Which size?\nAnswer with: integer (minimum 1)"
    assert prompt(task) == question

    for wrong in ("large", "0"):
        cause, _, again = prompt(send(workshop, text(wrong), task=task)).partition("\n")
        assert cause.startswith("That answer does not fit: ")
        assert again == question
    assert prompt(send(workshop, text(" 42\n"), task=task)).endswith("boolean | null")
    done = send(workshop, text("Yes."), task=task)

    assert result(done) == f"{words} 42 decided"
    assert done["status"]["message"]["parts"] == [text(result(done))]
    chunks = [part.get("text") for each in done["artifacts"][:-1] for part in each["parts"]]
    assert list(filter(None, chunks)) == ["0 answered", "1 answered", "2 answered"]


@pytest.mark.parametrize(
    "answer", ["EUR", " eur.", "Eur!!", '"EUR"', "```\nEUR\n```", "```\r\nEUR\r\n```"]
)
def test_a_choice_is_read_by_its_schema(finance, answer):
    request = {"company": "Acme", "quarters": [QUARTER]}
    task = send(finance, text(envelope("quarterly-report", request)))
    assert prompt(task) == 'Which currency?\nAnswer with: "CNY" | "EUR" | "USD"'

    assert result(send(finance, text(answer), task=task))["currency"] == "EUR"


def test_a_skill_that_takes_nothing_needs_no_json(workshop):
    ann = workshop.but(headers=KEY)

    assert result(send(ann, text("Go"), metadata={"skillId": "audit"})) == "ann"
    assert result(send(ann, text('Run {"skill": "audit"}'))) == "ann"


def test_authorization_keeps_the_skill_and_its_input(workshop):
    task = send(workshop, text("Authorize"), metadata={"skillId": "act"})

    assert task["status"]["state"] == "TASK_STATE_AUTH_REQUIRED"
    assert result(send(workshop, text("granted"), task=task)) == 7


@pytest.mark.parametrize("skill", ["vault", "audit"])
def test_text_gets_past_no_security(workshop, skill):
    for data in (1, {}, "invalid"):
        assert refusal(workshop, text(envelope(skill, data))).response.status_code == 401
    assert refusal(workshop, text("1"), metadata={"skillId": skill}).response.status_code == 401
    assert send(workshop, text(f"{skill}=1"))["status"]["state"] == "TASK_STATE_REJECTED"


def test_the_plain_handler_keeps_what_names_no_typed_skill(workshop):
    for words, named in ((envelope("cook", 1), {}), ("hi", {"skillId": "chat"})):
        [artifact] = send(workshop, text(words), metadata=named)["artifacts"]
        assert artifact["parts"] == [text(f"plain: {words}")]


def test_a_task_that_was_handed_over_outlives_its_process(language, build_of, tmp_path):
    """Each message goes to a new process in the next language, over one database."""
    database = {"DATABASE_URL": f"sqlite:{tmp_path / 'tasks.db'}"}
    task, start = None, LANGUAGES.index(language)
    for turn, messages in enumerate([["ask", "order=mug"], ["2"], ["none"]]):
        build = build_of(LANGUAGES[(start + turn) % len(LANGUAGES)])
        with build.server("workshop", **database) as server:
            for words in messages:
                task = send(RawClient(server.url), text(words), task=task)

    assert result(task) == "mug 2 plain"


def test_the_card_teaches_and_takes_what_it_advertises(finance):
    card = card_of(finance)
    description, guide = card["description"].split("\n\n")
    ratios = card["skills"][0]

    assert description == "Turns quarterly figures into ratios and reports."
    assert guide.startswith(f"{HOW}\n{RATIOS_USAGE.partition(' Example')[0]}")
    assert len(card["description"]) <= 1024
    assert ratios["inputModes"] == [RATIOS, "application/json", "text/plain"]
    for mode in card["defaultInputModes"]:
        assert result(send(finance, {"text": ratios["examples"][0], "mediaType": mode}))


@pytest.mark.parametrize("agent", ["finance", "awkward", "workshop"])
def test_every_language_writes_the_same_guide(server_of, agent):
    assert len({card_of(server_of(each, agent))["description"] for each in LANGUAGES}) == 1


@pytest.mark.parametrize("noise", ["{", "[", '{"', '{"a":', '\\"{', '{"\\', "{ "])
def test_a_megabyte_of_false_starts_is_searched_once(solo, noise):
    """A quadratic search would outlast the client's timeout many times over."""
    words = '"skill" ' + noise * (2**20 // len(noise))

    assert "holds no valid JSON" in refusal(solo, text(words)).error["message"]


def test_every_language_reads_random_text_alike(server_of):
    pieces = ['{"size": 1}', '{"name": "}\\""}', envelope("count", {"size": 3}), "\nuser: "]
    pieces += ["{", "}", "[", "]", '"', "\\", "\n", " so ", '{"a": ', "é", ",", "```", "1", "{a:"]
    clients = [RawClient(server_of(each, "solo").url) for each in LANGUAGES]
    seeded, accepted = random.Random(1), 0

    def reading(client, words):
        try:
            return result(send(client, text(words)))
        except Refusal as refused:
            return refused.reason

    for _ in range(200):
        words = "".join(seeded.choices(pieces, k=seeded.randint(1, 6)))
        first, *others = (reading(client, words) for client in clients)
        assert others == [first, first], words
        accepted += isinstance(first, dict)
    assert 40 < accepted < 160
