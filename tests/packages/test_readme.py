"""The README's example works from installed packages, away from the checkout."""

import re
import sys

from packages.commands import WITH_TOOLS, shell
from support import GENERATED, ROOT, Server

BLOCK = re.compile(r"^```\w+ title=(\S+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
TOOLS = ROOT / "node_modules/.bin"


def test_a_typescript_caller_reaches_a_python_agent(tmp_path):
    agent = Server([sys.executable, "agent.py"], {"PYTHONPATH": "site"}, cwd=tmp_path)
    for name, code in BLOCK.findall((ROOT / "README.md").read_text()):
        (tmp_path / name).write_text(code.replace("localhost:8000", f"localhost:{agent.port}"))
    shell(
        f"""
        {sys.executable} -m pip install --quiet --no-deps --target site {GENERATED}/python
        PYTHONPATH=site mypy --strict agent.py
        """,
        tmp_path,
        PATH=WITH_TOOLS,
    )

    with agent:
        assert shell(". client.sh", tmp_path, PATH=WITH_TOOLS).startswith("40\n")
        shell(f"{TOOLS}/tsc --strict --noEmit --module nodenext --skipLibCheck call.mts", tmp_path)
        assert shell(f"{TOOLS}/tsx call.mts", tmp_path) == "40\n"
