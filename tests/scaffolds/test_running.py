"""A new project runs outside the checkout, as its README says."""

import shutil
from contextlib import closing

import pytest
import yaml

from clients.issuer import Issuer
from scaffolds.projects import new
from skills.builds import CONTRACTS
from support import wait_until
from support.raw import RawClient, Refusal
from support.tasks import refused

INSTALLED = {
    "python": [".venv"],
    "typescript": ["node_modules"],
    "rust": ["Cargo.toml", "Cargo.lock", "features", "generated/a2a-bindings"],
}


def parts(answer):
    return [part for artifact in answer["task"]["artifacts"] for part in artifact["parts"]]


def start_over(project, *options):
    """Puts another project of the same name in this one's place, and keeps what is installed."""
    old = project.folder.rename(project.folder.with_name("old"))
    new(project.folder, project.language, *options)
    for name in INSTALLED[project.language]:
        shutil.rmtree(project.folder / name, ignore_errors=True)
        (old / name).replace(project.folder / name)
    shutil.rmtree(old)


@pytest.mark.timeout(900)
def test_the_starter_and_then_a_contract_of_the_users_own(language, tmp_path):
    """One test, since installing is most of the cost."""
    project = new(tmp_path / "finance-analyst", language)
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
