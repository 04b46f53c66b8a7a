"""`mcp`, as the official MCP clients and an agent framework use it."""

import asyncio
import json
import os
import re
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import httpx
import pytest
from jsonschema import Draft202012Validator as Validator
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

from support import CLI, ROOT, Server, scripted_agent, wait_until
from tools.commands import KEY, TICKET, call

CLIENTS = Path(__file__).parent / "mcp_clients"
OFFICIAL = {
    "python-2": ([sys.executable, CLIENTS / "python_2.py"], "2026-07-28"),
    "python-1": ([ROOT / "tests/.venv-0.3/bin/python", CLIENTS / "python_1.py"], "2025-11-25"),
    "typescript-2": (["node", CLIENTS / "typescript_2.mjs"], "2026-07-28"),
    "typescript-1": (["node", CLIENTS / "typescript_1.mjs"], "2025-11-25"),
}


@pytest.fixture(scope="module")
def over_http(desk):
    with Server([CLI, "mcp", desk, "--http"], KEY) as server:
        yield f"{server.url}/mcp"


@asynccontextmanager
async def connect(*arguments, env=KEY, **options):
    server = StdioServerParameters(command=str(CLI), args=["mcp", *arguments], env=env)
    async with Client(server, **options) as client:
        yield client


def continuation(result):
    """The arguments with which a result says to go on."""
    assert result.is_error
    return json.loads(re.search(r"Call continue_task with (\{.*?\})", result.content[0].text)[1])


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("client", OFFICIAL)
def test_an_official_client_calls_a_skill_and_answers_its_question(
    client, transport, desk, over_http
):
    command, revision = OFFICIAL[client]
    target = [over_http] if transport == "http" else [CLI, "mcp", desk]

    output = subprocess.check_output(
        [*command, json.dumps(TICKET), *target], env=os.environ | KEY, timeout=120
    )

    seen = json.loads(output)
    assert seen["revision"] == revision
    assert seen["form"]["properties"]["answer"]["enum"] == ["low", "normal", "high"]
    assert seen["structured"].items() >= (TICKET | {"priority": "high"}).items()
    assert json.loads(seen["text"]) == seen["structured"]
    assert "Routed to the billing team." in seen["progress"]


async def test_a_pydantic_ai_agent_uses_the_tools(over_http):
    from pydantic_ai import Agent
    from pydantic_ai.mcp import MCPToolset
    from pydantic_ai.models.test import TestModel

    model = TestModel(call_tools=["status", "purge", "advise"])
    async with Agent(model, toolsets=[MCPToolset(over_http)]) as agent:
        used = json.loads((await agent.run("Use the tools.")).output)

    assert "open" in str(used["status"])
    assert re.search(r"\d", str(used["purge"]))
    assert "This is a mock." in str(used["advise"])


async def test_each_skill_is_a_tool_with_its_real_schemas(desk):
    async with connect(desk) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        wrapped = await client.call_tool("status", {"input": "T-0002"})
        misfit = await client.call_tool("open", {"subject": "ab"})

    assert " ".join(tools) == "open status schedule scan purge advise continue_task"
    assert tools["open"].input_schema["properties"]["subject"]["minLength"] == 3
    assert tools["open"].output_schema["required"] == ["id", "priority", "subject"]
    assert tools["status"].input_schema["properties"]["input"]["type"] == "string"
    assert tools["advise"].input_schema["required"] == ["text"]
    assert wrapped.structured_content == {"result": "closed"}
    assert misfit.is_error
    assert "/customer: is required" in misfit.content[0].text


async def test_required_metadata_comes_from_the_user_or_else_from_the_model(desk):
    arguments = {"input": "x", "metadata": {"priority": "low"}}
    async with connect(desk) as bare, connect(desk, "--metadata", '{"priority": "low"}') as given:
        wider, plain = [(await it.list_tools()).tools[3].input_schema for it in (bare, given)]
        refused = await bare.call_tool("scan", {"input": "x"})
        results = [
            await bare.call_tool("scan", arguments),
            await given.call_tool("scan", {"input": "x"}),
        ]

    assert (wider["required"], plain["required"]) == (["input", "metadata"], ["input"])
    assert Validator(wider).is_valid(arguments)
    assert not Validator(wider).is_valid(arguments | {"metadata": {"priority": "huge"}})
    assert "/priority: is required" in refused.content[0].text
    for result in results:
        assert result.structured_content == {"result": "Filed."}
        assert result.content[1].resource.mime_type == "application/pdf"


