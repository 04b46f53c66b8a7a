"""Drives an agent with the official Python SDK's 0.3 line.

Arguments: the agent's URL and a webhook's URL. A failed assertion is the exit status.
"""

import asyncio
import sys
from uuid import uuid4

import httpx
from a2a import types
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.client.errors import A2AClientJSONRPCError


def message(text, *more, **fields):
    parts = [{"kind": "text", "text": text}, *more]
    return types.Message(message_id=str(uuid4()), role="user", parts=parts, **fields)


def text_of(artifact):
    return "".join(part.root.text for part in artifact.parts)


async def outcome(client, sent):
    last = [event async for event in client.send_message(sent)][-1]
    return last if isinstance(last, types.Message) else last[0]


async def error_code(call):
    try:
        await call
    except A2AClientJSONRPCError as error:
        return error.error.code
    return None


async def drive(http, url, webhook_url):
    resolver = A2ACardResolver(http, url)
    card = await resolver.get_agent_card()
    assert await resolver.get_agent_card("/.well-known/agent.json") == card
    assert card.security
    assert all(card.security_schemes[name].root.name == "X-API-Key" for name in card.security[0])
    unary, streaming, polling = (
        ClientFactory(ClientConfig(httpx_client=http, **settings)).create(card)
        for settings in ({"streaming": False}, {}, {"streaming": False, "polling": True})
    )

    asked = await outcome(streaming, message("ask"))
    assert asked.status.state == "input-required"
    config = types.TaskPushNotificationConfig(
        task_id=asked.id, push_notification_config={"url": webhook_url, "token": "token"}
    )
    stored = await unary.set_task_callback(config)
    assert stored.push_notification_config.id == asked.id
    query = types.GetTaskPushNotificationConfigParams(id=asked.id)
    assert (await unary.get_task_callback(query)).push_notification_config.url == webhook_url

    done = await outcome(unary, message("answer", task_id=asked.id, context_id=asked.context_id))
    assert (done.status.state, text_of(done.artifacts[0])) == ("completed", "answer")
    assert await unary.get_task(types.TaskQueryParams(id=done.id)) == done

    file = {"kind": "file", "file": {"bytes": "+/8=", "name": "a.bin", "mimeType": "a/b"}}
    data = {"kind": "data", "data": {"kind": "x"}, "metadata": {"mimeType": "a/c+json"}}
    sent = message("echo", file, data)
    assert (await outcome(unary, sent)).artifacts[0].parts == sent.parts
    assert (await outcome(unary, message("reply"))).role == "agent"

    events = [event async for event in streaming.send_message(message("chunks 3"))]
    task, ending = events[-1]
    assert (text_of(task.artifacts[0]), ending.status.state) == ("0 1 2 ", "completed")
    assert ending.final

    running = types.TaskIdParams(id=(await outcome(polling, message("sleep 30000"))).id)
    subscription = streaming.resubscribe(running)
    assert (await anext(subscription))[0].id == running.id
    assert (await unary.cancel_task(running)).status.state == "canceled"
    assert [update async for _, update in subscription][-1].status.state == "canceled"

    assert await error_code(unary.get_task(types.TaskQueryParams(id="none"))) == -32001
    assert await error_code(unary.cancel_task(types.TaskIdParams(id=done.id))) == -32002
    assert "private" in [skill.id for skill in (await unary.get_card()).skills]


async def main():
    async with httpx.AsyncClient(headers={"X-API-Key": "key-a"}, trust_env=False) as http:
        await drive(http, *sys.argv[1:])


asyncio.run(main())
