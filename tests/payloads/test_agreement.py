"""The three languages accept the payloads that a reference validator accepts, and no others."""

import json
import random
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator, ValidationError, validators

from payloads.languages import Languages, call
from payloads.values import Values
from support import ROOT

HERE = Path(__file__).parent
EXAMPLES = [json.loads(line) for line in (HERE / "schemas.jsonl").read_text().splitlines()]
CONTRACTS = {
    "shapes": ROOT / "tests/contracts/shapes.a2a.yaml",
    "conditions_agent": ROOT / "tests/contracts/conditions.a2a.yaml",
    "cai_wu_agent": ROOT / "tests/contracts/awkward.a2a.yaml",
    "finance_analyst": ROOT / "tests/contracts/finance.a2a.yaml",
}
DEFINITIONS = {
    module: yaml.safe_load(path.read_text())["$defs"] for module, path in CONTRACTS.items()
}
RENAMED = {"Option": "OptionType"}
TYPES = [(module, name) for module, names in DEFINITIONS.items() for name in names]

# What a reference validator in Python cannot judge: ECMAScript's patterns, decimal arithmetic and
# our bound on integers. Then the pointer to each fault.
REFUSED = [
    ("Texts", {"digits": "12\n"}, "/digits"),
    ("Texts", {"digits": "١٢"}, "/digits"),
    ("Texts", {"word": "é!"}, "/word"),
    ("Texts", {"word": "a\u2028"}, "/word"),
    ("Texts", {"ahead": "a\n"}, "/ahead"),
    ("Texts", {"words": "a" * 20_000 + "!"}, "/words"),
    ("Texts", {"wordsAhead": "a" * 20_000 + "!"}, "/wordsAhead"),
    ("Texts", {"unanchored": "a" * 300_000}, "/unanchored"),
    (
        "Texts",
        {"caseless": "EU1", "faces": "a", "amount": "1.234"},
        "/caseless",
        "/faces",
        "/amount",
    ),
    ("Closed", {"shortName": 1, "a": 1, "b": 2}, "/shortName", "/a", "/b"),
    ("Arrays", {"grid": [["a"] * 99]}, *(f"/grid/0/{index}" for index in range(20))),
    ("Unions", {"pet": {"name": "Rex", "lives": "9"}}, "/pet/lives"),
    ("Unions", {"external": {"Move": "far"}, "either": []}, "/external/Move", "/either"),
    ("Scalars", {"count": 2**53}, "/count"),
    ("Scalars", {"count": True}, "/count"),
    ("Scalars", {"one": True}, "/one"),
    ("Scalars", {"yes": 1}, "/yes"),
    ("Formats", {"date": "2030-01-31\n"}, "/date"),
    ("Formats", {"moment": 1893456000}, "/moment"),
    ("Arrays", {"set": [{"a": 1, "b": 2}, {"b": 2.0, "a": 1}]}, "/set"),
    ("Arrays", {"headed": ["red", 1, "x"]}, "/headed/2"),
    ("Maps", {"byColour": {"pink": True}}, "/byColour/pink"),
    ("Maps", {"partly": {"ab": "x"}}, "/partly/ab"),
    ("Address", {"country": "US", "zip": 1}, "/state", "/zip"),
    ("Payment", {"card": "1"}, "/cvc"),
    ("Labels", {"id": "a", "x-n": "a", "y": 1}, "/x-n", "/y"),
    ("Contact", {"email": "a", "fax": "b"}, "/fax"),
    ("Guarded", {"slow": "a" * 20_000 + "!", "a" * 20_000 + "!": 1}, "/slow"),
    ("Presence", {}, "/nullable"),
    ("Presence", {"nullable": None, "optional": None}, "/optional"),
    ("Presence", {"nullable": None, "named": {"x": "1"}}, "/named/x"),
    ("Names", {"a/b~": "x"}, "/a~1b~0"),
    ("Closed", {"short_name": "x"}, "/short_name"),
    ("Open", {}, "/kind"),
    ("Unions", {"defaulted": {"type": "puppy", "age": "1"}}, "/defaulted/age"),
    ("Unions", {"defaulted": {"lives": 9}}, "/defaulted"),
    ("Expression", {"op": "-"}, "/op"),
    (
        "Expression",
        {"op": "+", "left": {"op": "value"}, "right": {"op": "value", "value": 1}},
        "/left/value",
    ),
]
UNCHANGED = [
    ("Texts", {"word": "a\u00a0🙂"}),
    ("Texts", {"bounded": "éaé"}),
    ("Texts", {"caseless": "EuR", "faces": "🙂😀", "amount": "123.450", "wordsAhead": "a b"}),
    ("Scalars", {"count": 2**53 - 1, "anything": None, "nothing": None}),
    ("Formats", {"moment": "9999-12-31T23:59:59Z"}),
    ("Formats", {"moment": "2030-01-31T12:00:00+08:00"}),
    ("Arrays", {"set": [1, True, 0, False]}),
    ("Presence", {"nullable": None, "both": None, "list": []}),
    ("Presence", {"nullable": "red"}),
    ("Names", {"__proto__": 1, "constructor": "x", "toString": 2, "": 3}),
    ("Unions", {"pet": {"name": "Rex", "breed": "pug", "lives": 1}}),
    ("Open", {"kind": "open", "more": 1}),
    ("Patch", {"later": 1}),
    ("Address", {"country": "US", "state": "OR", "county": "Lane"}),
    ("Lines", [{"amount": 1, "kind": "total"}]),
    ("Growing", {"state": "archived", "event": {"id": 1, "trace": "a", "source": {"zone": "b"}}}),
]


