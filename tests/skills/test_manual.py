"""The manual's Rust example needs a generated crate, which the manual's own test cannot build."""

import re

from skills.builds import build_library, generate, run
from support import ROOT
from support.rust import rustc


def block(language):
    page = (ROOT / "docs" / "skills.md").read_text()
    return re.search(rf"^```{language}\b.*?\n(.*?)^```$", page, re.DOTALL | re.MULTILINE)[1]


def test_the_rust_example_runs(tmp_path):
    contract, program = tmp_path / "finance.a2a.yaml", tmp_path / "main.rs"
    contract.write_text(block("yaml"))
    program.write_text(block("rust"))
    library = build_library(generate("rust", tmp_path, [contract]))

    rustc(program, f"--extern=finance_a2a={library}", "-Dwarnings")

    assert run("./example", cwd=tmp_path).stdout == "Acme had a good year.\n120\n"
