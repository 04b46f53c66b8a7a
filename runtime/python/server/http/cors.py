"""Lets the web pages of listed origins call the server."""

import re
from collections.abc import Mapping, Sequence

from ...tables import server as table

_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[^/?#@*\s]+")


class Origins:
    """The origins that may call."""

    def __init__(self, listed: str | Sequence[str]) -> None:
        entries = listed.split(",") if isinstance(listed, str) else listed
        self._allowed = {entry.strip().removesuffix("/").lower() for entry in entries}
        for origin in self._allowed:
            if not _ORIGIN.fullmatch(origin):
                raise ValueError(f"an origin must look like https://app.example, not {origin!r}")

    def headers(self, request: Mapping[str, str]) -> dict[str, str]:
        """What every response adds. Only an origin that is listed by name may send cookies."""
        if not self._allowed:
            return {}
        headers = {"vary": "Origin"}
        origin = request.get("origin", "")
        if origin in self._allowed:
            headers["access-control-allow-credentials"] = "true"
        elif origin and "*" in self._allowed:
            origin = "*"
        else:
            return headers
        headers["access-control-allow-origin"] = origin
        headers["access-control-expose-headers"] = table.EXPOSED_HEADERS
        return headers

    def preflight(self, request: Mapping[str, str]) -> dict[str, str] | None:
        """What the answer to an `OPTIONS` request adds, if an allowed page is asking."""
        if "access-control-allow-origin" not in self.headers(request):
            return None
        return {
            "access-control-allow-methods": "GET, POST, DELETE",
            "access-control-allow-headers": request.get("access-control-request-headers", ""),
            "access-control-max-age": str(table.PREFLIGHT_MAX_AGE_SECONDS),
        }
