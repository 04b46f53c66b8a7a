"""The asynchronous client."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from functools import partial
from typing import Any, TypeAlias, Unpack
from uuid import uuid4

from ..protocol import HTTP_JSON_BINDING, JSONRPC_BINDING, Operation, Request, Response
from ..tables import client as table
from ..tables.grpc import BINDING as GRPC_BINDING
from ..types import AgentCard, AgentInterface, Message, Part, Role, SendMessageRequest, Task
from .channel import Channel
from .closing import AsyncClosing, Connecting
from .credentials import Authorizer
from .endpoints import choose_endpoints, trusted_by
from .errors import CallTimeoutError
from .grpc.channels import GrpcChannels
from .http import in_process
from .http.discovery import cache_for, discover
from .http.transport import HttpTransport, connections_for
from .options import CallOptions, ClientOptions, SendOptions, check_options
from .run import Run
from .stub import AsyncStub
from .transport import Transport
from .urls import parse_url

Content: TypeAlias = str | Part | Sequence[Part] | Message | SendMessageRequest
"""What to send: from plain text up to a whole request."""


class Client(AsyncStub, AsyncClosing):
    """A client of one agent. It is safe to share among the tasks of one event loop.

    Use `Client.connect` to discover the card. A card passed here is trusted as it stands.
    """

    def __init__(
        self, card: AgentCard, *, source: str | None = None, **options: Unpack[ClientOptions]
    ) -> None:
        """Make a client for `card`.

        If the card was downloaded, give its URL as `source`: credentials then go to that origin
        and to `trusted_origins` only.
        """
        if isinstance(card, str):
            raise TypeError("A client is made from a card. For a URL, use `connect`.")
        check_options(options, ClientOptions, "client")
        source = parse_url(source) if source else None
        connections = connections_for(options)
        self._owned = None if "transport" in options else connections
        interceptors = [*options.get("interceptors", ())]
        if "credentials" in options:
            trusts = trusted_by(source, options)
            interceptors.insert(0, Authorizer(card, options["credentials"], trusts, connections))
        http: Callable[[AgentInterface], Transport] = partial(HttpTransport, connections, options)
        own = {name.upper(): make for name, make in options.get("transports", {}).items()}
        self._grpc = GrpcChannels(options)
        transports: dict[str, Callable[[AgentInterface], Transport]] = {
            JSONRPC_BINDING: http,
            HTTP_JSON_BINDING: http,
            GRPC_BINDING: self._grpc.open,
            **own,
        }
        endpoints = choose_endpoints(card, source, transports, interceptors, options)
        self._channel = Channel(card, endpoints, options)

    @staticmethod
    def connect(
        agent: str | in_process.App, **options: Unpack[ClientOptions]
    ) -> Connecting["Client"]:
        """Discover an agent from its URL, or start an ASGI app and call it in this process.

        Await the result, or use it with `async with` to close the client at the end.
        """
        return Connecting(_connect(agent, options))

    @property
    def card(self) -> AgentCard:
        """The agent's card."""
        return self._channel.card

    @property
    def interface(self) -> AgentInterface:
        """The entry of the card that the client uses."""
        return self._channel.endpoint.interface

    async def send(self, content: Content, **options: Unpack[SendOptions]) -> Task | Message:
        """Send a message, and wait until its task is terminal or interrupted."""
        request = _request(content, options)
        run = Run(self._channel, request, options)
        seconds = self._channel.timeout(options, waits_for_task=True)
        try:
            async with asyncio.timeout(seconds):
                return await run.result()
        except TimeoutError:
            error = CallTimeoutError(table.no_answer(f"{seconds:g}"))
            error.task_id = run.task_id or request.message.task_id
            raise error from None

    def run(self, content: Content, **options: Unpack[SendOptions]) -> Run:
        """Send a message when first iterated, and follow its task event by event."""
        return Run(self._channel, _request(content, options), options)

    def follow(self, task_id: str, **options: Unpack[CallOptions]) -> Run:
        """Follow an existing task, starting with a snapshot of it."""
        check_options(options, CallOptions, "call")
        return Run(self._channel, task_id, options)

    async def close(self) -> None:
        """Close the connections. An app that was started in this process is shut down."""
        await self._grpc.close()
        if self._owned is not None:
            await self._owned.close()

    async def _call(
        self, operation: Operation[Request, Response], request: Request, options: CallOptions
    ) -> Response:
        check_options(options, CallOptions, "call")
        return await self._channel.call(operation, request, options)

    def _stream(
        self, operation: Operation[Request, Any], request: Request, options: CallOptions
    ) -> AsyncGenerator[Any, None]:
        check_options(options, CallOptions, "call")
        return self._channel.stream(operation, request, options)


async def _connect(agent: str | in_process.App, options: ClientOptions) -> Client:
    check_options(options, ClientOptions, "client")
    is_owner = "transport" not in options or not isinstance(agent, str)
    if isinstance(agent, str):
        url, source, connections = parse_url(agent), agent, connections_for(options)
    else:
        options["transport"] = connections = local = in_process.InProcess(agent)
        await local.start()
        # No request leaves the process, whatever URL the card gives.
        url, source = in_process.URL, None
    try:
        card = await discover(url, connections, cache_for(options), options)
        client = Client(card, source=source, **(options | {"transport": connections}))
    except BaseException:
        if is_owner:
            await connections.close()
        raise
    client._owned = connections if is_owner else None
    return client


def _request(content: Content, options: SendOptions) -> SendMessageRequest:
    check_options(options, SendOptions, "call")
    if isinstance(content, str):
        content = Part(text=content)
    if not isinstance(content, Message | SendMessageRequest):
        # The model takes any sequence, and names the fault in anything else.
        parts: Any = [content] if isinstance(content, Part) else content
        content = Message(message_id=str(uuid4()), role=Role.USER, parts=parts)
    request = SendMessageRequest(message=content) if isinstance(content, Message) else content
    if ids := {name: it for name in ("task_id", "context_id") if (it := options.get(name))}:
        return request.model_copy(update={"message": request.message.model_copy(update=ids)})
    return request
