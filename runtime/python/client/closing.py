"""What lets a `with` block close a client or a call."""

from collections.abc import Awaitable, Generator
from typing import Any, Generic, Protocol, Self, TypeVar


class Closing(Protocol):
    """Is closed at the end of a `with` block."""

    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClosing(Protocol):
    """Is closed at the end of an `async with` block."""

    async def close(self) -> None: ...

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


_Client = TypeVar("_Client", bound=AsyncClosing)


class Connecting(Generic[_Client]):
    """A client on its way: await it, or enter it with `async with`."""

    def __init__(self, connecting: Awaitable[_Client]) -> None:
        self._connecting = connecting

    def __await__(self) -> Generator[Any, None, _Client]:
        return self._connecting.__await__()

    async def __aenter__(self) -> _Client:
        self._client = await self._connecting
        return self._client

    async def __aexit__(self, *_: object) -> None:
        await self._client.close()