async def test_a_client_with_no_forms_is_told_how_to_answer(desk):
    async with connect(desk) as client:
        asked = await client.call_tool("open", TICKET)
        wrong = await client.call_tool("continue_task", continuation(asked) | {"answer": "huge"})
        done = await client.call_tool("continue_task", continuation(wrong) | {"answer": "low"})

    assert '"enum":["low","normal","high"]' in asked.content[0].text
    assert "does not fit" in wrong.content[0].text
    assert done.structured_content["priority"] == "low"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_question_that_no_form_can_hold_goes_to_the_model(desk, mode):
    slot = {"day": "2027-03-01", "hours": 2}

    async def fill(context, form):
        assert list(form.requested_schema["properties"]) == list(slot)
        return ElicitResult(action="accept", content=slot)

    async with connect(desk, elicitation_callback=fill, mode=mode) as client:
        crew = await client.call_tool("schedule", {})
        # The questions come in the order of their names.
        done = await client.call_tool("continue_task", continuation(crew) | {"answer": "[{}]"})

    assert done.structured_content == {"slot": slot, "crew": [{}]}


async def test_a_declined_form_leaves_the_task_waiting(desk):
    async def decline(context, form):
        return ElicitResult(action="decline")

    async with connect(desk, elicitation_callback=decline) as client:
        declined = await client.call_tool("open", TICKET)

    assert call(desk, "--task", continuation(declined)["taskId"]).returncode == 3


async def test_a_stock_agents_skill_takes_text(scripted):
    async def answer(context, form):
        return ElicitResult(action="accept", content={"answer": "blue"})

    async with connect(scripted, elicitation_callback=answer) as client:
        name = (await client.list_tools()).tools[0].name
        answered = await client.call_tool(name, {"text": "ask"})
        failed = await client.call_tool(name, {"text": "fail"})
        placed = await client.call_tool(name, {"text": "whoami", "contextId": "talk"})

    assert answered.content[0].text == "blue"
    assert failed.is_error
    assert placed.content[-1].text == "contextId: talk"


async def test_a_long_task_is_rejoined_or_canceled(scripted):
    async with connect(scripted, "--wait", "0") as hasty, connect(scripted) as patient:
        name = (await hasty.list_tools()).tools[0].name
        short = continuation(await hasty.call_tool(name, {"text": "chunks 3 300"}))
        endless = continuation(await hasty.call_tool(name, {"text": "sleep 600000"}))

        assert (await patient.call_tool("continue_task", short)).content[0].text == "0 1 2 "
        await patient.call_tool("continue_task", endless | {"cancel": True})

    assert "was canceled" in call(scripted, "--task", endless["taskId"]).stderr


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_canceling_a_call_cancels_its_task(scripted, mode):
    started = asyncio.Event()

    async def progress(*_):
        started.set()

    def state():
        listed = httpx.get(f"{scripted}/tasks?contextId={mode}", headers={"A2A-Version": "1.0"})
        return listed.json()["tasks"][0]["status"]["state"]

    async with connect(scripted, mode=mode) as client:
        name = (await client.list_tools()).tools[0].name
        arguments = {"text": "chunks 6000 100", "contextId": mode}
        calling = asyncio.create_task(client.call_tool(name, arguments, progress_callback=progress))
        await started.wait()
        calling.cancel()
        await asyncio.to_thread(wait_until, lambda: state() == "TASK_STATE_CANCELED")


async def test_each_of_several_agents_gets_only_its_own_credential(desk):
    with scripted_agent("rust", API_KEYS="ann:key-a", AGENT_NAME="other") as other:
        env = {"A2A_CREDENTIAL": "key-a", "A2A_2_CREDENTIAL": "key-a"}
        async with connect(desk, other.url, env=env) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            refused = await client.call_tool("help_desk_status", {"input": "x"})
            known = await client.call_tool(names[-2], {"text": "whoami"})

    assert names[-2].startswith("other_")
    assert refused.is_error
    assert "ann" in known.content[0].text


@pytest.mark.parametrize("headers", [{"Origin": "http://localhost:1"}, {"Host": "page.example"}])
def test_no_web_page_may_drive_it(over_http, headers):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}

    assert httpx.post(over_http, json=request, headers=headers).status_code == 403
