"""The scripted agent, on each of our runtimes and on the official SDKs."""

import json
import sys
from pathlib import Path

from .paths import BINARIES, ROOT
from .process import HOST, Server
from .raw import OVER_GRPC

LANGUAGES = ("python", "typescript", "rust")

_OFFICIAL = Path(__file__).parent / "official"
_OFFICIAL_COMMANDS = {
    "1.0": [sys.executable, _OFFICIAL / "agent_1_0.py"],
    "0.3": [ROOT / "tests/.venv-0.3/bin/python", _OFFICIAL / "agent_0_3.py"],
    # These two speak 1.0, over gRPC alone. `tests/run grpc` builds the second.
    "javascript": ["node", _OFFICIAL / "agent.mjs"],
    "rust": [BINARIES / "official-sdk", "agent"],
}


def scripted_agent(language, *, limits=None, **env):
    """Our scripted agent, not yet started. `docs/testing.md` lists its scripts and settings."""
    defaults = {
        "DATABASE_URL": "memory:",
        "WEBHOOK_ALLOW": HOST,
        "GRPC_PORT": 0 if OVER_GRPC else "",
        "LIMITS": json.dumps(limits or {}),
    }
    return Server([ROOT / "tests/agents/serve", language, "--no-build"], defaults | env)


def official_agent(sdk="1.0", **env):
    """The scripted agent on an official SDK, not yet started. A protocol version means Python's."""
    return Server(_OFFICIAL_COMMANDS[sdk], env)
