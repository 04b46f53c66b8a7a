"""Tokens share a commit only while many turns write."""

import asyncio

import pytest

from a2a_bindings import Agent, Client
from a2a_bindings.engine.store.memory import MemoryStore
from a2a_bindings.tables import engine as table

TOKENS = 12


async def stream_tokens(message, context):
    for _ in range(TOKENS):
        await context.chunk("a")
        await asyncio.sleep(0.001)


@pytest.fixture
def commits(monkeypatch):
    """How many chunks each commit held, by task."""
    write, sizes = MemoryStore.write, {}

    async def counting(store, change):
        if chunks := sum("chunk" in entry.kind for entry in change.entries):
            sizes.setdefault(change.head.id, []).append(chunks)
        return await write(store, change)

    monkeypatch.setattr(MemoryStore, "write", counting)
    return sizes


async def send_at_once(count):
    async with Client.connect(Agent("tokens", stream_tokens)) as client:
        return await asyncio.gather(*(client.send("go") for _ in range(count)))


async def test_a_lone_turn_commits_each_token_as_it_comes(commits):
    await send_at_once(1)

    assert [set(sizes) for sizes in commits.values()] == [{1}]


async def test_many_turns_gather_all_but_their_first_token(commits, monkeypatch):
    # So that even a slow machine has more output than slots.
    monkeypatch.setattr(table, "BATCHES_PER_SECOND", 50)
    tasks = await send_at_once(10)

    assert {task.text for task in tasks} == {"a" * TOKENS}
    assert {sizes[0] for sizes in commits.values()} == {1}
    assert sum(map(len, commits.values())) < len(tasks) * TOKENS
