"""Follows `docs/tutorial.md`: its own files, commands and expected output.

Only its two ports are changed, and what the checkout has compiled or installed is used again.
"""

import os
import re
import signal
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress

import pytest

from many.builds import LIGHT_INSTALL, share_what_is_compiled
from scaffolds.projects import ENV, Project
from support import ROOT, free_port, wait_until

FENCE = re.compile(r"^```\w+ (\w+)=?(\S*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


class Terminal:
    """A shell that runs a script, with all that it has printed."""

    def __init__(self, process, log):
        self.process = process
        self._log = log

    @property
    def printed(self):
        return os.pread(self._log.fileno(), 1 << 20, 0).decode()

    def wait_for(self, pattern):
        def is_printed():
            has_ended = self.process.poll() is not None
            found = re.search(pattern, self.printed)
            assert found or not has_ended, self.printed
            return found

        wait_until(is_printed, timeout=600)

    def type(self, line):
        self.process.stdin.write(f"{line}\n")
        self.process.stdin.close()

    def finish(self):
        self.process.wait(timeout=60)
        return self.printed

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@contextmanager
def terminal(script, folder, **env):
    with (
        tempfile.TemporaryFile("a+b") as log,
        subprocess.Popen(
            ["sh", "-ec", script],
            cwd=folder,
            env=os.environ | ENV | env,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            text=True,
            start_new_session=True,
        ) as process,
    ):
        shell = Terminal(process, log)
        try:
            yield shell
        finally:
            shell.kill()


class Tutorial:
    def __init__(self, folder, stack):
        ports = {"8100": free_port(), "8200": free_port()}
        page = (ROOT / "docs/tutorial.md").read_text()
        self._blocks = FENCE.findall(re.sub("8[12]00", lambda it: str(ports[it[0]]), page))
        self._folder = folder
        self._stack = stack
        self.servers = {}

    def block(self, kind, name=""):
        [code] = [code for *label, code in self._blocks if label == [kind, name]]
        return code

    def follow(self):
        for kind, name, code in self._blocks:
            if kind == "save":
                (self._folder / name).write_text(code)
            elif kind == "step":
                Project(self._folder, None).sh(code, **LIGHT_INSTALL)
            elif kind == "server":
                share_what_is_compiled(self._folder / name)
                self.start(name)

    def start(self, name, **env):
        self.servers[name] = self._open(self.block("server", name), **env)
        self.servers[name].wait_for("listening on" if name == "registry" else "(?i)registered as")

    def ask(self):
        user = self._open(self.block("ask"))
        user.wait_for("Which currency")
        return user

    def _open(self, script, **env):
        return self._stack.enter_context(terminal(script, self._folder, **env))


# It builds five projects, and Cargo may be busy with those of other tests.
@pytest.mark.timeout(900)
def test_the_tutorial_works_as_written_also_when_agents_die(tmp_path):
    with ExitStack() as stack:
        tutorial = Tutorial(tmp_path, stack)
        tutorial.follow()
        (user := tutorial.ask()).type("EUR")
        assert user.finish() == tutorial.block("output")

        # The writer dies in the middle of a report.
        tutorial.servers["writer"].kill()
        tutorial.start("writer", PAUSE_MS="60000")
        (user := tutorial.ask()).type("EUR")
        user.wait_for("Report on Acme")
        tutorial.servers["writer"].kill()
        assert user.finish() == tutorial.block("killed")

        # A new writer takes over, and the desk dies while its question is open.
        tutorial.start("writer")
        user = tutorial.ask()
        tutorial.servers["desk"].kill()
        tutorial.start("desk")
        user.type("EUR")
        assert user.finish() == tutorial.block("output")

        # The finance agent dies while its question is open.
        user = tutorial.ask()
        tutorial.servers["finance"].kill()
        user.type("EUR")
        assert "No report: " in user.finish()
