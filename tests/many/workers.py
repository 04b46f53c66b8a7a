"""Starts the agent in `worker.py`, and reads its notes."""

import sys
from pathlib import Path

from support import Server


class Workers:
    def __init__(self, folder):
        self._notes = folder / "notes"
        self._notes.touch()

    def server(self, name, **env):
        command = [sys.executable, Path(__file__).with_name("worker.py")]
        return Server(command, {"NAME": name, "NOTES": self._notes, **env})

    def notes(self, text):
        """What was done with the message that has this text."""
        lines = self._notes.read_text().splitlines()
        return [line.removesuffix(f" {text}") for line in lines if line.endswith(f" {text}")]