@pytest.fixture(scope="module")
def languages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("languages")
    examples = folder / "examples.a2a.json"
    skills = []
    for index, case in enumerate(EXAMPLES):
        (folder / f"case{index:02}.json").write_text(json.dumps(case["schema"]))
        skills.append({"id": f"s{index:02}", "input": {"$ref": f"#/$defs/Example{index:02}"}})
    definitions = {
        f"Example{index:02}": {"$ref": f"case{index:02}.json"} for index in range(len(skills))
    }
    contract = {"name": "Examples", "version": "1.0.0", "skills": skills, "$defs": definitions}
    examples.write_text(json.dumps(contract))
    types = [(module, RENAMED.get(name, name)) for module, name in TYPES]
    types += [("examples", name) for name in definitions]
    return Languages(folder, [*CONTRACTS.values(), examples], types)


def ascii_pattern(validator, pattern, text, schema):
    if isinstance(text, str) and not re.search(pattern, text, re.ASCII):
        yield ValidationError("no match")


FORMATS = Draft202012Validator.FORMAT_CHECKER
Reference = validators.extend(Draft202012Validator, {"pattern": ascii_pattern})


def reference(module, name):
    schema = {"$defs": DEFINITIONS[module], "$ref": f"#/$defs/{name}"}
    return Reference(schema, format_checker=FORMATS)


def canonical(value):
    """Equal for equal JSON: 1 is 1.0 but not true, and a time's trailing zeros do not count."""
    text = json.dumps(json.loads(json.dumps(value), parse_int=float), sort_keys=True)
    return text.replace(".250000+", ".250+")


def check_random_values(languages):
    seeded = random.Random(2027)
    references = {key: reference(*key) for key in TYPES}
    cases = []
    for module, name in TYPES:
        schema = DEFINITIONS[module][name]
        values = Values(seeded, DEFINITIONS[module])
        cases += [
            (module, name, values.of(schema))
            for _ in range(60 + 80 * len(schema.get("properties", ())))
        ]

    accepted, faults = 0, []
    found = languages([(module, RENAMED.get(name, name), value) for module, name, value in cases])
    for (module, name, value), answers in zip(cases, found, strict=True):
        validator = references[module, name]
        if validator.is_valid(value):
            accepted += 1
            agree = len(set(map(canonical, answers.values()))) == 1
            right = all(
                "value" in it and validator.is_valid(it["value"]) for it in answers.values()
            )
        else:
            agree, right = True, all("pointers" in it for it in answers.values())
        if not (agree and right):
            faults.append((name, value, answers))

    assert faults[:5] == []
    assert 0.25 < accepted / len(cases) < 0.75


def expect(languages, cases, answers, is_result=False):
    modules = {name: module for module, name in reversed(TYPES)}
    found = languages([(modules[name], name, value) for name, value in cases], is_result)
    faults = [
        (case, language, answer)
        for case, expected, row in zip(cases, answers, found, strict=True)
        for language, answer in row.items()
        if canonical(answer) != canonical(expected)
    ]
    assert faults == []


