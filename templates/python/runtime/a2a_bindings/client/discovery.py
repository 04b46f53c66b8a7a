"""Finds an agent's card, and chooses one of its interfaces."""

import json
from collections.abc import Callable

import httpx

from .. import compat
from ..errors import A2AError
from ..limits import Limits
from ..protocol import (
    AGENT_CARD_PATH,
    HTTP_JSON_BINDING,
    JSONRPC_BINDING,
    PROTOCOL_VERSION,
    VERSION_HEADER,
)
from ..signing import SignatureError, verify_card
from ..types import AgentCard, AgentInterface
from . import http
from .binding import Binding, HttpJson, JsonRpc, LegacyJsonRpc, http_error
from .card_cache import CardCache
from .errors import DiscoveryError, not_run
from .options import ClientOptions
from .retry import RetryPolicy, with_retries
from .urls import origin, parse_url, shown

_BINDINGS: dict[tuple[str, str], Callable[[], Binding]] = {
    (JSONRPC_BINDING, PROTOCOL_VERSION): JsonRpc,
    (HTTP_JSON_BINDING, PROTOCOL_VERSION): HttpJson,
    (JSONRPC_BINDING, compat.LEGACY_VERSION): LegacyJsonRpc,
    (JSONRPC_BINDING, "0.2"): LegacyJsonRpc,
}

_shared_cache = CardCache()


def cache_for(options: ClientOptions) -> CardCache:
    """The process's cache, unless the options could change what a URL answers."""
    private = any(name in options for name in ("headers", "tls", "transport"))
    return CardCache() if private else _shared_cache


async def discover(
    url: httpx.URL, transport: httpx.AsyncBaseTransport, cache: CardCache, options: ClientOptions
) -> AgentCard:
    """Fetch the card at `url` if that names a JSON file, or else at a well-known path below it."""
    limits = options.get("limits", Limits())
    base = url.path.rstrip("/")
    places = [url]
    if not base.endswith(".json"):
        places = [url.copy_with(path=base + p) for p in (AGENT_CARD_PATH, compat.LEGACY_CARD_PATH)]

    async def fetch(place: httpx.URL) -> AgentCard:
        cached = cache.get(place)
        if cached and cached.is_fresh:
            return read_card(cached.body, shown(place), options)
        headers = {
            "accept": "application/json",
            VERSION_HEADER.lower(): PROTOCOL_VERSION,
            **http.checked_headers(options.get("headers", {})),
            **(cached.conditions if cached else {}),
        }
        response = await http.send(transport, "GET", place, headers, roam=True)
        body = await http.read(response, limits.max_card_bytes)
        status, stored = response.status_code, response.headers
        if cached and status == 304:
            body, stored = cached.body, cached.headers.copy()
            stored.update(response.headers)
        elif status == 429 or response.is_server_error:
            raise http_error(response, body)
        elif not response.is_success:
            raise DiscoveryError(f"{shown(place)} answered with HTTP status {status}")
        card = read_card(body, shown(place), options)
        cache.put(place, body, stored)
        return card

    async def attempt() -> AgentCard:
        reasons = []
        for place in places:
            try:
                return await fetch(place)
            except DiscoveryError as error:
                reasons.append(error.message)
        raise DiscoveryError("Found no usable Agent Card: " + "; ".join(reasons))

    seconds = options.get("timeout", limits.request_timeout_seconds)
    try:
        policy = options.get("retry", RetryPolicy())
        return await with_retries(attempt, policy, idempotent=True, seconds=seconds)
    except A2AError as error:
        not_run(error)
        raise


def read_card(body: bytes, source: str, options: ClientOptions) -> AgentCard:
    """Read a card of any generation, checking its signature if the options name trusted keys."""
    try:
        document = json.loads(body)
        trust = options.get("trust")
        return compat.read_card(document) if trust is None else verify_card(document, trust)
    except (ValueError, RecursionError, SignatureError) as error:
        raise DiscoveryError(f"{source}: {error}") from error


def choose_interface(
    card: AgentCard,
    base: httpx.URL | None,
    trusts: Callable[[httpx.URL], bool],
    options: ClientOptions,
) -> tuple[AgentInterface, httpx.URL, Binding]:
    """The card's first interface that the client speaks and may use, 1.0 before 0.3."""
    has_secrets = "credentials" in options or bool(options.get("headers"))
    reasons = []
    for interface in sorted(card.supported_interfaces, key=lambda each: not _is_current(each)):
        name, version = interface.protocol_binding.upper(), _version(interface)
        binding = _BINDINGS.get((name, version))
        if binding is None or name != options.get("binding", name):
            reason = "not a binding and version in use"
        elif version != PROTOCOL_VERSION and not options.get("allow_legacy", True):
            reason = "allow_legacy is off"
        else:
            try:
                url = parse_url(interface.url, base)
            except DiscoveryError:
                reason = "not a plain HTTP URL"
            else:
                if trusts(url) or not has_secrets:
                    return interface, url, binding()
                reason = f"credentials may not go to {origin(url)} unless it is in trusted_origins"
        reasons.append(f"{name!r} {version!r}: {reason}")
    raise not_run(DiscoveryError("The card has no usable interface: " + "; ".join(reasons)))


def _version(interface: AgentInterface) -> str:
    return ".".join(interface.protocol_version.split(".")[:2])


def _is_current(interface: AgentInterface) -> bool:
    return _version(interface) == PROTOCOL_VERSION
