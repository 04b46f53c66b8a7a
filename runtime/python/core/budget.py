"""One bound on the bytes that all calls together keep in memory."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from time import monotonic

from ..tables.server import FREE_BYTES, POOL_DIVISOR, RESERVE_DIVISOR, SMALL_BYTES, TINY_BYTES


class Budget:
    """The bytes that calls, bodies, answers and backlogs share.

    The smaller a holder, the further it may go past the limit, so that large transfers cannot
    starve ordinary calls. Tiny holders fill a pool first, so that those cannot starve a large one.
    """

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.pool = limit // POOL_DIVISOR
        self.tiny = self.larger = 0
        self.watched: dict[Hold, tuple[float, Callable[[], object]]] = {}

    def evict_stalled(self, but: "Hold") -> None:
        """Takes their shares from the watched holders whose time is up."""
        now = monotonic()
        for hold, (due, evict) in list(self.watched.items()):
            if due <= now and hold is not but:
                hold.release()
                evict()


class Hold(AbstractContextManager["Hold"]):
    """One holder's share of a budget, empty at first. Release it, or use it in a `with` block."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.size = 0

    def fits(self, size: int, spare: int = 0) -> bool:
        """Whether the share could be `size` bytes now. Alone, it may exceed the limit."""
        if size <= self.size or size <= FREE_BYTES or self._has_room(size, spare):
            return True
        self.budget.evict_stalled(but=self)
        return self._has_room(size, spare)

    def resize(self, size: int, *, force: bool = False, spare: int = 0) -> bool:
        """Makes the share `size` bytes, or returns False if that would not leave `spare` free."""
        budget, old = self.budget, self.size
        if size > FREE_BYTES:
            if not (force or self.fits(size, spare)):
                return False
            if size <= TINY_BYTES:
                budget.tiny += size
            else:  # No one share counts for more than the limit, so none takes a reserve.
                budget.larger += min(size, budget.limit)
        if old > FREE_BYTES:
            if old <= TINY_BYTES:
                budget.tiny -= old
            else:
                budget.larger -= min(old, budget.limit)
        self.size = size
        return True

    def watch(self, seconds: float, evict: Callable[[], object]) -> None:
        """Lets others take the share, and call `evict`, unless `watch` is renewed in time."""
        if self.size > FREE_BYTES:
            self.budget.watched[self] = (monotonic() + seconds, evict)

    def unwatch(self) -> None:
        """Makes the share safe again."""
        self.budget.watched.pop(self, None)

    def release(self, *_: object) -> None:
        """Gives everything back."""
        self.budget.watched.pop(self, None)
        self.resize(0)

    __exit__ = release

    def _has_room(self, size: int, spare: int) -> bool:
        budget, mine = self.budget, self.size
        tiny = budget.tiny - (mine if FREE_BYTES < mine <= TINY_BYTES else 0)
        if size <= TINY_BYTES and tiny + size <= budget.pool:
            return True
        larger = budget.larger - (min(mine, budget.limit) if mine > TINY_BYTES else 0)
        others = larger + max(tiny - budget.pool, 0) + spare
        reserve = budget.limit // RESERVE_DIVISOR
        reserves = (size <= TINY_BYTES) + (size <= SMALL_BYTES)
        return others <= reserve or others + size <= budget.limit + reserves * reserve
