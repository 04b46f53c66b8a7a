"""The official SDKs for A2A 0.3 as clients of each of our servers."""

import subprocess
from pathlib import Path

import pytest

from support import ROOT, scripted_agent

HERE = Path(__file__).parent
CLIENTS = {
    "python": [ROOT / "tests/.venv-0.3/bin/python", HERE / "official_client.py"],
    "javascript": ["node", HERE / "official_client.mjs"],
}


@pytest.fixture(scope="module")
def server(language):
    with scripted_agent(language, API_KEYS="ann:key-a") as agent:
        yield agent


@pytest.mark.parametrize("client", CLIENTS)
def test_every_method(server, client, webhook):
    command = [*CLIENTS[client], server.url, webhook.url]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stderr

    # A 0.3 receiver is sent the whole task.
    delivery = webhook.wait_for(lambda it: it.body["status"]["state"] == "completed")
    assert delivery.body["kind"] == "task"
    assert delivery.body["artifacts"][0]["parts"] == [{"kind": "text", "text": "answer"}]
    assert delivery.headers["X-A2A-Notification-Token"] == "token"
    assert delivery.headers["Content-Type"] == "application/json"
