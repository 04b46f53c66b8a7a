"""The official JavaScript SDK as a client of each of our servers, on all three bindings."""

import subprocess
from pathlib import Path

from support import scripted_agent
from support.raw import BINDINGS

SCRIPT = Path(__file__).with_name("official_client.mjs")


def test_every_operation(language, webhook, subtests):
    with scripted_agent(language, API_KEYS="ann:key-a", GRPC_PORT=0) as server:
        for binding in (*BINDINGS, "GRPC"):
            with subtests.test(binding):
                command = ["node", SCRIPT, server.url, binding, webhook.url]
                result = subprocess.run(command, capture_output=True, text=True, timeout=60)
                assert result.returncode == 0, result.stderr