def check_edges(languages):
    expect(languages, [it[:2] for it in REFUSED], [{"pointers": sorted(it[2:])} for it in REFUSED])
    expect(languages, UNCHANGED, [{"value": value} for _, value in UNCHANGED])
    defaults = {"size": 3, "colour": "green", "note": None, "limit": None, "tags": ["a"]}
    defaults |= {"day": "2030-01-31", "base": {"id": 1}}
    expect(languages, [("Defaults", {"limit": None})], [{"value": defaults}])


def check_results_with_added_fields(languages):
    expect(languages, [("Switch", {"a": 2, "later": 1})], [{"value": {"a": 2}}], is_result=True)
    expect(languages, [("Payment", {"card": "1"})], [{"pointers": ["/cvc"]}], is_result=True)
    cases = [
        ("Closed", {"shortName": "x", "later": 1}),
        ("Unions", {"external": {"Say": "x", "later": 1}}),
        ("Closed", {"shortName": 1, "later": 1}),
    ]
    answers = [{"value": {"shortName": "x"}}, {"value": {"external": {"Say": "x"}}}]
    expect(languages, cases, [*answers, {"pointers": ["/shortName"]}], is_result=True)


def check_examples(languages):
    cases = [
        (f"Example{index:02}", case["name"], value, verdict == "valid")
        for index, case in enumerate(EXAMPLES)
        for verdict in ("valid", "invalid")
        for value in case[verdict]
    ]
    found = languages([("examples", name, value) for name, _, value, _ in cases])
    faults = [
        (title, value, language, answer)
        for (_, title, value, is_valid), row in zip(cases, found, strict=True)
        for language, answer in row.items()
        if (answer != {"value": value} if is_valid else "pointers" not in answer)
    ]
    assert faults == []


def check_what_python_shows_a_model(languages):
    """`model_json_schema()`, and pydantic's schema of a list of models, judge as the contract."""
    script = shutil.copy(HERE / "drivers/json_schemas.py", languages.folder("python"))
    shown = json.loads(call(sys.executable, script, "shapes", "conditions_agent", cwd=HERE))
    seeded, faults = random.Random(7), []
    for module, name in TYPES:
        if schemas := shown.get(f"{module}.{name}"):
            own, listed = (Reference(it, format_checker=FORMATS) for it in schemas)
            contract, values = reference(module, name), Values(seeded, DEFINITIONS[module])
            for value in (values.of(DEFINITIONS[module][name]) for _ in range(100)):
                verdicts = {contract.is_valid(value), own.is_valid(value), listed.is_valid([value])}
                faults += [(name, value)] * (len(verdicts) - 1)
    assert faults[:5] == [] and len(shown) > 20
    address = shown["conditions_agent.Address"][0]["properties"]
    assert address["zip"] == {"description": "The postal code.", "type": "string", "maxLength": 10}
    line = {
        "type": "string",
        "description": "A line.",
        "format": "street",
        "examples": ["1 Elm St"],
    }
    assert address["lines"]["anyOf"][0]["items"] == line
    assert shown["shapes.Defaults"][0]["properties"]["tags"]["default"] == ["a"]


def check_what_type_checkers_see(languages):
    client = languages.folder("typescript") / "dist/agents/conditions-agent/client.d.ts"
    assert re.search(r"@deprecated\s+\*/\s+old\(", client.read_text())
    rust = (languages.folder("rust") / "src/conditions_agent.rs").read_text()
    assert re.search(r'#\[deprecated = ".*"\]\s+pub fn old\(', rust)
    shutil.copy(HERE / "usage/types.ts.in", languages.folder("typescript") / "src/usage.ts")
    call("tsc", "--noEmit", cwd=languages.folder("typescript"))
    script = shutil.copy(HERE / "usage/use_types.py", languages.folder("python") / "usage.py")
    call(sys.executable, script, cwd=HERE)
    # Strict mypy refuses an `ignore` that has nothing to ignore.
    lines = [
        '# mypy: enable-error-code="deprecated"',
        "from conditions_agent import Growing",
        "old: int | None = Growing(legacy=1).legacy  # type: ignore[deprecated]",
    ]
    call("mypy", "--strict", "-c", "\n".join(lines), cwd=languages.folder("python"))


# One test, so that parallel workers do not each build the three packages.
def test_the_languages_agree(languages, subtests):
    for check in [it for name, it in globals().items() if name.startswith("check_")]:
        with subtests.test(check.__name__):
            check(languages)
