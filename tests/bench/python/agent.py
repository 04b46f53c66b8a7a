"""Our echo agent. With the argument `typed`, it serves the contract's skill."""

import logging
import sys

from echo import EchoAgent, EchoHandlers
from tokens import tokens

from a2a_bindings import Agent, Outcome


async def echo(message, context):
    match (message.parts[0].text or "")[:40].split():
        case "chunks", count:
            for index in range(int(count)):
                await context.chunk(f"{index} ")
        case "whole", count:
            return [f"{index} " for index in range(int(count))]
        case "progress", count:
            for index in range(int(count)):
                await context.progress(f"Step {index}")
            return message.parts
        case "tokens", count, start:
            async for token in tokens(int(count), int(start)):
                await context.chunk(token)
        case ["ask"]:
            return Outcome.ask("Which?")
        case _:
            return message.parts
    return None


class Orders(EchoHandlers):
    async def order(self, request, context):
        return request


# Neither side logs a line for each call.
logging.getLogger("a2a_bindings").setLevel(logging.WARNING)
if sys.argv[1] == "typed":
    EchoAgent(Orders()).serve()
else:
    Agent("echo", echo, anonymous_listing=True).serve()
