"""The command-line page lists each command with the options that `--help` gives it."""

import re
import subprocess

from support import CLI, ROOT


def commands(*words):
    text = subprocess.check_output([CLI, *words, "-h"], text=True)
    below = re.findall(r"(?m)^  (?!help )([a-z]+) ", text.partition("Commands:")[2])
    if not below:
        yield " ".join(words), set(re.findall(r"(?m)^ +(--[a-z-]+)", text))
    for word in below:
        yield from commands(*words, word)


def test_the_page_agrees_with_the_command():
    listed = {}
    page = (ROOT / "docs" / "cli.md").read_text("utf-8")
    for name, usage, mark in re.findall(r"(?m)^\| `([a-z ]+) ([^`]*)`( †)?", page):
        options = re.findall(r"--[a-z-]+", usage) + (["--format"] if mark else [])
        listed.setdefault(name, set()).update(options)

    assert listed == dict(commands())
