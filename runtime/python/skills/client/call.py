"""One call of a typed skill, from its request through its questions to its result."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Generator, Mapping, Sequence
from inspect import isawaitable
from typing import Any, Generic, Self, TypeAlias, cast
from uuid import uuid4

from typing_extensions import TypeVar

from ...client import CallOptions, Client, Run
from ...client.errors import may_have_run, not_run
from ...client.options import check_options
from ...core.schema import PayloadError
from ...errors import ContentTypeNotSupportedError, InvalidAgentResponseError
from ...tables.skills import CALL_EXTENSIONS
from ...types import (
    Artifact,
    CancelTaskRequest,
    Message,
    Part,
    Role,
    SendMessageConfiguration,
    SendMessageRequest,
    StreamResponse,
    Task,
    TaskState,
)
from ..files import check_files, files_in
from ..media_types import PartType, invalid_input
from ..skill import Chunk, Input, Output, Skill
from ..structured_input import Question, answer_part
from .errors import InputRequiredError, task_error

T = TypeVar("T")
Metadata = TypeVar("Metadata", default=None)

Answerer: TypeAlias = T | Callable[[Question], T | Awaitable[T]]
"""An answer, which is given once, or a function that is called each time the question comes."""

_CALL_OPTIONS = CallOptions.__optional_keys__


class FollowOptions(CallOptions, total=False):
    """Settings for following a skill's task."""

    on_progress: Callable[[Message], object]
    """Gets each progress report. It may be async."""


class SkillOptions(FollowOptions, total=False):
    """Settings for calling a skill."""

    context_id: str
    """The conversation that the task belongs to."""
    message_id: str
    """Makes the call repeatable: an agent that has seen this id returns the same task."""
    files: Sequence[Part]
    """Files to send beside the input, such as `Part(raw=..., media_type="application/pdf")`."""


