"""`dev` runs each language's new project, installed as its README says: `tests/run dev`."""

import time

import httpx
import pytest

from scaffolds.projects import new
from support import free_port, wait_until
from tools.commands import call

pytestmark = pytest.mark.timeout(3600)

HANDLERS = {
    "python": "agent/handlers.py",
    "typescript": "src/handlers.ts",
    "rust": "src/handlers.rs",
}
RESTART_SECONDS = 300


def test_dev_follows_the_code_and_the_contract(language, tmp_path):
    project, port = new(tmp_path / "greeter", language), free_port()
    project.install()
    handlers, contract = project.folder / HANDLERS[language], project.folder / "agent.a2a.yaml"
    code = handlers.read_text()

    def state_once(is_wanted):
        def state():
            return httpx.post(f"http://127.0.0.1:{port}/_ui/state", json={}).json()

        wait_until(lambda: is_wanted(state()), timeout=RESTART_SECONDS)
        return state()

    with project.serving(f"exec a2a-codegen dev --port {port}") as dev:

        def says(text, *arguments):
            def answer():
                time.sleep(0.5)
                done = call(dev.url, *arguments)
                return done.stdout + done.stderr

            wait_until(lambda: text in answer(), timeout=RESTART_SECONDS)

        try:
            says("Hello, Ada!", "greet", "names=Ada", "language=en")

            handlers.write_text(code + "\n}\n")
            stopped = state_once(lambda it: it["status"] == "stopped")
            assert handlers.name in stopped["problem"]["text"]

            handlers.write_text(code.replace("Hello", "Welcome"))
            says("Welcome, Ada!", "greet", "names=Ada", "language=en")

            contract.write_text(contract.read_text().replace("version: 0.1.0", "version: 0.2.0"))
            says(" 0.2.0\n")
            assert state_once(lambda it: it["status"] == "ready")["problem"] is None
        finally:
            dev.terminate()
            assert dev.wait() == 0, dev.log
    assert call(dev.url, "--text", "gone").returncode == 4
