"""An issuer's published keys, cached."""

import asyncio
import json
import logging
import math
import time
from contextlib import suppress
from urllib.parse import urlsplit

from joserfc.errors import JoseError
from joserfc.jwk import Key, import_key

from ..errors import UnavailableError
from ..tables import identity as table
from ..tables.client import USER_AGENT
from .hosts import is_loopback

logger = logging.getLogger(__package__)


def parse_keys(text: str | bytearray) -> list[Key]:
    """The usable keys of a JWKS, or the one key of a JWK."""
    document = json.loads(text)
    listed = document.get("keys") if isinstance(document, dict) else None
    keys: list[Key] = []
    for entry in listed if isinstance(listed, list) else [document]:
        # A key on a curve that the library does not know raises KeyError.
        with suppress(JoseError, KeyError, ValueError, TypeError):
            keys.append(import_key(dict(entry)))
    if not keys:
        raise ValueError("the JWKS holds no key")
    return keys


class RemoteKeys:
    """A JWKS that is fetched again when it is old, or lacks the key that a token names."""

    def __init__(self, issuer: str, url: str | None) -> None:
        self._issuer = issuer
        self._url = url
        _checked(issuer if url is None else url)
        self._keys: list[Key] = []
        self._fresh_until = -math.inf
        self._paused_until = -math.inf
        self._fetching = asyncio.Lock()

    async def get(self, kid: str | None) -> list[Key]:
        """The current keys. While the issuer is down, those are the last that it gave."""
        # While one request renews old keys, the others go on with them.
        if self._has(kid) and (time.monotonic() < self._fresh_until or self._fetching.locked()):
            return self._keys
        async with self._fetching:
            now = time.monotonic()
            if now >= self._paused_until and not (self._has(kid) and now < self._fresh_until):
                await self._refresh()
                # Made-up key ids and outages must not turn every request into a fetch.
                if not self._has(kid) or self._fresh_until <= now:
                    self._paused_until = time.monotonic() + table.KEYS_PAUSE_SECONDS
        if not self._keys:
            raise UnavailableError(table.KEYS_UNAVAILABLE, retry_after=table.KEYS_PAUSE_SECONDS)
        return self._keys

    def _has(self, kid: str | None) -> bool:
        return any(kid in (None, key.kid) for key in self._keys)

    async def _refresh(self) -> None:
        try:
            async with asyncio.timeout(table.KEYS_TIMEOUT_SECONDS):
                published = parse_keys(await _download(self._url or await self._discover()))
        except (OSError, ValueError, RecursionError) as error:
            logger.warning("cannot read the JWKS: %s", str(error) or type(error).__name__)
        else:
            self._keys = published
            self._fresh_until = time.monotonic() + table.KEYS_FRESH_SECONDS

    async def _discover(self) -> str:
        match json.loads(await _download(self._issuer.rstrip("/") + table.ISSUER_METADATA_PATH)):
            case {"issuer": self._issuer, "jwks_uri": str(url)}:
                return _checked(url)
            case {"issuer": str(other), "jwks_uri": str()}:
                raise ValueError(f"the issuer calls itself {other!r}")
        raise ValueError("the issuer's metadata names no keys")


def _checked(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme != "https" and not (parts.scheme == "http" and is_loopback(parts.netloc)):
        raise ValueError("an issuer's keys must come over https, or over http on loopback")
    return url


async def _download(url: str) -> bytearray:
    # It is slow to load, and most agents never need it.
    import aiohttp

    body = bytearray()
    try:
        async with (
            aiohttp.ClientSession(headers={"user-agent": USER_AGENT}, trust_env=True) as session,
            session.get(url, allow_redirects=False) as response,
        ):
            if response.status != 200:
                raise ValueError(f"HTTP {response.status}")
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > table.MAX_ISSUER_BYTES:
                    raise ValueError("it is too large")
    except aiohttp.ClientError as error:
        # Its text has the URL, which may hold a secret.
        raise OSError(type(error).__name__) from None
    return body
