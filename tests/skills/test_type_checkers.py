"""Stubs and the code written against them pass each type checker, and planted mistakes do not."""

import re
import shutil
import sys

import pytest

from skills.builds import CONTRACTS, run, tsc
from support import ROOT, run_cli
from support.rust import rustc

# What is planted, and where: a file, some of its text, and what takes its place.
MISTAKES = {
    "python": {
        "missing method": ("agents", "async def ratios(", "async def ratio("),
        "wrong input": ("agents", "self, quarter: finance.Quarter,", "self, quarter: str,"),
        "wrong output": ("agents", "return 7", 'return "7"'),
        "renamed field": ("agents", "revenue_minor=revenue)", "revenue=revenue)"),
        "wrong chunk": ("agents", "context.chunk(1)", 'context.chunk("1")'),
        "chunk with no stream": ("agents", "        pass\n", "        await context.chunk(1)\n"),
        "unknown question": ("agents", 'ask("size"', 'ask("colour"'),
        "workers unknown question": ("agents", 'order.ask("size"', 'order.ask("colour"'),
        "wrong use of an answer": ("agents", 'get("size", 13) == 13', 'get("size", 13) + ""'),
        "no plain handler": ("agents", "on_message=chat, ", ""),
        "wrong request": ("calls", "client.ratios(quarters[0])", "client.ratios(request)"),
        "unknown field": ("calls", "(await later).model_dump()", "(await later).revenue"),
        "wrong answer": ("calls", '{"size": 13}', '{"size": "13"}'),
        "unknown answer": ("calls", '{"size": 0}', '{"colour": 0}'),
    },
    "typescript": {
        "missing method": ("agents", "  notify() {},\n", ""),
        "wrong input": ("agents", "fanYi: (text) =>", "fanYi: (text: number) =>"),
        "wrong output": ("agents", "return 7", 'return "7"'),
        "renamed field": ("agents", "{ profitMinor, margin:", "{ profit: profitMinor, margin:"),
        "wrong chunk": ("agents", "context.chunk(1)", 'context.chunk("1")'),
        "chunk with no stream": ("agents", "notify() {}", "notify: (_, it) => it.chunk(1)"),
        "unknown question": ("agents", 'ask("size"', 'ask("colour"'),
        "workers unknown question": ("agents", 'order.ask("size"', 'order.ask("colour"'),
        "wrong use of an answer": ("agents", "size === 13", 'size === "13"'),
        "no plain handler": ("agents", "{ onMessage: chat, verifiers }", "{ verifiers }"),
        "wrong request": ("calls", "client.ratios(first)", "client.ratios(request)"),
        "unknown field": ("calls", "await again]", "(await again).revenue]"),
        "wrong answer": ("calls", "{ size: 13 }", '{ size: "13" }'),
        "unknown answer": ("calls", "{ size: 0 }", "{ colour: 0 }"),
    },
    "rust": {
        "missing method": ("agents", "    async fn notify(", "    #[cfg(false)] async fn notify("),
        "wrong input": ("agents", "vault(&self, _: i64", "vault(&self, _: bool"),
        "wrong output": ("agents", "=> Ok(7)", '=> Ok("7")'),
        "renamed field": ("agents", "            margin:", "            ratio:"),
        "wrong chunk": ("agents", "context.chunk(1)", 'context.chunk("1")'),
        "chunk with no stream": (
            "agents",
            "Ok(subject(&context))",
            "context.chunk(1).await?; todo!()",
        ),
        "unknown question": (
            "agents",
            "ask(OrderSkill::SIZE",
            "ask(QuarterlyReportSkill::CURRENCY",
        ),
        "wrong use of an answer": ("agents", "Some(13)", 'Some("13")'),
        "no plain handler": ("agents", "agent(Workshop, chat)", "agent(Workshop)"),
        "wrong request": (
            "calls",
            "ratios(request.quarters[0].clone())",
            "ratios(request.clone())",
        ),
        "unknown field": ("calls", "later.await?", "later.await?.revenue"),
        "wrong answer": ("calls", "OrderSkill::SIZE, 13", 'OrderSkill::SIZE, "13"'),
        "unknown answer": ("calls", "OrderSkill::SIZE, 0", "QuarterlyReportSkill::CURRENCY, 0"),
    },
}
SUFFIXES = {"python": "py", "typescript": "ts", "rust": "rs"}


