"""The engine's logger, which a dead receiver or database must not flood."""

import logging
import math
import time

logger = logging.getLogger("a2a_bindings.engine")


class Warnings:
    """Logs warnings of one kind with a pause between them, and counts those that it leaves out."""

    def __init__(self, pause_seconds: float) -> None:
        self._pause_seconds = pause_seconds
        self._paused_until = -math.inf
        self._left_out = 0

    def warn(self, text: str) -> None:
        if time.monotonic() < self._paused_until:
            self._left_out += 1
            return
        logger.warning("%s%s", text, f" ({self._left_out} more like it)" if self._left_out else "")
        self._paused_until, self._left_out = time.monotonic() + self._pause_seconds, 0
