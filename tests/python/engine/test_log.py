"""A log's JSON is put together without models, and must equal the fold of its events."""

import random

import pytest

from a2a_bindings import Artifact, Part, Task, TaskFold, TaskState
from a2a_bindings.engine.log import entry_of, new_status, replay, task_json
from a2a_bindings.engine.store import Head

TEXTS = ["", "a", '],"', '"}', "\\", "é\n", "long" * 300]
KINDS = ["artifact", "first_chunk", "last_chunk", *["chunk"] * 12]


def random_output(chance):
    parts = [
        Part(text=text) if chance.random() < 0.9 else Part(data={"list": [text], "more": 1})
        for text in chance.choices(TEXTS, k=chance.randint(1, 2))
    ]
    others = [{"name": "n"}, {"metadata": {chance.choice("ab"): [1]}}, {"extensions": ["urn:e"]}]
    fields = chance.choice(others) if chance.random() < 0.2 else {}
    artifact = Artifact(artifact_id=chance.choice(["a", "b", 'c"']), parts=parts, **fields)
    return entry_of(chance.choice(KINDS), artifact.to_json())


@pytest.mark.parametrize("seed", range(20))
def test_a_task_has_the_artifacts_that_its_events_add_up_to(seed):
    chance = random.Random(seed)
    status, at = new_status(TaskState.COMPLETED)
    head = Head("task", "owner", "context", TaskState.COMPLETED, status.body, at, 0, None, True)
    log = [random_output(chance) for _ in range(60)]

    task = Task.from_json(task_json(head, log))

    assert task.artifacts == replay(TaskFold(), head, log).task.artifacts
