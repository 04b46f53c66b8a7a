"""The examples in the README and the manual work as written.

A fenced block whose info string has `file=NAME` is saved under that name, in one folder per page.
Blocks that also have `run` are run in the page's order, and those with `serve` must come up and
serve a card. Then every program is type-checked or compiled, and every contract linted.
"""

import json
import os
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import CLI, GENERATED, ROOT, Server
from support.raw import http
from support.rust import rustc

PAGES = [*ROOT.glob("README.md"), *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^( *)(`{3,})(.*)\n((?:.*\n)*?)\1\2$", re.MULTILINE)
TOOLS = [CLI.parent, Path(sys.executable).parent, ROOT / "node_modules/.bin"]
ENV = {"PATH": os.pathsep.join([*map(str, TOOLS), os.environ["PATH"]])}


@dataclass
class Example:
    name: str
    flags: list
    code: str


def examples(page):
    return [
        Example(name[1], info.split(), textwrap.dedent(code))
        for _, _, info, code in FENCE.findall(page.read_text())
        if (name := re.search(r"\bfile=(\S+)", info))
    ]


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, env=os.environ | ENV, capture_output=True, text=True)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"


def command_for(path):
    if path.suffix == ".rs":
        rustc(path, "-o", path.with_suffix(""))
        return [path.with_suffix("")]
    runners = {".py": [sys.executable], ".ts": ["node", "--import=tsx"], ".sh": ["bash", "-e"]}
    return [*runners[path.suffix], path]


def check(paths, folder):
    def ending(*suffixes):
        return [path for path in paths if path.name.endswith(suffixes)]

    if python := ending(".py"):
        run("mypy", "--strict", *python, cwd=folder)
    if typescript := ending(".ts"):
        config = {
            "extends": str(GENERATED / "typescript/tsconfig.json"),
            "compilerOptions": {"rootDir": ".", "noEmit": True, "declaration": False},
            "include": list(map(str, typescript)),
        }
        (folder / "tsconfig.check.json").write_text(json.dumps(config))
        run("tsc", "--project", "tsconfig.check.json", cwd=folder)
    for path in ending(".rs"):
        if not path.with_suffix("").is_file():  # Otherwise it has been built and run.
            rustc(path, "--emit=metadata")
    for path in ending(".a2a.yaml", ".a2a.json"):
        run(CLI, "lint", path, cwd=folder)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.stem)
def test_examples(page, tmp_path):
    folder = tmp_path / page.stem
    folder.mkdir()
    (tmp_path / "node_modules").symlink_to(ROOT / "node_modules")
    (tmp_path / "package.json").write_text('{"type": "module"}')

    for example in examples(page):
        path = folder / example.name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(example.code)
        if "run" in example.flags:
            run(*command_for(path), cwd=folder)
        if "serve" in example.flags:
            with Server(command_for(path), ENV, cwd=folder) as server:
                assert http.get(f"{server.url}/.well-known/agent-card.json").json()["name"]

    check([folder / example.name for example in examples(page)], folder)


def links(page):
    """The file and the anchor of each link within the checkout."""
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)", FENCE.sub("", page.read_text()))
    return [((page.parent / (name or page.name)).resolve(), anchor) for name, anchor in targets]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", page.read_text()))
    return [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_links_within_the_checkout_lead_somewhere(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file), file


def test_the_first_page_leads_to_every_other():
    first = ROOT / "docs/README.md"

    assert set(first.parent.glob("*.md")) - {file for file, _ in links(first)} == {first}
