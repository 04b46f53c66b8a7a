"""Client packages and shared bindings, used where they lie. `check_story.py` installs them."""

import json
import re
import subprocess
import sys
import tomllib

import pytest

from packages.commands import WITH_TOOLS, shell
from publishing.producers import example, generate, link_node_modules
from support import ROOT, run_cli
from support.rust import rustc
from tools.commands import DESK, mock

# What release 1.1.0 wrote for any caller.
FULL_LINES = {"python": 14_863, "typescript": 14_615, "rust": 22_372}


def client(project, language, *options):
    generate(project, "agent.a2a.yaml", f"--lang={language}", "--out=out", "--client", *options)
    return project / "out"


def manifest(package, language):
    if language == "typescript":
        return json.loads((package / "package.json").read_text())
    name, table = ("Cargo", "package") if language == "rust" else ("pyproject", "project")
    return tomllib.loads((package / f"{name}.toml").read_text())[table]


def test_a_client_package_is_the_teams_own_and_has_only_what_a_caller_needs(project, language):
    package = client(project, language, "--license=MIT")

    fields = manifest(package, language)
    described = [fields[key] for key in ("name", "version", "description", "license")]
    assert described == ["books-a2a", "3.4.0", "Finds books.", "MIT"]
    assert "Finds a book by its ISBN." in (package / "README.md").read_text()
    files = [path for path in package.rglob("*") if path.is_file()]
    paths = [str(path.relative_to(package)) for path in files]
    assert [path for path in paths if re.search(r"\b(server|engine|sql)\b", path)] == []
    folders = [path.name for path in package.iterdir() if path.is_dir()]
    assert folders == ["books_a2a" if language == "python" else "src"]
    assert "Apache" not in manifest(client(project, language), language).get("license", "")


GRPC_INTERFACE = """
supportedInterfaces:
  - {url: "127.0.0.1:8001", protocolBinding: GRPC, protocolVersion: "1.0"}
  - {url: "http://127.0.0.1:8000", protocolBinding: JSONRPC, protocolVersion: "1.0"}
"""

CONDITIONAL_SKILL = """\
  - {id: lend, input: {type: object, dependentRequired: {isbn: [reader]}}, output: {type: string}}
"""


def extend_contract(project, text):
    contract = project / "agent.a2a.yaml"
    contract.write_text(contract.read_text() + text)


def test_a_client_package_has_grpc_only_if_the_card_lists_it(project, language):
    def has_grpc():
        package = client(project, language)
        name = {"python": "pyproject.toml", "typescript": "package.json", "rust": "Cargo.toml"}
        has_code = any(package.glob("**/client/grpc/transport.*"))
        return has_code, "grpc" in (package / name[language]).read_text()

    assert has_grpc() == (False, False)
    extend_contract(project, GRPC_INTERFACE)
    assert has_grpc() == (True, True)


@pytest.mark.parametrize("more", ["", GRPC_INTERFACE], ids=["HTTP", "gRPC"])
def test_a_client_package_has_under_half_of_the_lines(project, language, more):
    extend_contract(project, more)
    files = [path for path in client(project, language).rglob("*") if path.is_file()]
    assert sum(path.read_text().count("\n") for path in files) < FULL_LINES[language] / 2


def test_a_client_package_has_none_of_the_servers_sentences(project, language):
    [table] = client(project, language).glob("**/tables/skills.*")
    assert "MEDIA_TYPES_URI" in table.read_text()
    assert "NO_PUBLIC_SKILLS" not in table.read_text()


@pytest.mark.parametrize("more", ["", CONDITIONAL_SKILL + GRPC_INTERFACE], ids=["least", "most"])
def test_the_readme_calls_the_agent(project, language, books, more):
    extend_contract(project, more)
    package = client(project, language)
    fence = "ts" if language == "typescript" else language
    program = example(package / "README.md", fence, books.url)
    if language == "python":
        (package / "main.py").write_text(program)
        output = shell("mypy --strict main.py >&2 && python main.py", package, PATH=WITH_TOOLS)
    elif language == "typescript":
        link_node_modules(project, books_a2a=package)
        (project / "main.mjs").write_text(program)
        output = shell("node main.mjs", project)
    else:
        options = ["--crate-type=lib", f"--out-dir={project}", "-Dwarnings"]
        rustc(package / "src/lib.rs", *options, crate_name="books_a2a", without="a2a_")
        (project / "main.rs").write_text(program)
        rustc(project / "main.rs", f"--extern=books_a2a={project}/libbooks_a2a.rlib")
        output = shell("./example", project)
    assert "Emma" in output