def complaints(build, folder):
    """What the type checker says of a folder's source files, of which it must find no others."""
    if build.language == "python":
        command = [sys.executable, "-m", "mypy", "--strict", "."]
        return run(*command, cwd=folder, check=False, MYPYPATH=str(build.folder / "stubs"))
    if build.language == "typescript":
        (folder / "package.json").write_text('{"type": "module"}')
        (folder / "node_modules").symlink_to(build.folder / "node_modules")
        options = ["--strict", "--module", "nodenext", "--types", "node", "--skipLibCheck"]
        return tsc(folder, *options, "--noEmit", *folder.glob("*.ts"), check=False)
    modules = "".join(f"mod {path.stem};" for path in folder.glob("*.rs"))
    (folder / "lib.rs").write_text(modules)
    stubs = f"--extern=stubs={build.folder / 'libstubs.rlib'}"
    options = ["--crate-type=lib", "--emit=metadata", "--error-format=short", "-Awarnings"]
    return rustc(folder / "lib.rs", stubs, *options, check=False)


def test_each_planted_mistake_is_an_error(language, build_of, tmp_path):
    build, suffix, mistakes = build_of(language), SUFFIXES[language], MISTAKES[language]
    for name in ("agents", "calls"):
        shutil.copy(build.folder / f"{name}.{suffix}", tmp_path)
    planted = {f"{mistake.replace(' ', '_')}.{suffix}": edit for mistake, edit in mistakes.items()}
    for path, (name, old, new) in planted.items():
        source = (tmp_path / f"{name}.{suffix}").read_text()
        assert old in source
        (tmp_path / path).write_text(source.replace(old, new, 1))

    result = complaints(build, tmp_path)

    report = result.stdout + result.stderr
    faulty = re.findall(rf"(\w+\.{suffix})[:(][\d:,) ]+error", report)
    assert set(faulty) == set(planted), report


def test_python_stubs_pass_the_linters(build_of):
    """TypeScript's and Rust's are held to strict settings when they are built."""
    build = build_of("python")
    stubs = build.folder / "stubs"
    packages = [path.parent.name for path in stubs.glob("*/__init__.py")]
    first_party = f"lint.isort.known-first-party={['a2a_bindings', *packages]}"

    run(sys.executable, "-m", "mypy", "--strict", *packages, cwd=stubs)
    run(sys.executable, "-c", f"import {', '.join(packages)}", cwd=stubs)
    ruff = ["ruff", "check", f"--config={ROOT / 'ruff.toml'}", f"--config={first_party}"]
    run(sys.executable, "-m", *ruff, "--ignore=E501,RUF022", cwd=stubs)


@pytest.mark.parametrize("half", ["client", "server"])
def test_rust_stubs_compile_with_one_feature(half, build_of, tmp_path):
    options = ["--crate-type=lib", "--emit=metadata", f"--out-dir={tmp_path}", "-Dwarnings"]

    rustc(build_of("rust").folder / "stubs/src/lib.rs", *options, f'--cfg=feature="{half}"')


def test_the_handlers_that_new_writes_pass(language, build_of, tmp_path):
    """They are checked against the stubs at hand, which spares each project an install."""
    checked, suffix = tmp_path / "checked", SUFFIXES[language]
    checked.mkdir()
    for index, contract in enumerate(CONTRACTS):
        project = tmp_path / str(index)
        assert run_cli("new", project, "--lang", language, "--from", contract).returncode == 0
        [path] = project.glob(f"[as]*/handlers.{suffix}")
        source = re.sub(r'"[\w-]+-a2a/server"', '"a2a-bindings/server"', path.read_text())
        source = re.sub(r'"[\w-]+-a2a/', '"stubs/', source).replace("use a2a::", "use stubs::")
        (checked / f"handlers_{index}.{suffix}").write_text(source)

    result = complaints(build_of(language), checked)

    assert result.returncode == 0, result.stdout + result.stderr
