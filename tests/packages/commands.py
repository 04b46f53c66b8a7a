"""Running a user's commands in a folder of their own."""

import os
import subprocess
import sys

from support import CLI


def shell(script, cwd, **env):
    """Runs a script that must succeed, and returns its output."""
    result = subprocess.run(
        ["bash", "-e", "-c", script],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in env.items()},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, f"{script}\n{result.stdout}{result.stderr}"
    return result.stdout


WITH_TOOLS = os.pathsep.join([str(CLI.parent), os.path.dirname(sys.executable), os.environ["PATH"]])
"""A `PATH` with the built command and the tests' Python."""
