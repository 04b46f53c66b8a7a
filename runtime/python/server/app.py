"""The server: a pipeline, and the ASGI application in front of it."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import TypedDict, Unpack
from urllib.parse import urlsplit

from ..core.settings import setting
from ..limits import Limits
from ..signing import SigningKey
from ..types import AgentCard
from .access import Access, Verifier
from .card import CardPublisher
from .http.cors import Origins
from .http.exchange import Receive, Scope, Send
from .http.router import Router
from .pipeline import Pipeline, ServerInterceptor
from .service import Service


class ServerOptions(TypedDict, total=False):
    """The settings of a `Server`."""

    verifiers: Mapping[str, Verifier]
    """One verifier for each security scheme that the card declares, by the scheme's name."""
    limits: Limits
    """Bounds on requests, streams and shutdown."""
    public_url: str | None
    """The base URL for the card. By default `PUBLIC_URL`, or else the one each request used."""
    signing_key: SigningKey | None
    """Signs the card at start-up. It needs a public URL."""
    legacy: bool
    """Whether to serve A2A 0.3 too. On by default."""
    allowed_origins: Sequence[str]
    """The web pages that may call, or `*`. By default `ALLOWED_ORIGINS`, or else none."""
    interceptors: Sequence[ServerInterceptor]
    """Run around each call of the service, the first outermost."""


class Server:
    """An ASGI application that serves `service` as the agent that `card` describes.

    The server writes the card's `supported_interfaces` itself, keeping only their tenant.
    """

    def __init__(self, service: Service, card: AgentCard, **options: Unpack[ServerOptions]) -> None:
        if unknown := options.keys() - ServerOptions.__optional_keys__:
            raise TypeError(f"A server has no option {min(unknown)!r}")
        limits = options.get("limits") or Limits()
        legacy = options.get("legacy", True)
        public_url = setting(options.get("public_url") or None, "PUBLIC_URL", _checked_url)
        access = Access(card, options.get("verifiers") or {}, limits)
        origins = setting(options.get("allowed_origins"), "ALLOWED_ORIGINS", Origins)
        publisher = CardPublisher(card, public_url, options.get("signing_key"), legacy)
        interceptors = tuple(options.get("interceptors", ()))
        self.pipeline = Pipeline(
            service, card.capabilities, access, publisher, limits, interceptors
        )
        """What a binding calls."""
        self.router = Router(self.pipeline, legacy, origins or Origins(()))
        self._lifespans = 0

    async def start(self) -> None:
        """Starts the service now. Otherwise the first request does. It also undoes a drain."""
        self.pipeline.supervisor.reset()
        await self.pipeline.supervisor.start()

    async def drain(self) -> None:
        """Refuses new messages, gives running work its grace period, then ends open streams."""
        await self.pipeline.supervisor.drain()

    @asynccontextmanager
    async def lifespan(self, app: object = None) -> AsyncIterator[None]:
        """Starts and drains with the application it is mounted in: `FastAPI(lifespan=...)`."""
        await self.start()
        self._lifespans += 1
        try:
            yield
        finally:
            # Two in-process clients of one server each run its lifespan.
            self._lifespans -= 1
            if self._lifespans == 0:
                await self.drain()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Handles one ASGI connection."""
        if scope["type"] == "http":
            await self.router.handle(scope, receive, send)
        elif scope["type"] == "lifespan":
            await self._run_lifespan(receive, send)
        else:
            await send({"type": "websocket.close"})

    async def _run_lifespan(self, receive: Receive, send: Send) -> None:
        phase = "startup"
        await receive()
        try:
            async with self.lifespan():
                await send({"type": "lifespan.startup.complete"})
                await receive()
                phase = "shutdown"
        except Exception as error:
            await send({"type": f"lifespan.{phase}.failed", "message": str(error)})
        else:
            await send({"type": "lifespan.shutdown.complete"})


def _checked_url(public_url: str) -> str:
    url = urlsplit(public_url)
    plain = not (url.query or url.fragment or url.username or url.password)
    if url.scheme not in ("http", "https") or not url.hostname or not plain:
        raise ValueError("the public URL must look like https://agent.example.com/optional/path")
    return public_url
