"""A FastMCP server over stdio, whose one tool calls the agent at argv[1] with the official SDK."""

import sys
import uuid
from contextlib import asynccontextmanager

from a2a.client import create_client
from a2a.types import a2a_pb2 as official
from fastmcp import Context, FastMCP
from google.protobuf import json_format
from pydantic import BaseModel

MEDIA_TYPE = "application/vnd.echo.order.input.v1+json"


class Line(BaseModel):
    sku: str
    quantity: int


class Order(BaseModel):
    customer: str
    currency: str
    lines: list[Line]


@asynccontextmanager
async def connected(_):
    yield {"agent": await create_client(sys.argv[1])}


bridge = FastMCP("bridge", lifespan=connected)


@bridge.tool
async def order(customer: str, currency: str, lines: list[Line], context: Context) -> Order:
    data = Order(customer=customer, currency=currency, lines=lines).model_dump()
    part = json_format.ParseDict({"data": data, "mediaType": MEDIA_TYPE}, official.Part())
    message = {"message_id": str(uuid.uuid4()), "role": official.ROLE_USER, "parts": [part]}
    request = official.SendMessageRequest(message=message)
    artifacts = []
    async for event in context.lifespan_context["agent"].send_message(request):
        artifacts += event.task.artifacts
        if event.HasField("artifact_update"):
            artifacts.append(event.artifact_update.artifact)
    return Order.model_validate(json_format.MessageToDict(artifacts[-1].parts[0].data))


bridge.run(show_banner=False, log_level="ERROR")
