"""The keyword arguments of a client and of its calls."""

from collections.abc import Callable, Mapping, Sequence
from ssl import SSLContext
from typing import TYPE_CHECKING, Any, TypedDict

from ..limits import Limits
from ..signing import TrustStore
from ..types import AgentInterface
from .credentials import Credentials
from .http.exchange import Connections, Signer
from .retry import RetryPolicy
from .transport import ClientInterceptor, Transport

if TYPE_CHECKING:
    import grpc
    import httpx


class CallOptions(TypedDict, total=False):
    """Settings for one call. Given to a client, they are the defaults of all its calls."""

    timeout: float
    """Seconds to wait for the answer, or a stream's first event, retries included.

    Defaults to `Limits.request_timeout_seconds`, or to an hour for a send that waits for its task.
    """
    idle_timeout: float
    """Seconds of silence after which an open stream counts as broken. Defaults to 300."""
    headers: Mapping[str, str]
    """Extra HTTP headers. They are guarded like credentials."""
    extensions: Sequence[str]
    """The URIs of the extensions to request."""
    retry: RetryPolicy
    """When and how often to try again."""


class SendOptions(CallOptions, total=False):
    """Settings for sending a message."""

    task_id: str | None
    """The task that the message continues."""
    context_id: str | None
    """The conversation that the message belongs to."""


class ClientOptions(CallOptions, total=False):
    """Settings for a client."""

    credentials: Credentials
    """One credential, or several by the name of their security scheme in the card."""
    trusted_origins: Sequence[str]
    """Origins besides the one connected to that a card may direct credentials to."""
    binding: str
    """Use only this binding: `"JSONRPC"`, `"HTTP+JSON"` or `"GRPC"`."""
    allow_legacy: bool
    """Whether to speak A2A 0.3 to an agent that offers nothing newer. Defaults to true."""
    trust: TrustStore
    """Accept a discovered card only if one of these keys signed it."""
    limits: Limits
    """Bounds on the size of responses, events and cards."""
    tls: SSLContext
    """TLS settings, such as a client certificate or a private authority."""
    grpc_tls: "bool | grpc.ChannelCredentials"
    """Whether gRPC uses TLS, or how. By default it does, but not on loopback or for `http:`."""
    transport: "httpx.AsyncBaseTransport | Connections"
    """An httpx transport to use in place of the built-in connections. You close it."""
    interceptors: Sequence[ClientInterceptor]
    """Run in order around each try of a call, after the credentials are added."""
    sign: Signer
    """Signs each HTTP request to the agent, its card's included. It is guarded like credentials."""
    transports: Mapping[str, Callable[[AgentInterface], Transport]]
    """Bindings of your own: by its name in the card, what makes the transport for an interface."""


def check_options(options: Mapping[str, object], known: Any, subject: str) -> None:
    """Refuses a key that the `TypedDict` lacks. A misspelt `trust` must not turn a check off."""
    for name, value in options.items():
        if name not in known.__optional_keys__:
            raise TypeError(f"A {subject} has no option {name!r}")
        # To a type checker a string is a sequence of strings.
        if name in ("extensions", "trusted_origins") and isinstance(value, str):
            raise TypeError(f"The option {name!r} takes a list, not a string")
