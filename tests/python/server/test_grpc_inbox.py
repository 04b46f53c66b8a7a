"""Which gRPC requests are read, which wait, and which are refused."""

import asyncio
from types import SimpleNamespace

import pytest

from a2a_bindings import GetTaskRequest, Limits
from a2a_bindings.core.budget import Budget, Hold
from a2a_bindings.core.protobuf import encode, message_name
from a2a_bindings.server.grpc.messages import Inbox

NAME, BUDGET = message_name(GetTaskRequest), 100_000


async def read(inbox, size):
    """Reads a request of about this size, and gives its share."""
    data, hold = encode(NAME, {"id": "a" * size}), Hold(Budget(BUDGET))
    await inbox.read(SimpleNamespace(read=lambda: asyncio.sleep(0, data)), NAME, hold)
    return hold


async def test_huge_requests_keep_their_slots_until_the_first_is_answered():
    inbox = Inbox(Limits(max_buffered_bytes=BUDGET, stall_seconds=60), slots=2)
    first = await read(inbox, BUDGET // 2)
    await read(inbox, 1)
    await read(inbox, BUDGET // 2)

    with pytest.raises(TimeoutError):
        await asyncio.wait_for(read(inbox, 1), 0.1)
    first.release()
    await asyncio.wait_for(read(inbox, 1), 10)


async def test_a_long_call_keeps_its_slot_only_for_the_stall_time():
    inbox = Inbox(Limits(max_buffered_bytes=BUDGET, stall_seconds=0.05), slots=1)
    await read(inbox, BUDGET // 2)

    await asyncio.wait_for(read(inbox, 1), 10)


async def test_a_slow_upload_is_not_refused_while_small_calls_get_past_it():
    inbox, refusals = Inbox(Limits(), slots=2), []

    async def abort(*status):
        refusals.append(status)

    async def keep_calling():
        while not upload.done():
            await read(inbox, 1)

    data = encode(NAME, {"id": "slow"})
    context = SimpleNamespace(read=lambda: asyncio.sleep(1, data), abort=abort)
    upload = asyncio.create_task(inbox.read(context, NAME, Hold(Budget(BUDGET))))
    await asyncio.gather(*(keep_calling() for _ in range(200)))

    assert not refusals
    assert await upload == {"id": "slow"}