COPIES = {
    "python": """
import pickle
import a2a_bindings as own, acme as shared
from books_a2a import bindings as books

async def handle(message, context):
    await context.chunk(books.Part(text="a"))
    return shared.Outcome.reject([books.Part(text="No.")])

async def admit(message, task, call):
    if message.text == "refuse":
        raise books.PermissionDeniedError("Not you.")
    return own.Admission(handle)

with own.BlockingClient.connect(own.Agent("mixed", admit=admit)) as client:
    status = client.send("hello").status
    print(status.state.value, status.message.text)
    try:
        client.send("refuse")
    except books.PermissionDeniedError as error:
        print(pickle.loads(pickle.dumps(error)), isinstance(error, shared.TaskNotFoundError))

class Mine(books.CallTimeoutError): ...

print(isinstance(Mine(), own.TransportError), isinstance(own.CallTimeoutError(), Mine))
""",
    "typescript": """
import * as own from "a2a-bindings";
import { Agent } from "a2a-bindings/server";
import * as shared from "acme";
import { Outcome } from "acme/server";
import * as books from "books-a2a/bindings";

function admit(message) {
  if (own.textOf(message) === "refuse") throw new books.PermissionDeniedError("Not you.");
  return { handler: () => Outcome.reject("No.") };
}

const logger = { debug() {}, info() {}, warn() {}, error: console.error };
const client = await own.Client.connect(new Agent("mixed", { admit }, { logger }));
const { status } = await client.send("hello");
console.log(status.state, own.textOf(status.message));
const error = await client.send("refuse").catch((error) => error);
if (error instanceof books.PermissionDeniedError) {
  console.log(error.message, error instanceof shared.TaskNotFoundError);
}

class Mine extends books.CallTimeoutError {}

console.log(new Mine() instanceof own.TransportError, new own.CallTimeoutError() instanceof Mine);
""",
}


@pytest.mark.parametrize("runtime", COPIES)
def test_outcomes_and_errors_are_recognized_across_copies(project, runtime):
    package = client(project, runtime)
    generate(project, f"--lang={runtime}", "--out=shared", "--shared", "--package=acme")
    if runtime == "python":
        (project / "main.py").write_text(COPIES[runtime])
        output = shell("python main.py", project, PATH=WITH_TOOLS, PYTHONPATH="out:shared")
    else:
        link_node_modules(project, books_a2a=package, acme=project / "shared")
        (project / "main.mjs").write_text(COPIES[runtime])
        output = shell("node main.mjs", project)
    assert output.lower().splitlines() == [
        "task_state_rejected no.",
        "not you. false",
        "true false",
    ]


def test_the_reference_page_has_the_readmes_programs_and_a_curl_that_works(project, books):
    generate(project, "agent.a2a.yaml", "--lang=markdown", "--out=docs")
    page = project / "docs/books.md"
    assert "| `isbn` | string | Yes |" in page.read_text()
    assert "Emma" in shell(example(page, "sh", books.url), project)
    for language, fence in (("python", "python"), ("typescript", "ts"), ("rust", "rust")):
        assert example(page, fence, "") == example(
            client(project, language) / "README.md", fence, ""
        )


def test_the_reference_page_has_a_skills_files_and_metadata(tmp_path):
    generate(tmp_path, DESK, "--lang=markdown", "--out=.")
    page = (tmp_path / "help-desk.md").read_text()
    section = tmp_path / "scan.md"
    section.write_text(page.split("### Skill `scan`")[1].split("\n### ")[0])

    for fact in ("`image/*`", "`application/pdf`", "| `priority` |", "| `pages` |"):
        assert fact in section.read_text()
    with mock(DESK) as desk:
        assert "Filed." in shell(example(section, "sh", desk.url), tmp_path)


