"""The card, the health route and both bindings under one base URL."""

from urllib.parse import urlsplit

from pydantic_core import to_json

from ...compat import LEGACY_CARD_PATH, LEGACY_VERSION
from ...errors import A2AError, MethodNotFoundError, PermissionDeniedError
from ...protocol import AGENT_CARD_PATH, PROTOCOL_VERSION
from ...tables import server as table
from ..hosts import is_allowed
from ..pipeline import Pipeline
from .calls import answer
from .cors import Origins
from .exchange import Exchange, Receive, Scope, Send, uncached
from .jsonrpc import JsonRpc
from .rest import Rest, allowed_methods, find_route

_CARD_PATHS = (AGENT_CARD_PATH, LEGACY_CARD_PATH)
_PROBE_PATHS = (table.HEALTH_PATH, table.PING_PATH)


class Router:
    """Finds what answers a request."""

    def __init__(self, pipeline: Pipeline, legacy: bool, origins: Origins) -> None:
        self.guards_hosts = False
        """Whether it answers only to allowed host names."""
        self._pipeline = pipeline
        self._origins = origins
        self._public_url = pipeline.publisher.public_url
        self._prefix = urlsplit(self._public_url or "").path.rstrip("/")
        self._versions = (PROTOCOL_VERSION, LEGACY_VERSION) if legacy else (PROTOCOL_VERSION,)

    async def handle(self, scope: Scope, receive: Receive, send: Send, arrived: int = 0) -> None:
        """Answers one request, of whose body `arrived` bytes are known to be here already."""
        exchange = Exchange(scope, receive, send, arrived, self._common_headers)
        method, path = exchange.method, exchange.path
        # A proxy may or may not have removed the public URL's path.
        if self._prefix and f"{path}/".startswith(f"{self._prefix}/"):
            path = path.removeprefix(self._prefix)
        path = "/" + path.strip("/")
        try:
            if path in _PROBE_PATHS and method in ("GET", "HEAD"):
                await self._report_health(exchange, path)
                return
            base_url = self._public_url or self._base_url(exchange)
            if path == "/" and method == "POST":
                jsonrpc = JsonRpc(self._versions, self._pipeline.limits)
                await answer(self._pipeline, exchange, jsonrpc, base_url)
            elif path in _CARD_PATHS and method in ("GET", "HEAD"):
                await self._serve_card(exchange, base_url)
            elif rest := find_route(method, path):
                await answer(self._pipeline, exchange, rest, base_url)
            elif method == "OPTIONS" and (allowed := self._origins.preflight(exchange.headers)):
                await exchange.begin(204, allowed)
                await exchange.end()
            else:
                await _refuse_route(exchange, path)
        except A2AError as error:
            status, body = Rest.encode_error(error)
            await exchange.respond(status, uncached(Rest.media_type), body)

    def _base_url(self, exchange: Exchange) -> str:
        # A web page can point its own name at 127.0.0.1, and then counts as the same origin.
        if self.guards_hosts and not is_allowed(exchange.headers.get("host", "")):
            raise PermissionDeniedError(table.FOREIGN_HOST)
        return exchange.base_url()

    def _common_headers(self, exchange: Exchange) -> dict[str, str]:
        headers = self._origins.headers(exchange.headers)
        if self._pipeline.supervisor.is_draining:
            # The caller's next try then goes through the load balancer, to another replica.
            headers["connection"] = "close"
        return headers

    async def _report_health(self, exchange: Exchange, path: str) -> None:
        supervisor = self._pipeline.supervisor
        healthy = await supervisor.healthy()
        status = "ok" if healthy else "unavailable"
        if path == table.PING_PATH and healthy:
            status = "HealthyBusy" if supervisor.is_busy() else "Healthy"
        body = to_json({"status": status})
        await exchange.respond(200 if healthy else 503, uncached("application/json"), body)

    async def _serve_card(self, exchange: Exchange, base_url: str) -> None:
        body, etag = self._pipeline.publisher.document(base_url)
        # A card made from one caller's Host header must never reach another through a cache.
        audience = "public" if self._public_url else "private"
        caching = f"{audience}, max-age={table.CARD_MAX_AGE_SECONDS}"
        headers = {"etag": etag, "cache-control": caching}
        held = exchange.headers.get("if-none-match", "")
        if held == "*" or etag in held:
            await exchange.begin(304, headers)
            await exchange.end()
        else:
            await exchange.respond(200, headers | {"content-type": "application/json"}, body)


async def _refuse_route(exchange: Exchange, path: str) -> None:
    allowed = set(allowed_methods(path))
    if path == "/":
        allowed.add("POST")
    elif path in _PROBE_PATHS or path in _CARD_PATHS:
        allowed.add("GET")
    error = MethodNotFoundError(table.no_route(AGENT_CARD_PATH))
    if not allowed:
        raise error
    body = {"error": error.to_status()["error"] | {"code": 405}}
    headers = uncached(Rest.media_type) | {"allow": ", ".join(sorted(allowed))}
    await exchange.respond(405, headers, to_json(body))
