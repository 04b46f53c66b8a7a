"""The README's example works from installed packages, away from the checkout."""

import re
import sys

from packages.commands import WITH_TOOLS, shell
from support import ROOT, Server

BLOCK = re.compile(r"^```\w+ title=(\S+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
TOOLS = ROOT / "node_modules/.bin"


def test_a_typescript_caller_reaches_a_python_agent(tmp_path):
    for name, code in BLOCK.findall((ROOT / "README.md").read_text()):
        (tmp_path / name).write_text(code)
    (tmp_path / "package.json").write_text('{"type": "module", "workspaces": ["typescript"]}')
    shell(
        f"""
        . generate.sh
        {sys.executable} -m pip install --quiet --no-deps --target site ./python
        npm install --no-audit --no-fund
        PYTHONPATH=site mypy --strict --cache-dir={ROOT}/.mypy_cache/readme agent.py
        npx tsc --strict --noEmit --module nodenext --types node --skipLibCheck call.ts
        """,
        tmp_path,
        PATH=WITH_TOOLS,
    )

    with Server([sys.executable, "agent.py"], {"PYTHONPATH": "site"}, cwd=tmp_path) as agent:
        assert shell(f"{TOOLS}/tsx call.ts", tmp_path, AGENT_URL=agent.url) == "40\n"
