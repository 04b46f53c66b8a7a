"""Follows the manual's first page in each language. Only its port is changed."""

import json
import re

import pytest

from many.builds import LIGHT_INSTALL, share_what_is_compiled
from scaffolds.projects import Project
from support import ROOT

PAGE = (ROOT / "docs/README.md").read_text()
BLOCKS = dict(re.findall(r"(?ms)^```\w+ (\w+=\S+)\n(.*?)^```$", PAGE))
HANDLERS = {
    "python": "agent/handlers.py",
    "typescript": "src/handlers.ts",
    "rust": "src/handlers.rs",
}
UNWRITTEN_METHOD = re.compile(r"(?ms)^ +async [a-z ]*profit\(.*?not implemented.*?\n( +},?\n)?")


@pytest.mark.timeout(900)
def test_the_first_agent_answers(language, tmp_path):
    (tmp_path / "finance.a2a.yaml").write_text(BLOCKS["save=finance.a2a.yaml"])
    Project(tmp_path, language).sh(BLOCKS[f"new={language}"], **LIGHT_INSTALL)
    project, name = Project(tmp_path / "finance", language), HANDLERS[language]
    share_what_is_compiled(project.folder)
    handlers = project.folder / name
    handlers.write_text(UNWRITTEN_METHOD.sub(BLOCKS[f"method={name}"], handlers.read_text()))

    with project.serving(f"exec {BLOCKS['start=dev'].strip()} --no-open") as server:
        call = BLOCKS["call=profit"].replace("http://127.0.0.1:8000", server.url)
        printed = project.sh(call, no_proxy="*")
        # The agent is in a process group of its own, which only `dev` can end.
        server.terminate()
        server.wait()

    assert json.loads(printed) == json.loads(re.search("It prints `(.*?)`", PAGE)[1])
