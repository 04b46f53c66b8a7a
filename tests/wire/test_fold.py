"""Folding stream events into a task gives the same task in every language."""

import random

from support import LANGUAGES
from support.samples import MESSAGES, Sampler

IDS = {"taskId": "t", "contextId": "c"}
WORKING = {"state": "TASK_STATE_WORKING"}


def chunk(artifact_id, text, **flags):
    artifact = {"artifactId": artifact_id, "parts": [{"text": text}]}
    return {"artifactUpdate": IDS | {"artifact": artifact} | flags}


def test_chunks_append_or_replace(ask, language):
    events = [
        {"task": {"id": "t", "contextId": "c", "status": WORKING}},
        chunk("a", "dropped"),
        chunk("b", "1", append=True),
        chunk("a", "2"),
        chunk("b", "3", append=True, lastChunk=True),
        {"statusUpdate": IDS | {"status": {"state": "TASK_STATE_COMPLETED"}}},
    ]
    [answer] = ask(language, [("fold", events)])

    assert answer["output"]["status"] == {"state": "TASK_STATE_COMPLETED"}
    assert answer["output"]["artifacts"] == [
        {"artifactId": "a", "parts": [{"text": "2"}]},
        {"artifactId": "b", "parts": [{"text": "1"}, {"text": "3"}]},
    ]


def random_event(sampler):
    """An event that is nearly always about one task and its two artifacts."""
    event, _ = sampler.message(MESSAGES["StreamResponse"])
    [(kind, payload)] = event.items()
    payload["id" if kind == "task" else "taskId"] = "t" if sampler.random.random() < 0.98 else "u"
    artifacts = [payload["artifact"]] if "artifact" in payload else payload.get("artifacts", [])
    for artifact in artifacts:
        artifact["artifactId"] = sampler.random.choice(["a", "__proto__"])
    return event


def test_random_streams_fold_alike(ask):
    sampler = Sampler(random.Random(1))
    streams = [("fold", [random_event(sampler) for _ in range(n % 12)]) for n in range(400)]

    python, typescript, rust = (
        [answer.get("output", list(answer)) for answer in ask(language, streams)]
        for language in LANGUAGES
    )

    for (_, events), *tasks in zip(streams, python, typescript, rust, strict=True):
        assert tasks[0] == tasks[1] == tasks[2], events
