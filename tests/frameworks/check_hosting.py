"""Real frameworks' executors, on our engine."""

import subprocess
from pathlib import Path

import pytest

from a2a_bindings import Client, TaskState
from support import ROOT, Server

HERE = Path(__file__).parent


@pytest.fixture
def hosted(python_of, tmp_path):
    """Gives a framework's server, with the bindings installed beside its own packages."""

    def server(name, **env):
        python, bindings = python_of(name), f"{ROOT}/generated/python[server]"
        options = [
            "--python",
            python,
            "--target",
            tmp_path,
            "-c",
            HERE / f"environments/{name}.txt",
        ]
        subprocess.run(["uv", "pip", "install", "-q", *options, bindings], check=True)
        env |= {"PYTHONPATH": str(tmp_path), "OTEL_SDK_DISABLED": "true"}
        return Server([python, HERE / f"servers/hosted_{name}.py"], env, tmp_path)

    return server


async def converse(server):
    async with Client.connect(server.url) as client:
        first = await client.send("One")
        second = await client.send("Two", context_id=first.context_id)
    assert first.status.state is second.status.state is TaskState.COMPLETED
    return first.text, second.text


async def test_an_adk_agent_answers_and_keeps_its_session(hosted):
    with hosted("adk") as server:
        assert await converse(server) == ("One", "One / Two")


@pytest.mark.parametrize("stream", ["", "1"], ids=["whole", "streamed"])
async def test_a_microsoft_agent_answers(hosted, stream):
    with hosted("microsoft", STREAM=stream) as server:
        assert await converse(server) == ("You said: One", "You said: Two")
