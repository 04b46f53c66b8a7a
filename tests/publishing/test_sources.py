"""Sources in other repositories, from a build script and under an interrupt."""

import os
import shutil
import signal
import socket
import subprocess

import pytest

from packages.commands import shell
from support import CLI, run_cli
from support.rust import generator_flags

COMMIT = "git add . && git -c user.name=ci -c user.email= commit -qm Change"
BUILD_SCRIPT = """
fn main() -> a2a_codegen::Result<()> {
    let mut books = a2a_codegen::SourceSpec::from("git+../books#HEAD:agent.a2a.yaml");
    books.module = Some("library".into());
    a2a_codegen::build_sources([books])
}
"""


def test_a_build_script_repeats_offline_until_its_record_is_deleted(project):
    books, crate = project / "books", project / "crate"
    shell("mkdir books crate && mv agent.a2a.yaml books", project)
    shell(f"git init -q && {COMMIT}", books)
    (crate / "build.rs").write_text(BUILD_SCRIPT)
    compiler = ["rustc", "--edition=2024", "build.rs", *generator_flags()]
    subprocess.run(compiler, cwd=crate, check=True)

    def generated():
        printed = shell("rm -rf out && ./build", crate, OUT_DIR=crate / "out")
        assert printed == "cargo::rerun-if-changed=.a2a-codegen.lock\n"
        return (crate / "out/agents.rs").read_text()

    first = generated()
    assert "pub mod library" in first
    shell(f"sed -i.old s/title/heading/ agent.a2a.yaml && {COMMIT}", books)
    assert generated() == first

    (crate / ".a2a-codegen.lock").unlink()
    updated = generated()
    assert "pub heading" in updated
    shutil.rmtree(books)
    assert generated() == updated


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=lambda it: it.name)
def test_an_interrupted_fetch_leaves_no_clone(tmp_path, ending):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        source = f"git+git://127.0.0.1:{silent.getsockname()[1]}/books#main:books.yaml"
        generating = subprocess.Popen(
            [CLI, "generate", source, "--lang=python", "--out=out"],
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(tmp_path)},
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        with silent.accept()[0]:
            assert len(list(tmp_path.iterdir())) == 1
            os.killpg(generating.pid, ending)
            generating.communicate(timeout=60)

    assert list(tmp_path.iterdir()) == []


def test_broken_output_does_not_block_regeneration(project, language):
    arguments = ["generate", "agent.a2a.yaml", f"--lang={language}", "--out=out"]
    assert run_cli(*arguments, cwd=project).returncode == 0
    (project / "out/.a2a-codegen.lock").touch()
    for path in (project / "out").rglob("*"):
        if path.is_file():
            path.write_bytes(b"<<<<<<< HEAD\n" + path.read_bytes() + b"\xff}\n>>>>>>> theirs\n")

    assert run_cli(*arguments, cwd=project).returncode == 0
    assert run_cli(*arguments, "--check", cwd=project).returncode == 0


def test_a_reference_in_a_commit_may_leave_json_off(tmp_path):
    (tmp_path / "book.json").write_text('{"type": "string"}')
    contract = "{name: Books, version: 1.0.0, skills: [{id: add, input: {$ref: book}}]}"
    (tmp_path / "books.a2a.yaml").write_text(contract)
    shell(f"git init -q && {COMMIT}", tmp_path)

    compare = ["breaking", "books.a2a.yaml", "--against=git:HEAD"]
    generate = ["generate", "git+.#HEAD:books.a2a.yaml", "--lang=markdown", "--out=out"]
    # The last run reads the record.
    for arguments in (compare, generate, [*generate, "--check"]):
        done = run_cli(*arguments, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
