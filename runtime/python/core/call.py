"""What a service knows about the call it is answering."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..errors import A2AError, UnauthenticatedError
from ..limits import Limits
from ..protocol import PROTOCOL_VERSION
from ..tables.server import CALL_BYTES
from ..types import SecurityRequirement
from .budget import Budget, Hold


@dataclass(frozen=True, slots=True)
class Caller:
    """An authenticated caller."""

    id: str
    """The scheme, issuer and subject together, such as `apiKey:ann`. It owns the caller's tasks."""
    subject: str = ""
    """The name that the verifier gave, such as `ann`. Two schemes may give the same one."""
    scopes: Set[str] = frozenset()
    claims: Mapping[str, Any] = field(default_factory=dict)


@dataclass(slots=True, repr=False)
class CallMetadata:
    """What a binding knows of a call before it reads the parameters."""

    headers: Mapping[str, str] = field(default_factory=dict)
    """By lower-case name. The values of a repeated one are joined by commas."""
    query: Mapping[str, str] = field(default_factory=dict)
    peer: str = ""
    """The address that the call came from."""
    base_url: str = ""
    scope: Mapping[str, Any] = field(default_factory=dict)
    """What the binding gives to verifiers, such as the ASGI scope."""
    head_bytes: int = 0
    """What the request's path and headers take of the budget."""


def joined_headers(pairs: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Headers as `CallMetadata` has them, from those that a request lists."""
    if len(headers := dict(pairs)) < len(pairs):
        headers = {}
        for name, value in pairs:
            separator = "; " if name == "cookie" else ", "
            headers[name] = headers[name] + separator + value if name in headers else value
    return headers


class Credentials(Protocol):
    """The credentials that came with a call."""

    def challenge(self, error: A2AError) -> str:
        """How to ask for better ones after `error`, as `WWW-Authenticate` says it."""

    async def authenticate(self) -> Caller | None: ...
    async def require(self, requirements: Sequence[SecurityRequirement]) -> None: ...


@dataclass(slots=True, eq=False)
class CallContext:
    """The circumstances of one call. `CallContext()` is an anonymous one, for tests."""

    caller: Caller | None = None
    """Who is calling, or None when the card admits anonymous callers and this is one."""
    tenant: str | None = None
    """The tenant that the request names, in its path or its parameters."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The request's headers, by lower-case name."""
    version: str = PROTOCOL_VERSION
    """The protocol version that the caller speaks. The service sees 1.0 types either way."""
    extensions: tuple[str, ...] = ()
    """The URIs of the extensions that the caller asks for."""
    base_url: str = ""
    """The server's public URL, or else the one by which this caller reached it."""
    activated: tuple[str, ...] = ()
    """The URIs of the extensions that are in effect."""
    peer: str = ""
    """The address that the call came from, where the binding knows it."""
    budget: Budget = field(default_factory=lambda: Budget(Limits().max_buffered_bytes), repr=False)
    """The memory that all calls of the server share."""
    credentials: Credentials | None = field(default=None, repr=False)
    request_metadata: Mapping[str, object] | None = field(default=None, repr=False)
    """The metadata of a request that sends a message, for an admit hook."""
    weight: int = field(default=CALL_BYTES, repr=False)
    """What the call takes of the budget beside its body."""
    hold: Hold = field(init=False, repr=False)
    """The share of the request's body, and then of the answer. The binding releases it."""

    def __post_init__(self) -> None:
        self.hold = Hold(self.budget)

    def activate(self, uri: str) -> None:
        """Tells the caller that an extension it asked for is in effect.

        This travels in a header, so on a stream it must come before the first event.
        """
        if uri in self.extensions and uri not in self.activated:
            self.activated += (uri,)

    async def require(self, requirements: Sequence[SecurityRequirement]) -> None:
        """Raises unless the request's credentials meet one of `requirements`, such as a skill's."""
        if self.credentials is not None:
            await self.credentials.require(requirements)
        elif not admits_anyone(requirements):
            raise UnauthenticatedError


def admits_anyone(requirements: Sequence[SecurityRequirement]) -> bool:
    """Whether a caller with no credentials meets the requirements."""
    return not requirements or any(not requirement.schemes for requirement in requirements)
