"""Compiles single Rust programs against the libraries that the Rust tests are built from."""

import json
import re
import subprocess
import tomllib
from functools import cache

from .paths import BINARIES, ROOT

# The targets that `tests/run build` has built, so this only lists them.
BUILD = ["cargo", "build", "--workspace", "--lib", "--bins", "--tests", "--message-format=json"]


def direct_dependencies():
    """`name@version` of our own crates' dependencies that are locked in several versions."""
    locked = tomllib.loads((ROOT / "tests/Cargo.lock").read_text())["package"]
    ours = [package for package in locked if "source" not in package]
    return {name.replace(" ", "@") for it in ours for name in it.get("dependencies", [])}


@cache
def rust_flags():
    """What `rustc` needs to find every crate of the `tests/` workspace."""
    report = subprocess.check_output([*BUILD, "--manifest-path=tests/Cargo.toml"], cwd=ROOT)
    flags, libraries = [f"-Ldependency={BINARIES / 'deps'}"], {}
    direct = direct_dependencies()
    for line in map(json.loads, report.splitlines()):
        flags += [f"-L{path}" for path in line.get("linked_paths", [])]
        for path in line.get("filenames", []):
            name, package = line["target"]["name"], line["package_id"].rpartition("#")[2]
            if path.endswith(".rlib") and (name not in libraries or package in direct):
                libraries[name] = path
    return flags + [f"--extern={name}={path}" for name, path in libraries.items()]


@cache
def generator_flags():
    """What `rustc` needs to find the generator and the schemars and serde that it uses."""
    flags, externs = [f"-Ldependency={BINARIES / 'deps'}"], {}
    for line in map(json.loads, subprocess.check_output(BUILD, cwd=ROOT).splitlines()):
        flags += [f"-L{path}" for path in line.get("linked_paths", [])]
        # Build scripts have a serde of their own, which cannot derive.
        names = "a2a-codegen|schemars" + ("|serde" if "derive" in line.get("features", []) else "")
        if re.search(rf"#({names})@1\.", line.get("package_id", "")):
            libraries = [path for path in line.get("filenames", []) if path.endswith(".rlib")]
            externs.update((line["target"]["name"], path) for path in libraries)
    return flags + [f"--extern={name}={path}" for name, path in externs.items()]


def rustc(path, *options, crate_name="example", check=True, without=None):
    """Runs `rustc` in the file's folder and returns the finished process.

    It cannot name the crates whose names start with `without`.
    """
    command = [
        "rustc",
        "--edition=2024",
        f"--crate-name={crate_name}",
        *(flag for flag in rust_flags() if not flag.startswith(f"--extern={without}")),
        *options,
        path,
    ]
    result = subprocess.run(command, cwd=path.parent, capture_output=True, text=True)
    assert not check or result.returncode == 0, result.stderr
    return result
