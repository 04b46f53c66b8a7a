"""Runs a server on uvicorn."""

import asyncio
import gc
import logging
import os
import signal
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, Protocol

from ..tables import server as table
from .app import Server
from .hosts import guards_hosts

if TYPE_CHECKING:
    from .grpc.listener import GrpcListener
    from .http.listener import Listener

logger = logging.getLogger(__package__)

# At Python's 700, scanning live calls takes a fifth of a busy agent's time, in pauses of 90 ms.
_OBJECTS_PER_COLLECTION = 20_000


class Presence(Protocol):
    """Makes a server known for as long as it listens. A `Registration` is one."""

    async def keep(self, url: str, card: dict[str, Any], stop: asyncio.Event) -> None:
        """Is given the base URL and the card as served, and returns soon after `stop` is set."""


def serve(
    server: Server,
    *,
    host: str | None = None,
    port: int | None = None,
    presence: Presence | None = None,
) -> None:
    """Serves until SIGTERM or Ctrl-C, then drains. A second signal ends the process at once.

    `host` and `port` default to `HOST` and `PORT`, and then to 127.0.0.1 and 8000.
    As the process's main function, it also sets up logging and the garbage collector.
    """
    if _is_in_event_loop():
        raise RuntimeError("`serve` runs its own event loop. In yours, use `async with listen(…)`.")
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    package = logging.getLogger(__name__.partition(".")[0])
    package.setLevel(package.level or min(logging.INFO, package.getEffectiveLevel()))
    if 0 < gc.get_threshold()[0] < _OBJECTS_PER_COLLECTION:
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        gc.freeze()  # Or a full collection stalls every stream while it walks the imports.
    try:
        loop_factory = _http_listener(server).config.get_loop_factory()
        listener = _bind(host, port)
    except ImportError as error:
        raise SystemExit(str(error)) from None
    except (OSError, ValueError) as error:
        raise SystemExit(f"cannot listen: {error}") from None

    async def run() -> None:
        loop = asyncio.get_running_loop()
        stop = asyncio.Event()

        def on_signal(number: int, frame: object) -> None:
            signal.signal(number, signal.SIG_DFL)
            loop.call_soon_threadsafe(stop.set)

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, on_signal)
        try:
            grpc = _grpc_listener(server, listener)
        except (ImportError, OSError, ValueError) as error:
            raise SystemExit(f"cannot listen: {error}") from None
        async with _serve_on(server, listener, presence, grpc):
            await stop.wait()

    with asyncio.Runner(loop_factory=loop_factory) as runner:
        runner.run(run())


@asynccontextmanager
async def listen(
    server: Server,
    *,
    host: str | None = None,
    port: int | None = None,
    presence: Presence | None = None,
) -> AsyncIterator[str]:
    """Serves in the running event loop, yields the local URL, and drains on the way out.

    Port 0 lets the system choose one. Signals are left to the application.
    """
    async with _serve_on(server, _bind(host, port), presence) as url:
        yield url


def _bind(host: str | None, port: int | None) -> socket.socket:
    """Takes the port. It refuses connections until the service has started."""
    host = (host or os.environ.get("HOST") or table.DEFAULT_HOST).strip("[]")
    address = (host, _port_from("PORT", table.DEFAULT_PORT) if port is None else port)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.socket(family)
    try:
        # On Windows this option would let two servers share the port.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        if family == socket.AF_INET6:
            listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, host != "::")
        listener.bind(address)
    except OSError as error:
        listener.close()
        raise OSError(error.errno, f"{error.strerror}: {host} port {address[1]}") from None
    return listener


@asynccontextmanager
async def _serve_on(
    server: Server,
    listener: socket.socket,
    presence: Presence | None,
    grpc: "GrpcListener | None" = None,
) -> AsyncIterator[str]:
    with listener:
        authority = _authority(listener)
        http = _http_listener(server)
        server.router.guards_hosts = guards_hosts(authority)
        await server.start()
        try:
            listener.listen()
        except OSError:
            await server.drain()
            raise
        if grpc:
            await grpc.start()
            logger.info("serving gRPC on port %d", grpc.port)
        serving = asyncio.create_task(http.serve([listener]))
        logger.info("listening on http://%s", authority)
        stop = asyncio.Event()
        keeping = []
        if presence:
            url, card = server.pipeline.publisher.published(f"http://{authority}")
            keeping.append(asyncio.create_task(presence.keep(url, card, stop)))
        try:
            yield f"http://{authority}"
        finally:
            logger.info("draining")
            stop.set()
            try:
                await asyncio.gather(server.drain(), *keeping)
            finally:
                await asyncio.gather(http.close(), *([grpc.close()] if grpc else []))
                await serving


def _authority(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _grpc_listener(server: Server, beside: socket.socket) -> "GrpcListener | None":
    if not os.environ.get("GRPC_PORT"):
        return None
    try:
        from .grpc.listener import GrpcListener
    except ImportError as error:
        raise ImportError(
            "GRPC_PORT needs the package's extra `grpc`: pip install grpcio protobuf"
        ) from error
    publisher, authority = server.pipeline.publisher, _authority(beside)
    host, base_url = authority.rpartition(":")[0], publisher.public_url or f"http://{authority}"
    grpc = GrpcListener(server.pipeline, host, _port_from("GRPC_PORT", 0), base_url)
    publisher.add_grpc(grpc.port)
    return grpc


def _http_listener(server: Server) -> "Listener":
    try:
        from .http.listener import Listener
    except ImportError as error:
        raise ImportError(
            "Serving needs the package's extra `server`: pip install uvicorn httptools uvloop"
        ) from error
    return Listener(server.router, server.pipeline.limits)


def _is_in_event_loop() -> bool:
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False


def _port_from(variable: str, default: int) -> int:
    text = os.environ.get(variable) or str(default)
    if not text.isdecimal() or int(text) > 65535:
        raise ValueError(f"{variable} must be a number from 0 to 65535, not {text!r}")
    return int(text)
