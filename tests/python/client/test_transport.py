"""The Python client's connections."""

import asyncio
import os
import subprocess
import sys

import pytest

from a2a_bindings import (
    Agent,
    Client,
    GetTaskRequest,
    Limits,
    Part,
    PayloadTooLargeError,
    RetryPolicy,
    TransportError,
    did_not_run,
    listen,
)
from clients.peer import Peer, result, task
from support import scripted_agent


async def echo(message, context):
    return message.parts


async def test_connections_are_reused():
    peers, agent = set(), Agent("echo", echo)
    handle = agent.router.handle

    async def counting(scope, *others):
        peers.add(scope["client"])
        await handle(scope, *others)

    agent.router.handle = counting
    async with listen(agent, port=0) as url, Client.connect(url) as client:
        for _ in range(3):
            await client.send("hi")
            await client.run("hi").result()
    assert len(peers) == 1


async def test_large_and_concurrent_bodies_stay_whole_and_apart():
    payloads = [os.urandom(size) for size in (1, 3_000_000, 70_000, 1_000_000)]
    async with listen(Agent("echo", echo), port=0) as url, Client.connect(url) as client:
        for _ in range(2):
            tasks = await asyncio.gather(*(client.send(Part(raw=raw)) for raw in payloads))
            assert [each.artifacts[0].parts[0].raw for each in tasks] == payloads


async def test_a_refusal_is_read_while_the_request_is_still_being_sent():
    agent = Agent("echo", echo, limits=Limits(max_body_bytes=1000))
    async with listen(agent, port=0) as url, Client.connect(url) as client:
        with pytest.raises(PayloadTooLargeError):
            await client.send("x" * 20_000_000)
        assert (await client.send("hi")).text == "hi"


def test_a_connection_that_died_unseen_carries_no_send():
    async def send_then_kill(client):
        await client.send("hi")
        server.kill()
        with pytest.raises(TransportError) as raised:
            await client.send("hi", retry=RetryPolicy(attempts=1))
        return raised.value

    async def connect():
        return await Client.connect(server.url)

    with scripted_agent("python") as server:
        client = asyncio.run(connect())
        assert did_not_run(asyncio.run(send_then_kill(client)))


async def test_the_environments_proxy_is_used(monkeypatch):
    proxy, agent = Peer(), Peer()
    proxy.routes = {f"{agent.url}/card.json": agent.routes["/.well-known/agent-card.json"]}
    proxy.script(result(task("COMPLETED")))
    monkeypatch.setenv("http_proxy", proxy.origin)
    monkeypatch.setenv("no_proxy", "")
    async with Client.connect(f"{agent.url}/card.json") as client:
        await client.get_task(GetTaskRequest(id="t"))
    assert ([each.path for each in proxy.requests], agent.requests) == ([agent.url], [])
    proxy.close()
    agent.close()


async def test_no_proxy_may_name_a_port(monkeypatch):
    proxy, agent = Peer(), Peer()
    monkeypatch.setenv("http_proxy", proxy.origin)
    monkeypatch.setenv("no_proxy", agent.origin.removeprefix("http://"))
    async with Client.connect(agent.url):
        assert (len(agent.discoveries), proxy.discoveries) == (1, [])
    proxy.close()
    agent.close()


async def test_a_kind_of_repair_is_logged_once(caplog):
    agent = Peer()
    agent.script(*[result(task("COMPLETED") | {"artifacts": [{"parts": [{"text": "a"}]}]})] * 2)
    async with Client.connect(agent.url) as client:
        for _ in range(2):
            await client.get_task(GetTaskRequest(id="t"))
    agent.close()
    [line] = caplog.messages
    assert line.endswith("filled in Artifact.artifactId")


UNCLOSED = """
import asyncio, gc, sys
from a2a_bindings import BlockingClient, Client

async def main():
    dropped = await Client.connect(sys.argv[1])
    dropped.cycle = dropped
    await dropped.send("hi")
    del dropped
    gc.collect()
    return await Client.connect(sys.argv[1])

assert "aiohttp" not in sys.modules
kept = asyncio.run(main())
blocking = BlockingClient.connect(sys.argv[1])
print(asyncio.run(kept.send("a")).text + blocking.send("b").text)
"""


def test_a_client_that_is_never_closed_says_nothing():
    with scripted_agent("python") as server:
        command = [sys.executable, "-c", UNCLOSED, server.url]
        ended = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (ended.stdout, ended.stderr) == ("ab\n", "")
