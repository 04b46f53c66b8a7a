"""Our echo agent. With the argument `typed`, it serves the contract's skill."""

import json
import os
import sys

from echo import EchoAgent, EchoHandlers

from a2a_bindings import Agent, Limits


async def echo(message, context):
    text = message.parts[0].text or ""
    if not text.startswith("chunks "):
        return message.parts
    for index in range(int(text.removeprefix("chunks "))):
        await context.chunk(f"{index} ")
    return None


class Orders(EchoHandlers):
    async def order(self, request, context):
        return request


if sys.argv[1] == "typed":
    EchoAgent(Orders()).serve()
else:
    limits = Limits(**json.loads(os.environ.get("LIMITS", "{}")))
    Agent("echo", echo, anonymous_listing=True, limits=limits).serve()
