"""What a Python handler can do. The conformance suite covers what the scripted agent shows."""

import asyncio
import time

import pytest

from a2a_bindings import (
    Admission,
    Agent,
    AgentSkill,
    ApiKeyVerifier,
    Artifact,
    CancelTaskRequest,
    Client,
    ContentTypeNotSupportedError,
    GetTaskRequest,
    InvalidParamsError,
    Limits,
    ListTasksRequest,
    Message,
    Outcome,
    Part,
    Role,
    SecurityRequirement,
    SecurityScheme,
    StringList,
    TaskState,
    UnauthenticatedError,
    default_card,
)


def connect(handler=None, card="test", **options):
    agent = Agent(card, handler, anonymous_listing=True, **options)
    return Client.connect(agent)


async def echo(message, context):
    return message.parts


async def updates_of(run):
    return [
        (update.artifact.text, update.append, update.last_chunk)
        async for event in run
        if (update := event.artifact_update)
    ]


@pytest.mark.parametrize(
    "error", [SystemExit(), BaseExceptionGroup("", [asyncio.CancelledError()])]
)
async def test_an_error_that_is_no_exception_fails_the_task_too(error):
    async def handler(message, context):
        raise error

    async with connect(handler) as client:
        assert (await client.send("go", timeout=30)).status.state is TaskState.FAILED


async def test_named_artifacts_interleave_and_are_replaced():
    async def handler(message, context):
        for text in "ab":
            await context.chunk(text, name="lower")
            await context.chunk(text.upper(), name="upper")
        await context.attach("draft", name="summary")
        await context.attach("final", name="summary")
        await context.attach([])
        return "result"

    async with connect(handler) as client:
        run = client.run("go")
        task = await run.result()
        stored = await client.get_task(GetTaskRequest(id=task.id))
    assert task.artifacts == stored.artifacts
    assert [(each.name, each.text) for each in stored.artifacts] == [
        ("lower", "ab"),
        ("upper", "AB"),
        ("summary", "final"),
        (None, "result"),
    ]


async def test_a_chunk_that_has_gone_out_is_followed_by_a_closing_one():
    async def handler(message, context):
        await context.chunk("a")
        await context.chunk("b", last=message.text == "explicit")
        await asyncio.sleep(0.01)

    async with connect(handler) as client:
        explicit = await updates_of(client.run("explicit"))
        automatic = await updates_of(client.run("automatic"))

    assert explicit == [("a", False, False), ("b", True, True)]
    assert automatic == [("a", False, False), ("b", True, False), ("", True, True)]


async def test_a_relayed_artifact_keeps_its_id_across_turns():
    async def handler(message, context):
        metadata = {message.text: True}
        await context.chunk(Artifact(artifact_id='r"', parts=message.parts, metadata=metadata))
        return None if context.history else Outcome.ask("More?")

    async with connect(handler) as client:
        asked = await client.send("one")
        task = await client.send("two", task_id=asked.id)

    [artifact] = task.artifacts
    assert (artifact.artifact_id, artifact.text) == ('r"', "onetwo")
    assert artifact.metadata == {"one": True, "two": True}


async def test_the_history_holds_questions_and_answers_but_no_progress():
    seen = []

    async def handler(message, context):
        seen.append([each.text for each in context.history])
        await context.progress("working")
        question = Message(
            message_id="mine", role=Role.USER, parts=[Part(text="Why?")], metadata={"ask": "why"}
        )
        return Outcome.complete(message="Done.") if context.task else Outcome.ask(question)

    async with connect(handler) as client:
        asked = await client.send("first")
        task = await client.send("because", task_id=asked.id)

    question = task.history[1]
    assert seen == [[], ["first", "Why?"]]
    assert [each.text for each in task.history] == ["first", "Why?", "because"]
    assert (question.role, question.task_id, question.metadata) == (
        Role.AGENT,
        task.id,
        {"ask": "why"},
    )
    assert task.status.message.text == "Done."


async def test_a_reply_leaves_no_task_unless_the_caller_has_seen_one():
    async def handler(message, context):
        if message.text == "report":
            await context.progress("thinking")
        await asyncio.sleep(0.1)
        return Outcome.reply("hi")

    async with connect(handler) as client:
        reply = await client.send("slow")
        assert (reply.text, reply.task_id) == ("hi", None)
        assert (await client.list_tasks(ListTasksRequest())).total_size == 0

        task = await client.send("report")
        assert (task.status.state, task.status.message.text) == (TaskState.COMPLETED, "hi")


@pytest.mark.parametrize("result", [{"a": 1}, 7, b"bytes", [["nested"]], "\ud800"], ids=ascii)
async def test_a_result_that_is_not_content_fails_the_task(result, caplog):
    async def handler(message, context):
        return result

    async with connect(handler) as client:
        task = await client.send("go")

    assert (task.status.state, task.artifacts) == (TaskState.FAILED, [])
    assert task.id in caplog.text


