"""Programs that listen on a loopback port for the length of a test."""

import os
import signal
import socket
import subprocess
import tempfile
import time

from .paths import ROOT

HOST = "127.0.0.1"


def free_port():
    """A port that the OS has found free, and will not hand to anyone else for a while."""
    with socket.create_server((HOST, 0)) as listener:
        address = listener.getsockname()
        # Closing our end first leaves the port in TIME_WAIT, where only a bind by number gets it.
        with socket.create_connection(address):
            listener.accept()[0].close()
        return address[1]


def wait_until(condition, timeout=60):
    """Polls `condition` and returns its first true result. The timeout only catches hangs."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {timeout} s")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return result


class Server:
    """A program that serves on `$HOST:$PORT`. As a context manager it is started, then killed.

    It keeps its port and its log when it is started again.
    """

    def __init__(self, command, env=None, cwd=ROOT, port=None):
        self.port = port or free_port()
        self.url = f"http://{HOST}:{self.port}"
        self.command = command
        self.cwd = cwd
        self.env = {"HOST": HOST, "PORT": self.port, **(env or {})}
        self.process = None
        self._log = bytearray()
        self._output = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    @property
    def log(self):
        """Everything the program has written to stdout and stderr."""
        return (self._log + self._current_output()).decode(errors="replace")

    def launch(self):
        """Starts the program without waiting for it, so that several can start at once."""
        self._output = tempfile.TemporaryFile("a+b")  # noqa: SIM115 (`kill` closes it)
        self.process = subprocess.Popen(
            self.command,
            cwd=self.cwd,
            env=os.environ | {name: str(value) for name, value in self.env.items()},
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=subprocess.STDOUT,
        )
        return self

    def start(self):
        """Starts the program unless it is launched already, and waits until it listens."""
        if self._output is None:
            self.launch()
        try:
            wait_until(self._is_listening)
        except BaseException:
            self.kill()
            raise
        return self

    def terminate(self):
        """Sends SIGTERM and returns at once."""
        self.process.send_signal(signal.SIGTERM)

    def wait(self):
        """Waits for the program to end and returns its exit status."""
        status = self.process.wait(timeout=60)
        if self._output is not None:
            self._log += self._current_output()
            self._output.close()
            self._output = None
        return status

    def kill(self):
        """Ends the program as `kill -9` does."""
        if self.process is not None:
            self.process.kill()
            self.wait()

    def _current_output(self):
        if self._output is None:
            return b""
        descriptor = self._output.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0)

    def _is_listening(self):
        if (status := self.process.poll()) is not None:
            raise RuntimeError(f"{self.command} exited with status {status}:\n{self.log}")
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0
