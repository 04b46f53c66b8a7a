"""The `compat` and `signing` modules of each runtime, behind one face that speaks JSON."""

import copy
import json
import subprocess
from functools import partial
from pathlib import Path

import a2a_bindings as a2a
from a2a_bindings import compat
from a2a_bindings.protocol import OPERATIONS
from support import ROOT, rust_binary


class Refused(Exception):
    """The runtime raised one of its documented errors."""


class Python:
    """Calls the Python runtime in this process."""

    def __getattr__(self, name):
        return partial(self._ask, name)

    def close(self):
        pass

    def _ask(self, name, *arguments):
        untouched = copy.deepcopy(arguments)
        try:
            return json.loads(json.dumps(_answer(name, *arguments)))
        except (a2a.A2AError, ValueError) as error:
            raise Refused(str(error)) from error
        finally:
            assert arguments == untouched, "the input was changed"


def _answer(name, first, second=None, third=None):
    operations = {operation.name: operation for operation in OPERATIONS}
    match name:
        case "read_card":
            return compat.read_card(first).to_wire()
        case "publish_card":
            return compat.publish_card(a2a.AgentCard.model_validate(first))
        case "downgrade_request":
            return compat.downgrade_request(operations[first], second)
        case "downgrade_response":
            return compat.downgrade_response(operations[first], second)
        case "upgrade_request":
            operation, params = compat.upgrade_request(first, second)
            return operation.name, operation.request.model_validate(params).to_wire()
        case "upgrade_response":
            result = compat.upgrade_response(operations[first], second)
            return operations[first].response.model_validate(result).to_wire()
        case "sign_card":
            key = a2a.SigningKey.from_pem(second, third)
            return a2a.sign_card(a2a.AgentCard.model_validate(first), key).to_wire()
        case "verify_card":
            load = a2a.TrustStore.from_pem if isinstance(second, str) else a2a.TrustStore.from_jwks
            return a2a.verify_card(first, load(second)).to_wire()
    raise NotImplementedError(name)


class Driver:
    """Asks a program that reads one call a line and writes one outcome a line."""

    def __init__(self, *command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen(command, cwd=ROOT, encoding="utf-8", **pipes)

    def __getattr__(self, name):
        return partial(self._ask, name)

    def close(self):
        self._process.communicate(timeout=30)

    def _ask(self, name, *arguments):
        print(json.dumps([name, *arguments]), file=self._process.stdin, flush=True)
        outcome = json.loads(self._process.stdout.readline())
        if "error" in outcome:
            raise Refused(outcome["error"])
        return outcome["value"]


HERE = Path(__file__).parent
START = {
    "python": Python,
    "typescript": lambda: Driver("node", "--import", "tsx", HERE / "driver.ts"),
    "rust": lambda: Driver(rust_binary("compat-driver")),
    "official 0.3": lambda: Driver(ROOT / "tests/.venv-0.3/bin/python", HERE / "official_0_3.py"),
    "official JavaScript": lambda: Driver("node", HERE / "official_signing.mjs"),
}
