"""Runs one turn of another agent's task as a turn of our own."""

import asyncio
from collections.abc import Iterator
from uuid import uuid4

from a2a_bindings import (
    Context,
    Match,
    Message,
    Outcome,
    Part,
    Role,
    Run,
    SendMessageRequest,
    StreamResponse,
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
    did_not_run,
)

from .links import Link, linked
from .team import Team


async def relay(match: Match, request: SendMessageRequest, context: Context, team: Team) -> Outcome:
    """Sends the request and passes on all that comes back. Raises the client's errors.

    If our turn ends before the other agent's does, for any reason, its task is canceled.
    """
    run = match.client.run(request, extensions=list(context.call.extensions))
    # The first event names the task, so it is worth waiting for even after a cancellation.
    opening = asyncio.ensure_future(anext(run))
    try:
        await _pass_on(await asyncio.shield(opening), context)
        async for event in run:
            await _pass_on(event, context)
        return _outcome(match, await run.result())
    except BaseException as error:
        if not did_not_run(error):
            team.cancel(match.client, _leave(run, opening, request.message.task_id))
        raise


async def _leave(
    run: Run, opening: asyncio.Future[StreamResponse], known: str | None
) -> str | None:
    """Stops following a task once its id is known, and gives the id."""
    if known:
        opening.cancel()
    await asyncio.gather(opening, return_exceptions=True)
    await run.aclose()
    return known or run.task_id


async def _pass_on(event: StreamResponse, context: Context) -> None:
    if event.artifact_update:
        await context.forward(event.artifact_update)
    elif event.task:
        for update in _news(event.task, context):
            await context.forward(update)
    if holder := event.status_update or event.task:
        state, message = holder.status.state, holder.status.message
        if message and not state.is_terminal and not state.is_interrupted:
            await context.progress(message)


def _news(snapshot: Task, context: Context) -> Iterator[TaskArtifactUpdateEvent]:
    """What a snapshot holds beyond the artifacts that earlier turns passed on."""
    earlier = context.task.artifacts if context.task else []
    passed_on = {artifact.artifact_id: artifact.parts for artifact in earlier}
    for artifact in snapshot.artifacts:
        known = passed_on.get(artifact.artifact_id, [])
        start = len(known) if artifact.parts[: len(known)] == known else 0
        if parts := artifact.parts[start:]:
            yield TaskArtifactUpdateEvent(
                task_id=context.task_id,
                context_id=context.context_id,
                artifact=artifact.model_copy(update={"parts": parts}),
                append=start > 0,
                last_chunk=snapshot.status.state.is_terminal,
            )


def _outcome(match: Match, end: Task | Message) -> Outcome:
    if isinstance(end, Message):
        return Outcome.reply(end)
    name, said = match.card.name, end.status.message
    match end.status.state:
        case TaskState.COMPLETED:
            return Outcome.complete(message=said)
        case TaskState.INPUT_REQUIRED:
            question = said or agent_says(f"{name} needs more input.")
            return Outcome.ask(linked(question, [Link.to(match, end)]))
        case TaskState.AUTH_REQUIRED:
            question = said or agent_says(f"{name} needs authorization.")
            return Outcome.require_auth(linked(question, [Link.to(match, end)]))
        case TaskState.REJECTED:
            return Outcome.reject(said or f"{name} rejected the task.")
        case TaskState.CANCELED:
            return Outcome.fail(f"The task was canceled at {name}.")
        case _:
            return Outcome.fail(said or f"{name} failed.")


def agent_says(text: str) -> Message:
    """A message of our own."""
    return Message(message_id=str(uuid4()), role=Role.AGENT, parts=[Part(text=text)])
