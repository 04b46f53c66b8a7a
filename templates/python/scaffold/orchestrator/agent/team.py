"""The agents that the orchestrator knows, and the work that it has to call off."""

import asyncio
import logging
from collections.abc import Awaitable, Coroutine, Iterable, Mapping
from typing import Self

from a2a_bindings import (
    A2AError,
    CancelTaskRequest,
    Client,
    Directory,
    Match,
    Task,
    TaskNotCancelableError,
)

from .links import Link, links_of

logger = logging.getLogger(__name__)

# After this much silence a stream is opened again, which shows whether its agent is alive.
IDLE_SECONDS = 60
CLOSE_SECONDS = 5


class Team:
    def __init__(self, directory: Directory) -> None:
        self.directory = directory
        self._cancels: set[asyncio.Task[None]] = set()

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        """The agents of `AGENTS` and `REGISTRY_URL`, each with its own key and no other."""
        credentials = {}
        for pair in _listed(environment.get("AGENT_KEYS", "")):
            url, _, key = pair.partition("=")
            if not key:
                raise ValueError("AGENT_KEYS must look like https://a.example=secret,...")
            credentials[url] = key
        registry = environment.get("REGISTRY_URL") or None
        if registry and (registry_key := environment.get("REGISTRY_KEY")):
            credentials[registry] = registry_key
        directory = Directory(
            _listed(environment.get("AGENTS", "")),
            registry=registry,
            credentials=credentials,
            options={"idle_timeout": IDLE_SECONDS},
        )
        return cls(directory)

    async def locate(self, link: Link) -> Match | None:
        """The agent that holds a linked task, unless it is down or gone."""
        return next(filter(link.leads_to, await self.directory.find(skill=link.skill)), None)

    def cancel(self, client: Client, task_id: str | Awaitable[str | None]) -> None:
        """Cancels another agent's task in the background, as soon as its id is known."""
        self._spawn(_cancel(client, task_id))

    async def cancel_linked(self, task: Task) -> None:
        """Cancels the tasks that wait for the answer to a task's question."""
        self.cancel_links(links_of(task))

    def cancel_links(self, links: Iterable[Link]) -> None:
        """Cancels linked tasks in the background."""
        for link in links:
            self._spawn(self._cancel_link(link))

    async def close(self) -> None:
        """Lets the last cancellations out."""
        if self._cancels:
            await asyncio.wait(self._cancels, timeout=CLOSE_SECONDS)
        await self.directory.close()

    async def _cancel_link(self, link: Link) -> None:
        if match := await self.locate(link):
            await _cancel(match.client, link.task)
        else:
            logger.warning("Cannot cancel task %r: its agent is down", link.task)

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._cancels.add(task)
        task.add_done_callback(self._cancels.discard)


async def _cancel(client: Client, task_id: str | Awaitable[str | None]) -> None:
    try:
        if known := task_id if isinstance(task_id, str) else await task_id:
            await client.cancel_task(CancelTaskRequest(id=known))
    except TaskNotCancelableError:
        pass
    except A2AError as error:
        logger.warning("Cannot cancel a task of %r: %r", client.card.name, error)


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]
