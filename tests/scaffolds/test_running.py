"""A new project runs outside the checkout, as its README says."""

import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from clients.issuer import Issuer
from many.builds import use_compiled_bindings
from scaffolds.projects import new
from skills.builds import CONTRACTS
from support import GENERATED, ROOT, wait_until
from support.raw import RawClient, Refusal
from support.tasks import refused

INSTALLED = {"python": ".venv", "typescript": "node_modules"}
HEADER = re.compile(r"\A// @generated.*\n\n")


def parts(answer):
    return [part for artifact in answer["task"]["artifacts"] for part in artifact["parts"]]


def start_over(project, *options):
    """Puts another project of the same name in this one's place, and keeps what is installed."""
    old = project.folder.rename(project.folder.with_name("old"))
    new(project.folder, project.language, *options)
    if name := INSTALLED.get(project.language):
        (old / name).replace(project.folder / name)
    else:
        use_compiled_bindings(project.folder)
    shutil.rmtree(old)


def test_a_rust_project_has_a_copy_of_the_bindings_that_the_checkout_has_compiled(tmp_path):
    """So the other tests need not compile it again. `tests/run dev` does."""
    project = new(tmp_path / "agent", "rust")
    copy = project.folder / "generated/a2a-bindings"

    def sources(crate):
        files = filter(Path.is_file, (crate / "src").rglob("*"))
        return {it.relative_to(crate): HEADER.sub("", it.read_text()) for it in files}

    assert sources(copy) == sources(GENERATED / "rust")
    assert sources(copy / "a2a-types") == sources(ROOT / "a2a-types")
    shutil.copy(ROOT / "tests/Cargo.lock", project.folder)
    assert str(copy / "a2a-types") in project.sh("cargo tree")


@pytest.mark.timeout(900)
def test_the_starter_and_then_a_contract_of_the_users_own(language, tmp_path):
    """One test, since installing is most of the cost."""
    project = new(tmp_path / "finance-analyst", language)
    if language == "rust":
        use_compiled_bindings(project.folder)
    else:
        project.install()
    project.sh(project.commands("Test")[0])

    with project.serving() as server:
        card, echo, greeting = project.paste_requests(server)
        assert "listening on http://127.0.0.1:" in server.log
        wait_until(lambda: "skill=greet state=TASK_STATE_COMPLETED" in server.log)
    assert [skill["id"] for skill in card["skills"]] == ["echo", "greet"]
    assert parts(echo) == [{"text": "Hello"}]
    assert [part["data"] for part in parts(greeting) if "data" in part] == [
        "Hello, World!",
        {"greeted": 1},
    ]
    with project.serving() as restarted:
        assert RawClient(restarted.url).get(echo["task"]) == echo["task"]
    project.sh("a2a-codegen generate --check")

    contract = yaml.safe_load(CONTRACTS[0].read_text())
    contract["securitySchemes"]["sso"] = {"httpAuthSecurityScheme": {"scheme": "bearer"}}
    contract["securityRequirements"].append({"schemes": {"sso": {}}})
    (tmp_path / CONTRACTS[0].name).write_text(yaml.safe_dump(contract, sort_keys=False))
    start_over(project, "--from", tmp_path / CONTRACTS[0].name)
    project.sh(project.commands("Test")[0])
    with (
        closing(Issuer()) as issuer,
        project.serving(JWT_ISSUER=issuer.url, JWT_AUDIENCE="ledger, finance") as server,
    ):
        _, ratios = project.paste_requests(server)
        with pytest.raises(Refusal, match="Authentication is required"):
            RawClient(server.url).send("Hello")
        RawClient(server.url, headers=issuer.bearer("finance")).call("ListTasks")
        with refused("UNAUTHENTICATED"):
            RawClient(server.url, headers=issuer.bearer("payroll")).call("ListTasks")
    status = ratios["task"]["status"]
    assert status["state"] == "TASK_STATE_FAILED"
    assert status["message"]["parts"] == [{"text": "ratios is not implemented."}]