def test_a_contracts_text_stays_text_on_the_reference_page(project):
    text = "<script> [a](javascript:b) | ``` \n\n# Heading"
    field = {"type": "string", "description": text, "pattern": "a|`b"}
    skill = {"id": text, "description": text, "input": {"properties": {text: field}}}
    skill["asks"] = {text: {"enum": [text]}}
    contract = {"name": "Odd", "description": text, "version": "1", "skills": [skill]}
    (project / "odd.json").write_text(json.dumps(contract))

    generate(project, "odd.json", "--lang=markdown", "--out=docs")

    page = (project / "docs/odd.md").read_text()
    rows = [line for line in page.splitlines() if line.startswith("| ````")]
    assert {len(re.findall(r"(?<!\\)\|", row)) for row in rows} == {3, 5}
    outside_code = re.sub(r"(?s)(?<![\\`])(`+)(?!`).*?(?<!`)\1(?!`)", "", page)
    assert not re.search(r"(?m)(?<!\\)(<script|\[a\])|^# Heading", outside_code)


@pytest.mark.parametrize("version", ["2, 1, 0", "1, 0, 9", None])
def test_stubs_name_bindings_of_the_wrong_version(project, language, version):
    (project / "a2a-codegen.toml").write_text(f"""
        [[target]]
        lang = "{language}"
        out = "out"
        sources = ["agent.a2a.yaml"]
        bindings = {{ package = "acme", version = "1.1" }}
    """)
    generate(project)
    package, bindings = project / "out", project / "node_modules/acme"
    if language == "python":
        (package / "acme.py").write_text(f"BINDINGS_VERSION = ({version})" if version else "")
        command = [sys.executable, "-c", "import books"]
    elif language == "typescript":
        bindings.mkdir(parents=True)
        declared = f"exports.BINDINGS_VERSION = [{version}];" if version else ""
        (bindings / "index.js").write_text(declared)
        command = [ROOT / "node_modules/.bin/tsx", "src/agents/books/version-check.ts"]
    else:
        declared = f"pub const BINDINGS_VERSION: [u32; 3] = [{version}];" if version else ""
        (package / "a2a_bindings.rs").write_text(declared)
        (package / "src/books.rs").write_text("")
        build = "rustc --edition=2024 --crate-type=lib"
        script = f"{build} a2a_bindings.rs && {build} --extern a2a_bindings -L. src/lib.rs"
        command = ["sh", "-c", script]

    result = subprocess.run(command, cwd=package, capture_output=True, text=True)

    assert result.returncode != 0
    assert re.search(r"needs acme 1\.\d+ or a later 1\.x: update acme", result.stderr)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("client = true\nsources = []", "exactly one source"),
        ("client = true\npackage = 'json'", "is taken"),
        ("client = true\nversion = 'latest'", "no registry takes the version `latest`"),
        ("client = true\nlicense = 'Ours, all ours'", "SPDX"),
        ("client = true\nlicense = 'Proprietary'", "LicenseRef-Proprietary"),
        ("bindings = { package = 'acme', version = '^1.1' }", "a range like >=1.2,<2"),
        ("bindings = { package = 'acme', version = '1.*' }", "a range like >=1.2,<2"),
        ("shared = true", "`package` name"),
        ("bindings = { package = 'A2A_Bindings', version = '1' }", "a name of your own"),
        ("bindings = { package = 'acme', version = '1; extra' }", "or a range"),
        ("bindings = { package = 'acme' }", "`package` and `version`"),
    ],
)
def test_settings_that_no_registry_would_take_are_refused(project, settings, cause):
    config = f"sources = ['agent.a2a.yaml']\n[[target]]\nlang = 'python'\nout = 'out'\n{settings}"
    (project / "a2a-codegen.toml").write_text(config)
    result = run_cli("generate", cwd=project)
    assert (result.returncode, (project / "out").exists()) == (2, False)
    assert cause in result.stderr


def test_an_npm_name_with_capitals_is_refused(project):
    options = ["--lang=typescript", "--out=out", "--client", "--package=Acme-Books"]
    result = run_cli("generate", "agent.a2a.yaml", *options, cwd=project)
    assert (result.returncode, "no capital letter" in result.stderr) == (2, True)


@pytest.mark.parametrize("license", ["LicenseRef-Proprietary", "(MIT OR Apache-2.0)", "GPL-3.0"])
def test_any_spdx_expression_is_a_license(project, license):
    package = client(project, "python", f"--license={license}")
    assert manifest(package, "python")["license"] == license
