"""Copes with a card that claims one protocol version while its agent speaks the other."""

from typing import Any

from ..errors import A2AError
from ..tables.client import NOT_OFFERED, WRONG_VERSION
from .transport import ClientCall, Proceed


class OtherVersion:
    """The interceptor that tries the other version when a method is unknown, until one works."""

    def __init__(self, other: Proceed) -> None:
        self._other = other
        self._working: Proceed | None = None

    async def __call__(self, call: ClientCall, claimed: Proceed) -> Any:
        if self._working is not None:
            return await self._working(call)
        try:
            answer, self._working = await claimed(call), claimed
        except A2AError as error:
            # 0.3 would lose the tenant.
            if error.reason not in WRONG_VERSION or call.request.tenant:
                raise
            try:
                answer, self._working = await self._other(call), self._other
            except A2AError as second:
                raise (error if second.reason in WRONG_VERSION + NOT_OFFERED else second) from None
        return answer
