"""Makes and installs projects, compiling nothing that the checkout has compiled."""

import fcntl
import shutil
import sysconfig

from scaffolds.projects import Project, new, share_compiled_crates
from support import GENERATED, ROOT, Server, run_cli

PACKAGES = sysconfig.get_path("purelib")
# With these, npm builds nothing, and pip leaves out what the tests' own environment has.
LIGHT_INSTALL = {"npm_config_ignore_scripts": "true", "PYTHONPATH": PACKAGES}


def use_compiled_bindings(folder):
    """Points a Rust project at the checkout's bindings, in place of its own copy of them."""
    bindings = GENERATED / "rust"
    with open(folder / "a2a-codegen.toml", "a") as config:
        config.write(f'bindings = {{ path = "{bindings}" }}\n')
    result = run_cli("generate", cwd=folder)
    assert result.returncode == 0, result.stderr
    share_compiled_crates(folder, bindings)


def share_what_is_compiled(folder):
    """Completes a project that was installed with `LIGHT_INSTALL`."""
    if (folder / "Cargo.toml").exists():
        use_compiled_bindings(folder)
    elif (folder / ".venv").exists():
        [site] = folder.glob(".venv/lib/*/site-packages")
        (site / "borrowed.pth").write_text(PACKAGES)
    elif (driver := folder / "node_modules/better-sqlite3").exists():
        (driver / "build").symlink_to(ROOT / "node_modules/better-sqlite3/build")


def once(folder, make):
    """Calls `make` unless one of the parallel workers has."""
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.with_suffix(".made").exists():
            shutil.rmtree(folder, ignore_errors=True)
            make()
            folder.with_suffix(".made").touch()


class Built:
    """A template in a fresh folder, installed and ready to start."""

    def __init__(self, parent, language, template):
        self.name = f"{language}-{template}"
        self.project = Project(parent / self.name, language)
        once(self.project.folder, lambda: self._make(template))

    def server(self, **env):
        folder = self.project.folder
        command = {
            "python": [folder / ".venv/bin/python", "-m", "agent"],
            "typescript": ["node", "dist/main.js"],
            "rust": [folder / self.name],
        }[self.project.language]
        return Server(command, {"DATABASE_URL": "memory:", **env}, folder)

    def run_own_tests(self):
        [command] = self.project.commands("Test")
        if self.project.language == "typescript":
            # Building again would rewrite the files that other tests are starting.
            command = command.replace("npm test", "npm test --ignore-scripts")
        return self.project.sh(f"exec 2>&1\n{command}")

    def _make(self, template):
        folder, language = self.project.folder, self.project.language
        new(folder, language, "--template", template)
        self.project.sh(self.project.setup(), **LIGHT_INSTALL)
        share_what_is_compiled(folder)
        if language == "rust":
            self.project.sh("cargo build")
            shutil.copy(ROOT / "target/debug" / self.name, folder)
        elif language == "typescript":
            self.project.sh("npm run build")
