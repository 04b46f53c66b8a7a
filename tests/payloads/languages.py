"""Generates and builds payload types in all three languages, and has each read some values."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from support import ROOT, run_cli
from support.rust import rustc

DRIVERS = Path(__file__).parent / "drivers"
FEATURES = ['--cfg=feature="client"', '--cfg=feature="server"']


def call(*command, cwd, stdin=None, env=None):
    result = subprocess.run(
        command, cwd=cwd, input=stdin, env=os.environ | (env or {}), capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr
    return result.stdout


def build_python(folder, types):
    modules = {module for module, _ in types}
    call("mypy", "--strict", *(f"--package={it}" for it in modules), cwd=folder)
    call("ruff", "check", f"--config={ROOT}/ruff.toml", "--ignore=E501", *modules, cwd=folder)
    return [sys.executable, shutil.copy(DRIVERS / "driver.py", folder)]


def build_typescript(folder, types):
    (folder / "node_modules").symlink_to(ROOT / "node_modules")
    call("tsc", cwd=folder)
    return ["node", shutil.copy(DRIVERS / "driver.mjs", folder)]


def build_rust(folder, types):
    library = folder / "libagents.rlib"
    rustc(
        folder / "src/lib.rs",
        "--crate-type=lib",
        "-Dwarnings",
        *FEATURES,
        "-o",
        library,
        crate_name="agents",
    )
    names = ", ".join(f"{module}::{name}" for module, name in types)
    (folder / "types.rs").write_text(f"types!({names});")
    source = Path(shutil.copy(DRIVERS / "driver.rs", folder))
    rustc(source, f"--extern=agents={library}", "-o", folder / "driver")
    return [folder / "driver"]


BUILDERS = {"python": build_python, "typescript": build_typescript, "rust": build_rust}


class Languages:
    """Takes the contracts, and the module and name of each type that values will be read as."""

    def __init__(self, folder, contracts, types):
        self.commands = {}
        for language, build in BUILDERS.items():
            out = folder / language
            result = run_cli("generate", *contracts, "--lang", language, "--out", out)
            assert result.returncode == 0, result.stderr
            self.commands[language] = (build(out, types), out)

    def folder(self, language):
        return self.commands[language][1]

    def __call__(self, cases, is_result=False):
        """For each module, type and value: each language's answer."""
        lines = "".join(
            json.dumps({"module": module, "type": name, "value": value, "isResult": is_result})
            + "\n"
            for module, name, value in cases
        )
        outputs = [call(*command, cwd=out, stdin=lines) for command, out in self.commands.values()]
        rows = zip(*(output.strip().split("\n") for output in outputs), strict=True)
        return [dict(zip(self.commands, map(json.loads, row), strict=True)) for row in rows]
