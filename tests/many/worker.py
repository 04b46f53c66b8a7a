"""An agent for orchestrators to call. It notes in `$NOTES` what it starts and what is canceled."""

import asyncio
import os

from a2a_bindings import (
    Admission,
    Agent,
    AgentCard,
    ApiKeyVerifier,
    Outcome,
    Part,
    Registration,
    default_card,
)

NAME = os.environ["NAME"]
SCRIPTS = ["work", "ask", "hold", "inspect", "reply", "decline", "crash"]


def note(line):
    with open(os.environ["NOTES"], "a") as notes:
        print(NAME, line, file=notes)


async def handle(message, context):
    note(f"started {message.text}")
    if context.task:
        await context.chunk(f"then {message.text}", name="story")
        return None
    match message.text.split()[0]:
        case "work":
            await context.progress("Halfway")
            await context.chunk("one ")
            await context.chunk("two")
            await context.attach(Part(data={"by": NAME}), name="credits")
            return Outcome.complete(message="All done")
        case "ask":
            await context.chunk("first ", name="story")
            return Outcome.ask("Which one?")
        case "hold":
            await context.chunk("begun")
            try:
                await asyncio.Event().wait()
            finally:
                note(f"canceled {message.text}")
        case "inspect":
            return Part(data={"headers": dict(context.call.headers), "message": message.to_wire()})
        case "reply":
            return Outcome.reply("No task needed")
        case "decline":
            return Outcome.reject("Not today")
        case _:
            raise RuntimeError("secret-detail")


async def admit(message, task, call):
    if "slowly" in message.text:
        note(f"admitting {message.text}")
        await asyncio.sleep(0.5)
    return Admission(handle)


async def on_cancel(task):
    note(f"canceled {task.history[0].text}")


card = default_card(NAME).to_wire()
card["skills"][0]["tags"] = SCRIPTS
card["capabilities"]["streaming"] = "NO_STREAMING" not in os.environ
verifiers = {}
if key := os.environ.get("KEY"):
    scheme = {"apiKeySecurityScheme": {"location": "header", "name": "X-API-Key"}}
    card |= {"securitySchemes": {"key": scheme}, "securityRequirements": [{"schemes": {"key": {}}}]}
    verifiers["key"] = ApiKeyVerifier.parse(f"orchestrator:{key}")
presence = None
if registry := os.environ.get("REGISTRY_URL"):
    presence = Registration(registry, ttl_seconds=1, credentials="key-a")
agent = Agent(AgentCard.model_validate(card), admit=admit, verifiers=verifiers, on_cancel=on_cancel)
agent.serve(presence=presence)
