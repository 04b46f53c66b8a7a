"""Where the checkout keeps its sources and what `tests/run build` makes of them."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GENERATED = ROOT / "generated"
BINARIES = ROOT / "target" / "debug"
CLI = BINARIES / "a2a-codegen"


def rust_binary(name):
    """The path of a built program. Tests never build, so that parallel ones do not queue."""
    path = BINARIES / name
    if not path.exists():
        raise FileNotFoundError(f"{path} is not built; run `tests/run build`")
    return path


def run_cli(*arguments, cwd=ROOT, stdin=None):
    """Runs `a2a-codegen` and returns the finished process, whatever its exit status."""
    command = [rust_binary(CLI.name), *arguments]
    return subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, text=True, timeout=60)
