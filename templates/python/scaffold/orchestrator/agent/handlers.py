"""Hands a new task to the best agent, and an answer to the agent that asked."""

import asyncio
import logging
from typing import Unpack
from uuid import uuid4

from sample_name import SampleNameAgent
from sample_name.card import CARD

from a2a_bindings import (
    A2AError,
    Agent,
    AgentOptions,
    ClientError,
    Context,
    Match,
    Message,
    Outcome,
    Part,
    SendMessageConfiguration,
    SendMessageRequest,
    Task,
    TransportError,
    did_not_run,
)

from .links import digest, links_of
from .relay import agent_says, relay
from .routing import route
from .team import Team

logger = logging.getLogger(__name__)

# The metadata key that lists the orchestrators a message has been through, so that none loops.
VIA = "orchestrator.via"
MAX_LISTED_SKILLS = 50
UNDELIVERED = Part(text="The answer could not be delivered. Send it again.\n")


class Orchestrator:
    def __init__(self, team: Team) -> None:
        self._team = team

    async def handle(self, message: Message, context: Context) -> Outcome:
        if context.task:
            return await self._answer(message, context, context.task)
        return await self._begin(message, context)

    async def _begin(self, message: Message, context: Context) -> Outcome:
        directory, via = self._team.directory, _via(message)
        matches = [match for match in await route(message, directory) if _hop(match) not in via]
        if not matches:
            known = [match for match in await directory.find() if _hop(match) not in via]
            return Outcome.reject(_no_match(known))
        # Every caller reaches the agents under our identity, so each gets conversations of its own.
        caller = context.caller.id if context.caller else None
        conversation = digest(context.call.tenant, caller, context.context_id)
        tried: dict[str, str] = {}
        for match in matches:
            if match.source in tried:
                continue
            request = _request(message, context, None, conversation)
            try:
                return await relay(match, request, context, self._team)
            except A2AError as error:
                tried[match.source] = self._note_failure(match, error)
                if not did_not_run(error):
                    return _in_doubt(tried[match.source])
        return Outcome.fail(f"No agent took the task. {' '.join(tried.values())}")

    async def _answer(self, message: Message, context: Context, task: Task) -> Outcome:
        [link] = links_of(task)
        try:
            match = await self._team.locate(link)
        except asyncio.CancelledError:
            await self._team.cancel_linked(task)
            raise
        if match:
            request = _request(message, context, link.task, link.context)
            try:
                return await relay(match, request, context, self._team)
            except A2AError as error:
                reason = self._note_failure(match, error)
                if not did_not_run(error):
                    return _in_doubt(reason)
        return _ask_again(task)

    def _note_failure(self, match: Match, error: A2AError) -> str:
        """Logs a failed call, and words it for the caller, who is not shown addresses."""
        name = match.card.name
        logger.warning("The call to %r failed: %r", name, error)
        if isinstance(error, TransportError):
            self._team.directory.report_down(match)
        if isinstance(error, ClientError):
            return f"{name} could not be reached."
        return f"{name} answered: {error.message}"


def create_agent(team: Team, **options: Unpack[AgentOptions]) -> Agent:
    options["on_cancel"] = team.cancel_linked
    options["on_stop"] = team.close
    return SampleNameAgent(on_message=Orchestrator(team).handle, **options)


def _ask_again(task: Task) -> Outcome:
    """Keeps a task waiting, since the agent that asked is still waiting too."""
    question = task.status.message or agent_says("")
    parts = [UNDELIVERED, *(part for part in question.parts if part != UNDELIVERED)]
    return Outcome(task.status.state, message=question.model_copy(update={"parts": parts}))


def _request(
    message: Message, context: Context, task_id: str | None, context_id: str | None
) -> SendMessageRequest:
    """The caller's content under ids of our own. Its credentials and its webhook stay here."""
    onward = Message(
        message_id=str(uuid4()),
        task_id=task_id,
        context_id=context_id,
        role=message.role,
        parts=message.parts,
        extensions=message.extensions,
        metadata={**(message.metadata or {}), VIA: _via(message)},
    )
    asked = context.request.configuration
    modes = asked.accepted_output_modes if asked else []
    return SendMessageRequest(
        message=onward,
        configuration=SendMessageConfiguration(accepted_output_modes=modes),
        metadata=context.request.metadata,
    )


def _via(message: Message) -> list[object]:
    earlier = (message.metadata or {}).get(VIA)
    ours = [f"{CARD.name}/{skill.id}" for skill in CARD.skills]
    return [*(earlier if isinstance(earlier, list) else []), *ours]


def _hop(match: Match) -> str:
    return f"{match.card.name}/{match.skill.id}"


def _in_doubt(reason: str) -> Outcome:
    return Outcome.fail(f"{reason} The work may have begun, so it was not sent again.")


def _no_match(known: list[Match]) -> str:
    if not known:
        return "No skill matches the request: no agent is available."
    lines = [
        f"- {match.skill.id} ({match.card.name}): {match.skill.description}"
        for match in known[:MAX_LISTED_SKILLS]
    ]
    return "\n".join(["No skill matches the request. These are available:", *lines])