async def test_a_handler_that_ignores_a_cancel_changes_nothing():
    started, ended = asyncio.Queue(), asyncio.Event()

    async def handler(message, context):
        started.put_nowait(context)
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            ended.set()
        return "too late"

    async with connect(handler) as client:
        sending = asyncio.create_task(client.send("go"))
        context = await started.get()
        canceled = await client.cancel_task(CancelTaskRequest(id=context.task_id))
        await ended.wait()

        assert context.canceled
        assert (canceled.status.state, canceled.artifacts) == (TaskState.CANCELED, [])
        assert await sending == await client.get_task(GetTaskRequest(id=canceled.id)) == canceled


async def test_a_timeout_reaches_a_handler_that_only_reports_between_blocking_steps():
    steps = []

    async def handler(message, context):
        for step in range(200):
            await context.progress("working")
            time.sleep(0.01)  # noqa: ASYNC251
            steps.append(step)

    async with connect(handler, limits=Limits(task_timeout_seconds=0.02)) as client:
        assert (await client.send("go")).status.state is TaskState.FAILED
    assert len(steps) < 20


async def test_admission_refuses_before_anything_is_stored_and_sets_the_timeout():
    async def forever(message, context):
        await asyncio.Event().wait()

    async def admit(message, task, call):
        if message.text == "bad":
            raise InvalidParamsError("No.")
        return Admission(forever, timeout_seconds=0.01)

    async with connect(admit=admit, limits=Limits(max_running_tasks=1)) as client:
        with pytest.raises(InvalidParamsError, match="No"):
            await client.send("bad")
        assert (await client.list_tasks(ListTasksRequest())).total_size == 0
        for _ in range(2):
            assert (await client.send("slow")).status.message.text == "The task timed out."


def guarded():
    card = default_card("open")
    card.security_schemes["key"] = SecurityScheme.model_validate(
        {"apiKeySecurityScheme": {"location": "header", "name": "X-API-Key"}}
    )
    requirement = SecurityRequirement(schemes={"key": StringList()})
    card.skills.append(
        AgentSkill(
            id="closed", name="n", description="d", tags=[], security_requirements=[requirement]
        )
    )
    return {"card": card, "verifiers": {"key": ApiKeyVerifier({"ann": "key-a"})}}


async def test_a_plain_handler_needs_what_every_skill_needs():
    async with connect(echo, **guarded()) as client:
        with pytest.raises(UnauthenticatedError):
            await client.send("hello")
        task = await client.send("hello", headers={"X-API-Key": "key-a"})
        assert task.status.state is TaskState.COMPLETED


async def test_admission_narrows_the_skills_to_check():
    async def admit(message, task, call):
        return Admission(echo, skills=[message.text])

    async with connect(admit=admit, **guarded()) as client:
        assert (await client.send("open")).status.state is TaskState.COMPLETED
        with pytest.raises(UnauthenticatedError):
            await client.send("closed")


@pytest.mark.parametrize(
    ("modes", "part", "taken"),
    [
        (["text"], Part(text="a", media_type="Text/CSV; charset=utf-8"), True),
        (["text/markdown"], Part(text="a"), True),
        (["text/plain"], Part(data=1), False),
        (["text/plain"], Part(raw=b"a"), False),
        (["image/*"], Part(raw=b"a"), True),
        (["image/*"], Part(raw=b"a", media_type="audio/ogg"), False),
        (["application/vnd.a+json"], Part(data=1), True),
        (["application/json"], Part(text="a"), False),
    ],
)
async def test_media_types(modes, part, taken):
    card = default_card("picky").model_copy(update={"default_input_modes": modes})
    async with connect(echo, card) as client:
        if taken:
            assert (await client.send(part)).artifacts[0].parts == [part]
        else:
            with pytest.raises(ContentTypeNotSupportedError, match=r"parts\[0\]"):
                await client.send(part)


async def test_hooks_surround_the_handlers():
    calls = []

    async def note(*arguments):
        calls.append(len(calls))

    async with connect(note, on_start=note, on_stop=note) as client:
        await client.send("go")
        assert calls == [0, 1]
    assert calls == [0, 1, 2]


def test_an_agent_starts_again_in_another_event_loop(tmp_path):
    agent = Agent("test", echo, database_url=f"sqlite:{tmp_path}/tasks.db", anonymous_listing=True)

    async def send_and_count():
        async with Client.connect(agent) as client:
            await client.send("go")
            return (await client.list_tasks(ListTasksRequest())).total_size

    assert [asyncio.run(send_and_count()) for _ in range(2)] == [1, 2]


@pytest.mark.parametrize(
    "options",
    [
        {"database_url": "sqlite:"},
        {"database_url": "sqlite::memory:"},
        {"database_url": "sqlite://tasks.db"},
        {"retention_seconds": 0},
        {"webhook_allow": ["https://hooks.example"]},
    ],
    ids=str,
)
def test_unusable_settings_are_refused(options):
    with pytest.raises(ValueError, match=r"must be|allow-list"):
        Agent("test", echo, **options)
