"""A set of known agents, kept fresh."""

import asyncio
import logging
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..client import Client, ClientOptions, Credentials, DiscoveryError, RetryPolicy
from ..client.closing import AsyncClosing
from ..client.http.discovery import cache_for, discover, read_card
from ..client.http.transport import connections_for
from ..client.options import check_options
from ..client.urls import origin, parse_url
from ..errors import A2AError
from ..limits import Limits
from ..tables.client import MAX_REGISTERED, PROBE_TIMEOUT_MS
from ..types import AgentCard, AgentSkill
from .ranking import Query, rank
from .registry import search

_log = logging.getLogger(__package__)

_PROBE_SECONDS = PROBE_TIMEOUT_MS / 1000
_PROBE: ClientOptions = {"timeout": _PROBE_SECONDS, "retry": RetryPolicy(attempts=1)}


@dataclass(frozen=True, slots=True)
class Match:
    """A skill that meets a query, with a client of its agent."""

    client: Client
    skill: AgentSkill
    score: float
    """How well it fits the text. Only scores from one `find` compare."""
    source: str
    """The URL or file that the card came from."""

    @property
    def card(self) -> AgentCard:
        """The agent's card."""
        return self.client.card


@dataclass(slots=True)
class _Entry:
    source: str
    is_file: bool = False
    client: Client | None = None
    is_up: bool = False
    due: float = 0.0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class Directory(AsyncClosing):
    """Finds agents among URLs, card files and a registry. Cards load on the first `find`."""

    def __init__(
        self,
        sources: Iterable[str | Path] = (),
        *,
        registry: str | None = None,
        credentials: Mapping[str, Credentials] | None = None,
        refresh_seconds: float = 60,
        retry_seconds: float = 5,
        options: ClientOptions | None = None,
    ) -> None:
        """Make a directory.

        `credentials` are keyed by origin, and go nowhere else. A card is loaded again after
        `refresh_seconds`, and an agent that is down is tried again after `retry_seconds`.
        `options` apply to every client, and so may hold no credentials or headers.
        """
        if isinstance(sources, str):
            raise TypeError("A directory takes a list of sources, not a string")
        options = options or {}
        check_options(options, ClientOptions, "client")
        if "credentials" in options or "headers" in options:
            raise ValueError("These options would go to every agent: give credentials by origin")
        self._cache = cache_for(options)
        self._connections = connections_for(options)
        self._options: ClientOptions = {**options, "transport": self._connections}
        self._credentials = {origin(parse_url(url)): c for url, c in (credentials or {}).items()}
        self._refresh_seconds = refresh_seconds
        self._retry_seconds = retry_seconds
        self._listed = {each: _Entry(each, "://" not in each) for each in map(str, sources)}
        self._registry = _Entry(registry) if registry else None
        self._registered: dict[str, _Entry] = {}

    async def find(
        self,
        text: str | None = None,
        *,
        skill: str | None = None,
        tag: str | None = None,
        input_mode: str | None = None,
        output_mode: str | None = None,
        capability: str | None = None,
    ) -> list[Match]:
        """The skills of live agents that meet every condition, best first. See `Query`."""
        query = Query(text, skill, tag, input_mode, output_mode, capability)
        entries = [*self._listed.values(), *await self._ask_registry(query)]
        await asyncio.gather(*(self._refresh(each) for each in entries if _is_due(each)))
        live = [(each.source, each.client) for each in entries if each.client and each.is_up]
        return [
            Match(live[position][1], found, score, live[position][0])
            for position, found, score in rank([client.card for _, client in live], query)
        ]

    def report_down(self, match: Match) -> None:
        """Leave out an agent that could not be reached, until it is time to try it again."""
        if entry := self._listed.get(match.source) or self._registered.get(match.source):
            self._set_down(entry, "reported down")

    async def close(self) -> None:
        """Close the connections of every client that the directory gave out."""
        await self._connections.close()

    async def _ask_registry(self, query: Query) -> list[_Entry]:
        """The registry's answer, or while it is down, every agent that it has named."""
        registry = self._registry
        if registry is not None:
            await self._refresh(registry)
            if registry.client and registry.is_up:
                try:
                    async with asyncio.timeout(_PROBE_SECONDS):
                        urls = await search(registry.client, query)
                    return [self._remember(u) for u in dict.fromkeys(urls) if u not in self._listed]
                except (A2AError, TimeoutError) as error:
                    self._set_down(registry, repr(error))
        return list(self._registered.values())

    def _remember(self, url: str) -> _Entry:
        entry = self._registered.pop(url, _Entry(url))
        self._registered[url] = entry
        if len(self._registered) > MAX_REGISTERED:
            del self._registered[next(iter(self._registered))]
        return entry

    async def _refresh(self, entry: _Entry) -> None:
        async with entry.lock:
            if not _is_due(entry):
                return
            try:
                card = await self._load(entry)
                if entry.client is None or entry.client.card != card:
                    entry.client = self._client(entry, card)
            except (A2AError, OSError) as error:
                self._set_down(entry, repr(error))
            else:
                entry.is_up, entry.due = True, time.monotonic() + self._refresh_seconds

    async def _load(self, entry: _Entry) -> AgentCard:
        if not entry.is_file:
            url = parse_url(entry.source)
            options = self._options | _PROBE
            options["credentials"] = self._credentials.get(origin(url), {})
            return await discover(url, self._connections, self._cache, options)
        limit = self._options.get("limits", Limits()).max_card_bytes
        body = await asyncio.to_thread(_read_file, entry.source, limit)
        return read_card(body, entry.source, self._options)

    def _client(self, entry: _Entry, card: AgentCard) -> Client:
        options = self._options | _PROBE if entry is self._registry else self._options
        homes = [each.url for each in card.supported_interfaces if each.url.startswith("http")]
        for home in homes if entry.is_file else [entry.source]:
            if (credentials := self._credentials.get(origin(parse_url(home)))) is not None:
                return Client(card, source=home, **(options | {"credentials": credentials}))
        return Client(card, source=None if entry.is_file else entry.source, **options)

    def _set_down(self, entry: _Entry, reason: str) -> None:
        entry.is_up, entry.due = False, time.monotonic() + self._retry_seconds
        # The user name and the query of a URL may hold a secret.
        _log.warning("Skipping %r: %s", entry.source.partition("?")[0].rpartition("@")[2], reason)


def _is_due(entry: _Entry) -> bool:
    return time.monotonic() >= entry.due


def _read_file(path: str, limit: int) -> bytes:
    with open(path, "rb") as file:
        body = file.read(limit + 1)
    if len(body) > limit:
        raise DiscoveryError(f"{path} is larger than {limit} bytes")
    return body
