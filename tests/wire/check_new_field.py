"""Following a new release of the specification takes one edit, in the Rust model."""

import json
import shutil
import subprocess
import sys

import pytest

from support import ROOT, rust_binary

# A fixed place, so that the next run compiles incrementally.
COPY = ROOT / "target/new-field"
CRATES = ["a2a-types", "codegen", "runtime", "templates"]
FIELD = "    /// How urgent the task is.\n    pub priority_hint: Option<String> = 7,\n"
TASK = {"id": "t", "status": {"state": "TASK_STATE_WORKING"}, "priorityHint": "high"}


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def build_generator_with_field():
    shutil.rmtree(COPY, ignore_errors=True)
    for crate in CRATES:
        shutil.copytree(ROOT / crate, COPY / crate)
        # The copy shares the checkout's compiled dependencies. Its own version and program name
        # keep it from overwriting the checkout's crates.
        edit(COPY / crate / "Cargo.toml", '"\ndescription = ', '+field"\ndescription = ')
    for name in ("Cargo.toml", "Cargo.lock", "LICENSE"):
        shutil.copy(ROOT / name, COPY)
    with (COPY / "codegen/Cargo.toml").open("a") as manifest:
        manifest.write('\n[[bin]]\nname = "generator-with-field"\npath = "src/main.rs"\n')

    edit(COPY / "a2a-types/src/model/task.rs", "pub struct Task {\n", "pub struct Task {\n" + FIELD)

    subprocess.run(["cargo", "build", "--offline", "--quiet"], cwd=COPY, check=True)
    return rust_binary("generator-with-field")


def output_of(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.timeout(900)
def test_a_new_field_reaches_every_output():
    generator, out = build_generator_with_field(), COPY / "out"
    for language in ("json-schema", "proto", "python", "typescript", "rust"):
        output_of(
            generator, "generate", "--lang", language, "--out", out / language, cwd=COPY / "codegen"
        )

    schema = json.loads((out / "json-schema/a2a.schema.json").read_text())
    assert (
        schema["$defs"]["Task"]["properties"]["priorityHint"]["description"]
        == "How urgent the task is."
    )

    assert "string priority_hint = 7;" in (out / "proto/a2a.proto").read_text()

    python = f"from a2a_bindings import Task; print(Task.model_validate({TASK}).priority_hint)"
    assert output_of(sys.executable, "-c", python, cwd=out / "python") == "high\n"

    script = out / "typescript/probe.ts"
    script.write_text(
        f'import {{ Task }} from "./src/index.js"; console.log(Task.parse({TASK}).priorityHint);'
    )
    assert output_of("node", "--import", "tsx", script, cwd=ROOT) == "high\n"

    assert "pub priority_hint" in (out / "rust/a2a-types/src/model/task.rs").read_text()
