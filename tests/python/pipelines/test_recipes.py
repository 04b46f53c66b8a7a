"""The manual's recipes build, and stop building when the contract renames a field.

A block whose info string has `recipe=NAME/PATH` is a file of that recipe. Nothing is installed:
each test links what the package manager would, from this checkout.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import CLI, ROOT, Server
from support.raw import RawClient, Refusal
from support.rust import generator_flags, rust_flags

BLOCK = re.compile(r"^```\w+ recipe=(\S+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILES = dict(file for page in ROOT.glob("docs/*.md") for file in BLOCK.findall(page.read_text()))
TOOLS = [CLI.parent, Path(sys.executable).parent, ROOT / "node_modules/.bin"]
PATH = os.pathsep.join([*map(str, TOOLS), os.environ["PATH"]])


class Project:
    def __init__(self, folder, *recipes):
        self.folder = folder
        self.env = os.environ | {"PATH": PATH}
        for name, text in FILES.items():
            recipe, _, path = name.partition("/")
            if recipe in recipes or not path:
                file = folder / (path or name)
                file.parent.mkdir(exist_ok=True)
                file.write_text(text)

    def run(self, *command, succeeds=True):
        result = subprocess.run(
            command, cwd=self.folder, env=self.env, capture_output=True, text=True
        )
        output = result.stdout + result.stderr
        assert (result.returncode == 0) == succeeds, output
        return output

    def rename_field(self):
        file = self.folder / "finance.a2a.yaml"
        file.write_text(file.read_text().replace("percent", "share"))


def test_npm(tmp_path):
    project = Project(tmp_path / "caller", "npm")
    project.run("a2a-codegen", "generate")
    (tmp_path / "node_modules").symlink_to(ROOT / "node_modules")
    (project.folder / "node_modules").mkdir()
    (project.folder / "node_modules/finance-a2a").symlink_to("../generated")

    project.run("npm", "run", "build")
    project.run("npm", "run", "check")

    project.rename_field()
    assert "out of date" in project.run("npm", "run", "check", succeeds=False)
    assert "'percent' does not exist" in project.run("npm", "run", "build", succeeds=False)


def test_python(tmp_path):
    project = Project(tmp_path, "python")
    project.run("a2a-codegen", "generate")
    project.env["MYPYPATH"] = "generated"
    mypy = ["mypy", "--strict", "main.py"]

    project.run(*mypy)
    project.run("pytest", "test_generated.py")

    project.rename_field()
    assert "out of date" in project.run("pytest", "test_generated.py", succeeds=False)
    project.run("a2a-codegen", "generate")
    assert 'has no attribute "percent"' in project.run(*mypy, succeeds=False)


RUSTC = ["rustc", "--edition=2024", "--deny=warnings"]


def test_build_script(tmp_path):
    project = Project(tmp_path, "rust")
    project.env["OUT_DIR"] = str(tmp_path / "out")
    caller = [*RUSTC, "--crate-type=lib", "--emit=metadata", "src/lib.rs", *rust_flags()]

    project.run(*RUSTC, "build.rs", *generator_flags())
    assert project.run("./build") == "cargo::rerun-if-changed=finance.a2a.yaml\n"
    project.run(*caller)

    project.rename_field()
    project.run("./build")
    assert "no field `percent`" in project.run(*caller, succeeds=False)


def test_an_agent_from_rusts_own_types(tmp_path):
    project = Project(tmp_path, "rust-types")
    project.env["OUT_DIR"] = str(tmp_path / "out")
    schemars = [it for it in generator_flags() if it.startswith(("-Ldep", "--extern=schemars"))]
    project.run(*RUSTC, "build.rs", *generator_flags())
    project.run("./build")
    project.run(*RUSTC, "src/main.rs", *rust_flags(), *schemars)

    with Server([tmp_path / "main"], {}, tmp_path) as server:

        def create(**ticket):
            return RawClient(server.url).send(json.dumps({"skill": "create", "input": ticket}))

        assert create(title="Down", host="[::1]:80")["artifacts"][0]["parts"][0]["data"] == {
            "number": 1
        }
        with pytest.raises(Refusal, match="/title"):
            create(title="")
        # The schema takes any string here. Only the author's `Deserialize` refuses this one.
        with pytest.raises(Refusal, match="/host: invalid socket address"):
            create(title="Down", host="nowhere")
    project.run("a2a-codegen", "lint", "desk.a2a.json")
