"""Bounds the connections that are not being answered."""

import asyncio
import gc
from collections import OrderedDict

from ...limits import Limits
from ...tables import server as table


class _Line:
    """Connections and their weights, the longest silent first."""

    def __init__(self) -> None:
        self.weights: OrderedDict[asyncio.Transport, int] = OrderedDict()
        self.total = 0


class Waiting:
    """Idle connections, and those whose request is still arriving. The longest silent give way.

    Heavy ones have a line of their own, so that a flood of them does not push out a new caller.
    """

    def __init__(self, limits: Limits) -> None:
        self._limit = limits.max_buffered_bytes // table.WAITING_DIVISOR
        self._leaving = self._garbage = 0
        self._light, self._heavy = _Line(), _Line()

    @property
    def is_flooded(self) -> bool:
        """Whether a whole line has given way in this round of the loop, and is still in memory."""
        return self._leaving > self._limit

    def put(self, connection: asyncio.Transport, size: int) -> None:
        """Puts a connection that keeps `size` bytes of a request at the end of its line."""
        self.remove(connection)
        light, heavy = self._light, self._heavy
        while light.total + heavy.total > self._limit:
            longer = heavy if heavy.total > light.total else light
            oldest, weight = longer.weights.popitem(last=False)
            longer.total -= weight
            oldest.abort()
            # Its memory is free only after this round of the loop, however many more arrive in it.
            if not self._leaving:
                asyncio.get_running_loop().call_soon(self._end_round)
            self._leaving += weight
        weight = table.CONNECTION_BYTES + size
        line = heavy if weight > table.TINY_BYTES else light
        line.weights[connection] = weight
        line.total += weight

    def remove(self, connection: asyncio.Transport) -> None:
        """Takes a connection out of its line, if it is in one."""
        for line in (self._light, self._heavy):
            line.total -= line.weights.pop(connection, 0)

    def note_closed(self, size: int) -> None:
        """Notes a closed connection. Uvicorn keeps its last head in a cycle until a collection."""
        self._garbage += size
        if self._garbage > self._limit:
            self._garbage = 0
            gc.collect()

    def _end_round(self) -> None:
        self._leaving = 0
