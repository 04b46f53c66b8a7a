"""The time that the CLI takes, from start to exit."""

import resource
import shutil
import subprocess
import time

from support import GENERATED

from . import inputs
from .programs import BUILD, HERE, RELEASE, in_turns
from .report import Row

CLI, PEER = RELEASE / "a2a-codegen", HERE / ".venv" / "bin" / "datamodel-codegen"
FOLDER = BUILD / "cli"
TARGETS = ("json-schema", "rust", "typescript", "python")


def measure(options):
    def seconds(*runs):
        """Each run is a command and its sources."""
        return in_turns(lambda run: _time(*run, options), runs, rounds=5)

    schema = GENERATED / "json-schema" / "a2a.schema.json"
    flags = ["--input-file-type=jsonschema", "--output-model-type=pydantic_v2.BaseModel"]
    # It runs formatters by default; its built-in one is the fastest.
    flags += ["--formatters=builtin", "--output=models.py", f"--input={schema}"]
    ours, theirs = seconds(([CLI, "generate"], []), ([PEER, *flags], []))
    yield Row("generate, all targets", "s", ours, "datamodel-code-generator", theirs, 10)

    small, large = (inputs.save(f"skills-{count}", _contract(count)) for count in (100, 1000))
    for name, arguments, target in [
        ("generate", lambda _: ["generate"], 1 / 1.25),
        ("lint", lambda path: ["lint", path], None),
        ("breaking", lambda path: ["breaking", path, "--against", path], None),
    ]:
        few, many = seconds(*(([CLI, *arguments(path)], [path]) for path in (small, large)))
        yield Row(f"{name}, 1,000 skills", "s", many, "10 times ours for 100", 10 * few, target)


def _time(command, sources, options):
    """Each run starts in a folder that holds only the configuration, so it writes every file."""
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    targets = "".join(f'[[target]]\nlang = "{name}"\nout = "{name}"\n' for name in TARGETS)
    (FOLDER / "a2a-codegen.toml").write_text(f"sources = {inputs.encode(sources)}\n{targets}")
    clock = _cpu_seconds_of_children if options.busy else time.perf_counter
    started = clock()
    subprocess.run(command, cwd=FOLDER, check=True, capture_output=True)
    return clock() - started


def _cpu_seconds_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _contract(count):
    def record(**properties):
        return {"type": "object", "required": list(properties), "properties": properties}

    skills = [
        {
            "id": f"skill-{index}",
            "description": f"Does job {index}.",
            "tags": ["job"],
            "input": record(
                name={"type": "string", "minLength": 1}, price={"$ref": "#/$defs/Money"}
            ),
            "output": record(ids={"type": "array", "items": {"type": "integer"}}),
        }
        for index in range(count)
    ]
    money = record(minor={"type": "integer"}, currency={"enum": ["CNY", "EUR", "USD"]})
    return {"name": "Large", "version": "1.0.0", "skills": skills, "$defs": {"Money": money}}
