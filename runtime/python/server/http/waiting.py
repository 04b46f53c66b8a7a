"""Bounds the connections that are not being answered."""

import asyncio
import gc
from collections import OrderedDict

from ...limits import Limits
from ...tables import server as table


class Waiting:
    """Idle connections, and those whose request is still arriving. The longest silent give way."""

    def __init__(self, limits: Limits) -> None:
        self._limit = limits.max_buffered_bytes // table.WAITING_DIVISOR
        self._total = self._leaving = self._garbage = 0
        self._weights: OrderedDict[asyncio.Transport, int] = OrderedDict()

    @property
    def is_flooded(self) -> bool:
        """Whether a whole line has given way in this round of the loop, and is still in memory."""
        return self._leaving > self._limit

    def put(self, connection: asyncio.Transport, size: int) -> None:
        """Puts a connection that keeps `size` bytes of a request at the end of the line."""
        self.remove(connection)
        self._total += table.CONNECTION_BYTES + size
        while self._total > self._limit and self._weights:
            oldest, weight = self._weights.popitem(last=False)
            self._total -= weight
            oldest.abort()
            # Its memory is free only after this round of the loop, however many more arrive in it.
            if not self._leaving:
                asyncio.get_running_loop().call_soon(self._end_round)
            self._leaving += weight
        self._weights[connection] = table.CONNECTION_BYTES + size

    def remove(self, connection: asyncio.Transport) -> None:
        """Takes a connection out of the line, if it is in it."""
        self._total -= self._weights.pop(connection, 0)

    def bury(self, size: int) -> None:
        """Notes a closed connection. Uvicorn keeps its last head in a cycle until a collection."""
        self._garbage += size
        if self._garbage > self._limit:
            self._garbage = 0
            gc.collect()

    def _end_round(self) -> None:
        self._leaving = 0
