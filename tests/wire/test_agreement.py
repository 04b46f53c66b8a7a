"""Three codecs, the JSON Schema and the official protobuf parser agree on random values."""

import json
import os
import random
import re

import pytest
from a2a.types import a2a_pb2
from google.protobuf import json_format

from support import LANGUAGES
from support.samples import INTRUDERS, MESSAGES, Sampler, is_required

SEED = int(os.environ.get("WIRE_SEED", 1))
VALUES_PER_TYPE = 25
MUTATIONS_PER_VALUE = 4
# No schema can say that an offset carries a time out of the years 1 to 9999.
BEYOND_SCHEMAS = re.compile(r"0001-01-01T00:00:00\+|9999-12-31T23:59:59-")


@pytest.fixture(scope="module")
def samples():
    """Triples of a type's name, a canonical value and another spelling of it."""
    sampler = Sampler(random.Random(SEED))
    return [
        (name, *sampler.message(descriptor))
        for name, descriptor in MESSAGES.items()
        for _ in range(VALUES_PER_TYPE)
    ]


@pytest.fixture(scope="module")
def mutations(samples):
    sampler = Sampler(random.Random(SEED))
    anywhere = [
        (name, sampler.mutation(canonical))
        for name, canonical, _ in samples
        for _ in range(MUTATIONS_PER_VALUE)
    ]
    # Chance seldom puts a nearly right value in the one kind of field that it is nearly right for.
    kinds = {}
    for name, canonical, _ in samples:
        for field in MESSAGES[name].fields:
            if field.json_name in canonical:
                kind = (
                    field.type,
                    field.message_type,
                    field.enum_type,
                    field.is_repeated,
                    field.has_presence,
                    is_required(field),
                )
                kinds.setdefault(kind, (name, canonical, field))
    in_every_kind = [
        (name, canonical | {field.json_name: intruder})
        for name, canonical, field in kinds.values()
        for intruder in INTRUDERS
    ]
    return anywhere + in_every_kind


def official(name, value):
    """What the official parser reads."""
    return json_format.Parse(
        json.dumps(value), getattr(a2a_pb2, name)(), ignore_unknown_fields=True
    )


def assert_none(faults):
    """Fails with the shortest few, which are the easiest to read."""
    lines = sorted((json.dumps(fault) for fault in faults), key=len)
    assert not lines, f"{len(lines)} faults with seed {SEED}:\n" + "\n".join(lines[:20])


def test_the_samples_are_valid_and_their_spellings_equal(samples, schema):
    for name, canonical, spelled in samples:
        schema(name).validate(canonical)
        assert official(name, spelled) == official(name, canonical)


def test_every_spelling_is_written_in_the_canonical_form(ask, language, samples):
    trials = [
        (name, spelling, canonical)
        for name, canonical, spelled in samples
        for spelling in (canonical, spelled, json_format.MessageToDict(official(name, canonical)))
    ]
    answers = ask(language, [(name, spelling) for name, spelling, _ in trials])

    assert_none(
        [name, spelling, answer]
        for (name, spelling, canonical), answer in zip(trials, answers, strict=True)
        if answer != {"output": canonical}
    )


def test_mutations_are_read_alike_or_refused_alike(ask, mutations, schema):
    faults, accepted = [], 0
    by_language = [ask(language, mutations) for language in LANGUAGES]
    for (name, value), *answers in zip(mutations, *by_language, strict=True):
        accepted += "output" in answers[0]
        if problem := judge(name, value, answers, schema(name)):
            faults.append([problem, name, value, dict(zip(LANGUAGES, answers, strict=True))])

    assert_none(faults)
    assert len(mutations) / 10 < accepted < len(mutations) * 4 / 5


def judge(name, value, answers, schema):
    """Says what is wrong with the languages' answers to one input, if anything."""
    if all("error" in answer for answer in answers):
        is_lax = schema.is_valid(value) and not BEYOND_SCHEMAS.search(json.dumps(value))
        return "the schema accepts what is refused" if is_lax else None
    if any("output" not in answer or answer != answers[0] for answer in answers):
        return "the languages differ"
    output = answers[0]["output"]
    if not schema.is_valid(output):
        return "the schema refuses the output"
    try:
        same = official(name, value) == official(name, output)
    except json_format.ParseError as error:
        return f"the official parser refuses it: {error}"
    return None if same else "the official parser reads another value"
