"""Stands for a model that makes 50 tokens a second, whether or not its reader keeps up."""

import asyncio
import time


async def tokens(count, start):
    """Each token is the time at which it is due, in milliseconds since 1970."""
    for due in range(start + 20, start + 20 * (count + 1), 20):
        if (wait := due / 1000 - time.time()) > 0:
            await asyncio.sleep(wait)
        yield f"{due} "
