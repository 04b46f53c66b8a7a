"""One bound on the bytes that all calls together keep in memory."""

from collections.abc import Callable
from time import monotonic
from typing import Self

from ..tables.server import FREE_BYTES, RESERVE_DIVISOR, SMALL_BYTES


class Budget:
    """The bytes that bodies, answers and backlogs share.

    A reserve on top of the limit is kept for small holders, and the smallest are not counted, so
    that large transfers cannot starve ordinary calls.
    """

    __slots__ = ("limit", "used", "watched")

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.used = 0
        self.watched: dict[Hold, tuple[float, Callable[[], object]]] = {}

    def hold(self) -> "Hold":
        """An empty share. Release it, or use it in a `with` statement."""
        return Hold(self)

    def evict_stalled(self, but: "Hold") -> None:
        """Takes their shares from the watched holders whose time is up."""
        now = monotonic()
        for hold, (due, evict) in list(self.watched.items()):
            if due <= now and hold is not but:
                hold.release()
                evict()


class Hold:
    """One holder's share of a budget."""

    __slots__ = ("budget", "size")

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.size = 0

    def fits(self, size: int) -> bool:
        """Whether the share could be `size` bytes now. Alone, it may exceed the limit."""
        if size <= self.size or size <= FREE_BYTES:
            return True
        if not self._has_room(size):
            self.budget.evict_stalled(but=self)
        return self._has_room(size)

    def resize(self, size: int, *, force: bool = False) -> bool:
        """Makes the share `size` bytes. Returns False, and changes nothing, if they do not fit."""
        if size > FREE_BYTES or self.size > FREE_BYTES:
            if not (force or self.fits(size)):
                return False
            self.budget.used += _counted(size) - _counted(self.size)
        self.size = size
        return True

    def watch(self, seconds: float, evict: Callable[[], object]) -> None:
        """Lets others take the share, and call `evict`, unless `watch` is renewed in time."""
        if self.size > FREE_BYTES:
            self.budget.watched[self] = (monotonic() + seconds, evict)

    def unwatch(self) -> None:
        """Makes the share safe again."""
        self.budget.watched.pop(self, None)

    def release(self) -> None:
        """Gives everything back."""
        self.budget.watched.pop(self, None)
        if self.size > FREE_BYTES:
            self.budget.used -= self.size
        self.size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def _has_room(self, size: int) -> bool:
        limit, others = self.budget.limit, self.budget.used - _counted(self.size)
        reserve = limit // RESERVE_DIVISOR
        return others <= reserve or others + size <= limit + reserve * (size <= SMALL_BYTES)


def _counted(size: int) -> int:
    return size if size > FREE_BYTES else 0
