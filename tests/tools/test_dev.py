"""What `dev` tells a user whose project cannot start. `check_dev.py` runs real projects."""

from scaffolds.projects import new
from support import CLI, Server, run_cli, wait_until


def test_outside_a_project_it_points_to_new(tmp_path):
    done = run_cli("dev", cwd=tmp_path)

    assert done.returncode == 2
    assert "start a project with `a2a-codegen new`" in done.stderr


def test_it_says_how_to_install_a_project_that_is_not_installed(tmp_path):
    project = new(tmp_path / "greeter", "python")
    dev = Server([CLI, "dev", "--no-open", "--port=0"], cwd=project.folder).launch()
    try:
        wait_until(lambda: "quit and run: python -m venv .venv && " in dev.log, timeout=30)
    finally:
        dev.terminate()
        assert dev.wait() == 0, dev.log
