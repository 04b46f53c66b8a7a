"""Keeps Agent Cards for as long as their HTTP headers allow."""

import re
import threading
import time
from typing import NamedTuple, TypeAlias

from ...tables import client as table
from .exchange import seconds_until

_VALIDATORS = {"etag": "if-none-match", "last-modified": "if-modified-since"}
_storing = threading.Lock()


class CachedCard(NamedTuple):
    """A card's bytes, unverified, with the headers that came with them."""

    body: bytes
    headers: dict[str, str]
    stale_at: float
    """From when the agent must be asked again, by `time.time()`."""

    @property
    def conditions(self) -> dict[str, str]:
        """The request headers that let the agent answer 304."""
        values = {ask: self.headers.get(got, "") for got, ask in _VALIDATORS.items()}
        return {name: value for name, value in values.items() if value and value.isascii()}


CardCache: TypeAlias = dict[str, CachedCard]
"""Cards by URL, the oldest first."""


def store(cache: CardCache, url: str, body: bytes, headers: dict[str, str]) -> None:
    """Store a card, or forget it if the headers forbid storing."""
    with _storing:
        cache.pop(url, None)
        if "no-store" not in headers.get("cache-control", "").lower():
            cache[url] = CachedCard(body, headers, time.time() + _lifetime(headers))
        if len(cache) > table.MAX_CACHED_CARDS:
            del cache[next(iter(cache))]


def _lifetime(headers: dict[str, str]) -> float:
    control = headers.get("cache-control", "").lower()
    if "no-cache" in control:
        return 0
    if max_age := re.search(r'\bmax-age="?(\d+)', control):
        age = headers.get("age", "")
        return float(max_age[1]) - (float(age) if age.isdecimal() else 0)
    return seconds_until(headers.get("expires", "")) or 0
