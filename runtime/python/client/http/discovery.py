"""Finds an agent's card."""

import json
import time
from base64 import b64encode
from collections.abc import AsyncIterator, Mapping
from urllib.parse import urlsplit

from ... import compat
from ...errors import A2AError
from ...limits import Limits
from ...protocol import PROTOCOL_VERSION, VERSION_HEADER
from ...signing import SignatureError, verify_card
from ...tables import client as table
from ...types import AgentCard
from ..credentials import Authorizer
from ..errors import CredentialsError, DiscoveryError, not_run
from ..options import ClientOptions
from ..retry import RetryPolicy, with_retries
from ..urls import without_query
from .answers import http_error
from .card_cache import CardCache, store
from .exchange import Connections, HttpRequest, HttpResponse, checked_headers, read_body, send

_shared_cache: CardCache = {}


def cache_for(options: ClientOptions) -> CardCache:
    """The process's cache, unless the options could change what a URL answers."""
    private = any(name in options for name in ("headers", "sign", "tls", "transport"))
    return {} if private else _shared_cache


async def discover(
    url: str, connections: Connections, cache: CardCache, options: ClientOptions
) -> AgentCard:
    """Fetch the card of the agent at `url`, from the first place that has one."""
    limits = options.get("limits", Limits())

    async def get(place: str, headers: dict[str, str]) -> tuple[HttpResponse, bytes]:
        request = HttpRequest("GET", place, checked_headers(headers))
        response = await send(connections, request, options.get("sign"), may_leave_origin=True)
        return response, await read_body(response, limits.max_card_bytes)

    async def fetch(place: str) -> AgentCard:
        cached = cache.get(place)
        if cached and time.time() < cached.stale_at:
            return read_card(cached.body, without_query(place), options)
        headers = {
            "accept": "application/json",
            VERSION_HEADER.lower(): PROTOCOL_VERSION,
            **checked_headers(options.get("headers", {})),
            **(cached.conditions if cached else {}),
        }
        response, body = await get(place, headers)
        offer: dict[str, str] = {}
        if response.status in (401, 403):
            async for offer in _offers(response, connections, options):
                response, body = await get(place, headers | offer)
                if response.status not in (401, 403):
                    break
        status, stored = response.status, {k.lower(): v for k, v in response.headers.items()}
        if cached and status == 304:
            body, stored = cached.body, cached.headers | stored
        elif status == 429 or status > 501:
            secrets = [*options.get("headers", {}).values(), *offer.values()]
            raise http_error(response, body, secrets)
        elif status >= 300:
            raise DiscoveryError(table.http_status(without_query(place), status))
        card = read_card(body, without_query(place), options)
        if not offer:
            store(cache, place, body, stored)
        return card

    async def attempt() -> AgentCard:
        reasons = []
        for place in _card_urls(url):
            try:
                return await fetch(place)
            except DiscoveryError as error:
                reasons.append(error.message)
        raise DiscoveryError(table.no_card("; ".join(reasons)))

    seconds = options.get("timeout", limits.request_timeout_seconds)
    try:
        policy = options.get("retry", RetryPolicy())
        return await with_retries(attempt, policy, idempotent=True, seconds=seconds)
    except A2AError as error:
        not_run(error)
        raise


def _card_urls(url: str) -> list[str]:
    """The well-known paths below the URL, itself, and those at its origin; or a file's URL."""
    parts = urlsplit(url)
    base = parts.path.rstrip("/")
    if base.endswith(table.CARD_ENDINGS):
        return [url]
    paths = [base + path for path in table.CARD_PATHS]
    paths += [parts.path, *table.CARD_PATHS] if base else []
    return [parts._replace(path=path).geturl() for path in paths]


async def _offers(
    refusal: HttpResponse, connections: Connections, options: ClientOptions
) -> AsyncIterator[dict[str, str]]:
    """The headers in which to offer each credential. With no card, only a challenge says how."""
    challenge = refusal.headers.get("www-authenticate", "").lower()
    given = options.get("credentials", {})
    for credential in given.values() if isinstance(given, Mapping) else [given]:
        try:
            authorizer = Authorizer(AgentCard.model_construct(), credential, bool, connections)
        except CredentialsError:
            # OAuth with no token URL of its own needs the card.
            continue
        bearer: dict[str, str] = {}
        await authorizer.place(bearer, {})
        secret = bearer["authorization"].removeprefix("Bearer ")
        if "bearer" in challenge or "basic" not in challenge:
            yield bearer
        if "basic" in challenge:
            yield {"authorization": f"Basic {b64encode(secret.encode()).decode()}"}
        elif "bearer" not in challenge:
            yield {"x-api-key": secret}


def read_card(body: bytes, source: str, options: ClientOptions) -> AgentCard:
    """Read a card of any generation, checking its signature if the options name trusted keys."""
    try:
        document = json.loads(body)
        trust = options.get("trust")
        return compat.read_card(document) if trust is None else verify_card(document, trust)
    except (ValueError, RecursionError, SignatureError) as error:
        raise DiscoveryError(f"{source}: {error}") from error
