"""Times one client. The argument is a job in JSON. Prints CPU-seconds per call."""

import asyncio
import json
import sys
import time
import uuid
from pathlib import Path

import uvloop
from a2a.client import ClientConfig, create_client
from a2a.types import a2a_pb2 as official
from echo import EchoClient, Order
from google.protobuf import json_format

from a2a_bindings import Client, Message, Part, Role, SendMessageRequest, TaskState

job = json.loads(sys.argv[1])
parts = json.loads(Path(job["parts"]).read_bytes())


async def ours():
    client = await Client.connect(job["url"], binding=job["binding"])
    content = [Part.model_validate(part) for part in parts]

    async def call():
        message = Message(message_id=str(uuid.uuid4()), role=Role.USER, parts=content)
        request = SendMessageRequest(message=message)
        if not job["streaming"]:
            return (await client.send_message(request)).task.status.state == TaskState.COMPLETED
        async for event in client.send_streaming_message(request):
            last = event
        return (last.status_update or last.task).status.state == TaskState.COMPLETED

    return call


async def typed():
    client = await EchoClient.connect(job["url"])
    order = Order.model_validate(parts[0]["data"])

    async def call():
        return (await client.order(order)).customer == order.customer

    return call


async def peer():
    config = ClientConfig(job["streaming"], supported_protocol_bindings=[job["binding"]])
    client = await create_client(job["url"], config)
    content = [json_format.ParseDict(part, official.Part()) for part in parts]

    async def call():
        message = {"message_id": str(uuid.uuid4()), "role": official.ROLE_USER, "parts": content}
        async for event in client.send_message(official.SendMessageRequest(message=message)):
            last = event
        ended = last.task if last.HasField("task") else last.status_update
        return ended.status.state == official.TASK_STATE_COMPLETED

    return call


async def cpu_seconds(call):
    started, deadline, calls = time.process_time(), time.monotonic() + job["seconds"], 0

    async def repeat():
        nonlocal calls
        while time.monotonic() < deadline:
            assert await call(), "the task did not complete"
            calls += 1

    await asyncio.gather(*(repeat() for _ in range(job["concurrency"])))
    return (time.process_time() - started) / calls


async def main():
    call = await {"ours": ours, "typed": typed, "a2a-sdk": peer}[job["client"]]()
    await call()
    print(await cpu_seconds(call))


uvloop.run(main())