class SkillCall(AsyncIterator[Chunk], Generic[Output, Chunk, Metadata]):
    """Await it for the result, or iterate it for the chunks first. Nothing is sent before that.

    A task that stops short of its result raises a `TaskError` from both.
    """

    def __init__(
        self,
        client: Client,
        skill: Skill[Any, Output, Chunk],
        start: Message | str,
        answers: Mapping[str, object] | None,
        options: FollowOptions,
    ) -> None:
        self._client = client
        self._skill = skill
        self._answers = dict(answers or {})
        self._answered: set[str] = set()
        check_options(options, FollowOptions if isinstance(start, str) else SkillOptions, "call")
        self._on_progress = options.get("on_progress")
        self._options = cast(
            CallOptions, {name: it for name, it in options.items() if name in _CALL_OPTIONS}
        )
        self._options["extensions"] = [*options.get("extensions", ()), *CALL_EXTENSIONS]
        self._task_id = start if isinstance(start, str) else None
        self._task: Task | None = None
        self._run = None if isinstance(start, str) else self._send(start)
        self._parts_seen: dict[str, int] = {}
        self._chunks: deque[Part] = deque()
        self._end: Task | Message | None = None
        self._failure: Exception | None = None
        self._stepping = asyncio.Lock()

    @property
    def task_id(self) -> str | None:
        """The task's id, once known."""
        return self._task_id

    @property
    def task(self) -> Task | None:
        """The task with every event so far applied."""
        return (self._run and self._run.task) or self._task

    @property
    def files(self) -> list[Part]:
        """The files that the task has given so far."""
        return files_in(self.task.artifacts if self.task else ())

    @property
    def metadata(self) -> Metadata | None:
        """The result's metadata, once the result has come, if the agent gave any."""
        kind, part = self._skill.output_metadata, self._output_part()
        if kind is None or part is None or part.metadata is None:
            return None
        return cast(Metadata, kind.read_result(Part(data=part.metadata)))

    async def start(self) -> str | None:
        """Sends the request, and returns the id to follow it by. None if there is no task."""
        await self._advance_until(lambda: self.task is not None)
        return self._task_id

    async def result(self) -> Output:
        """Waits for the task to complete, and returns its output."""
        await self._advance_until(lambda: False)
        output = self._skill.output
        if output is None:
            return cast(Output, None)
        if part := self._output_part():
            return output.read_result(part)
        raise InvalidAgentResponseError(f"The task completed with no {output.media_type}")

    async def cancel(self) -> None:
        """Asks the agent to cancel the task."""
        if task_id := self._task_id or await self.start():
            await self._client.cancel_task(CancelTaskRequest(id=task_id), **self._options)

    async def aclose(self) -> None:
        """Releases the connection. The task goes on, and using the call again rejoins it."""
        if run := self._leave():
            await run.aclose()

    def __await__(self) -> Generator[Any, None, Output]:
        return self.result().__await__()

    async def __anext__(self) -> Chunk:
        await self._advance_until(lambda: bool(self._chunks))
        if self._chunks and self._skill.chunk:
            return self._skill.chunk.read_result(self._chunks.popleft())
        raise StopAsyncIteration

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _output_part(self) -> Part | None:
        output = self._skill.output
        parts = reversed(_parts_of(self._end))
        return next(filter(output.labels, parts), None) if output else None

    async def _advance_until(self, is_reached: Callable[[], bool]) -> None:
        while self._end is None and not is_reached():
            async with self._stepping:
                if self._failure:
                    raise self._failure
                if self._end is not None or is_reached():
                    return
                try:
                    await self._step()
                except asyncio.CancelledError:
                    await self.aclose()
                    raise
                except Exception as error:
                    self._failure = error
                    if self._task_id:
                        may_have_run(error)
                    await self.aclose()
                    raise

    async def _step(self) -> None:
        """Takes in one event, or the end of a turn."""
        if self._run is None:
            if self._task_id is None:
                raise RuntimeError("The call was closed before its task was known")
            self._run = self._client.follow(self._task_id, **self._options)
        if event := await anext(self._run, None):
            self._task_id = self._run.task_id or self._task_id
            await self._note(event)
            return
        end = await self._run.result()
        self._leave()
        if isinstance(end, Message) or end.status.state is TaskState.COMPLETED:
            self._end = end
        else:
            self._run = self._send(await self._reply_to(end))

    async def _note(self, event: StreamResponse) -> None:
        if update := event.artifact_update:
            seen = self._parts_seen.get(update.artifact.artifact_id, 0) if update.append else 0
            self._collect(update.artifact, 0, seen + len(update.artifact.parts))
        elif event.task:
            # Each later turn opens with a snapshot, which repeats the chunks of the earlier ones.
            for artifact in event.task.artifacts:
                seen = self._parts_seen.get(artifact.artifact_id, 0)
                self._collect(artifact, seen, len(artifact.parts))
        holder = event.status_update or event.task
        report = holder and holder.status.state is TaskState.WORKING and holder.status.message
        if report and self._on_progress:
            await awaited(self._on_progress(report))

    def _collect(self, artifact: Artifact, first_new: int, total: int) -> None:
        self._parts_seen[artifact.artifact_id] = total
        if chunk := self._skill.chunk:
            self._chunks.extend(filter(chunk.labels, artifact.parts[first_new:]))

    async def _reply_to(self, task: Task) -> Message:
        """The answer to the question that the task waits on. Raises if the call has none."""
        error = task_error(task)
        question = error.question if isinstance(error, InputRequiredError) else None
        # The same id again means that the agent refused our answer.
        if question is None or question.id in self._answered:
            raise error
        ask = self._skill.asks.get(question.name)
        if ask is None or question.name not in self._answers:
            raise error
        answer = self._answers[question.name]
        if callable(answer):
            answer = await awaited(answer(question))
        else:
            del self._answers[question.name]
        self._answered.add(question.id)
        part = answer_part(question, _checked_part(ask.answer, answer))
        return Message(
            message_id=str(uuid4()),
            task_id=task.id,
            context_id=task.context_id,
            role=Role.USER,
            parts=[part],
        )

    def _send(self, message: Message) -> Run:
        typed = [each.media_type for each in (self._skill.output, self._skill.chunk) if each]
        modes = [*typed, *self._skill.output_files, "text/plain"]
        configuration = SendMessageConfiguration(accepted_output_modes=modes)
        request = SendMessageRequest(message=message, configuration=configuration)
        return self._client.run(request, **self._options)

    def _leave(self) -> Run | None:
        self._task, run, self._run = self.task, self._run, None
        return run


def opening_message(
    skill: Skill[Input, Any, Any], request: Input, options: SkillOptions, metadata: object
) -> Message:
    """The message that calls a skill."""
    files, kind = options.get("files", ()), skill.input_metadata
    try:
        check_files(files, skill.input_files)
    except ContentTypeNotSupportedError as error:
        raise not_run(error) from None
    given = None
    if kind and metadata is not None:
        given = _checked_part(kind, metadata, "message.metadata").data
    return Message(
        message_id=options.get("message_id") or str(uuid4()),
        context_id=options.get("context_id"),
        role=Role.USER,
        parts=[_checked_part(skill.input, request), *files],
        metadata=given,
    )


def _checked_part(kind: PartType[T], value: T, field: str = "message.parts[0].data") -> Part:
    """Refuses a value that breaks the contract, with the error that the agent would send."""
    try:
        return kind.part(value)
    except PayloadError as error:
        raise not_run(invalid_input(field, error)) from None


def _parts_of(end: Task | Message | None) -> list[Part]:
    """Where an output may be. Other agents put it in a reply or in the last status too."""
    holders = [end.status.message, *end.artifacts] if isinstance(end, Task) else [end]
    return [part for holder in holders if holder for part in holder.parts]


async def awaited(result: object) -> object:
    """What a callback gives, be it async or not."""
    return await result if isawaitable(result) else result
