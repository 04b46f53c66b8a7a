"""The official Rust SDK as a client of each of our servers. `tests/run grpc` builds and runs it."""

import subprocess

import pytest

from support import scripted_agent
from support.paths import BINARIES
from support.raw import BINDINGS


@pytest.mark.parametrize("binding", [*BINDINGS, "GRPC"])
def test_every_operation(language, binding, webhook):
    with scripted_agent(language, API_KEYS="ann:key-a", GRPC_PORT=0) as server:
        command = [BINARIES / "official-sdk", "client", server.url, binding, webhook.url]
        result = subprocess.run(command, capture_output=True, text=True, timeout=60)

    assert result.returncode == 0, result.stderr
