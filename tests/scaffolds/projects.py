"""Runs scaffolded projects by the commands in their READMEs."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from support import CLI, ROOT, Server, run_cli, wait_until

# Registry crates are already compiled here, with this profile and from this lock file.
ENV = {
    "CARGO_TARGET_DIR": str(ROOT / "target"),
    "CARGO_PROFILE_DEV_DEBUG": "false",
    "CARGO_NET_OFFLINE": "true",
    "PIP_COMPILE": "false",
    "npm_config_audit": "false",
    "PATH": os.pathsep.join(
        [str(CLI.parent), str(Path(sys.executable).parent), os.environ["PATH"]]
    ),
}
_IN_OWN_GROUP = "import os, sys; os.setsid(); os.execvp(sys.argv[1], sys.argv[1:])"


def new(folder, language, *options):
    result = run_cli("new", folder, "--lang", language, *options)
    assert result.returncode == 0, result.stderr
    return Project(folder, language)


@dataclass
class Project:
    folder: Path
    language: str

    def commands(self, heading):
        """The shell blocks under a heading of the README."""
        readme = (self.folder / "README.md").read_text()
        section = readme.split(f"\n## {heading}\n")[1].split("\n## ")[0]
        return re.findall(r"^```sh\n(.*?)^```$", section, re.DOTALL | re.MULTILINE)

    def sh(self, script, **env):
        """Runs commands in the project, and returns what they print."""
        result = subprocess.run(
            ["sh", "-ec", self._activated(script)],
            cwd=self.folder,
            env=os.environ | ENV | env,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def setup(self):
        """All but the last of the README's first commands."""
        return "\n".join(self.commands("Run")[0].splitlines()[:-1])

    def install(self):
        """Runs the README's setup. Nothing native compiles twice."""
        self.sh(self.setup(), npm_config_ignore_scripts="true")
        if self.language == "typescript":
            driver = Path("node_modules", "better-sqlite3")
            shutil.rmtree(self.folder / driver)
            (self.folder / driver).symlink_to(ROOT / driver)
        elif self.language == "rust":
            share_compiled_crates(self.folder)
            self.sh("cargo build")

    @contextmanager
    def serving(self, command=None, **env):
        """Runs the README's start command, and afterwards ends all that it started."""
        script = self._activated(command or self.commands("Run")[0].splitlines()[-1])
        command = [sys.executable, "-c", _IN_OWN_GROUP, "sh", "-ec", script]
        server = Server(command, ENV | env, self.folder)
        # Left unset, so that the project's own default is what listens.
        del server.env["HOST"]
        try:
            # `cargo run` may first wait for another test's build in the shared target folder.
            wait_until(server.launch()._is_listening, timeout=600)
            yield server
        finally:
            server.kill()
            with suppress(ProcessLookupError):
                os.killpg(server.process.pid, signal.SIGKILL)

    def container(self):
        """The image's user, variables and stop timeout, when it is run as the README says."""
        dockerfile = (self.folder / "Dockerfile").read_text()
        run = re.search(r"(?s)docker run .*?```", (self.folder / "README.md").read_text())[0]
        variables = re.search(r"(?m)^ENV (.*)", dockerfile)[1].split()
        variables += re.findall(r"--env (\S+=\S+)", run)
        timeout = int(re.search(r"--stop-timeout (\d+)", run)[1])
        user = re.search(r"(?m)^USER (.*)", dockerfile)[1]
        return user, dict(it.split("=") for it in variables), timeout

    def paste_requests(self, server):
        """The answer to each request that the README offers."""
        requests = self.commands("Run")[1].replace("http://127.0.0.1:8000", server.url)
        return [json.loads(self.sh(each, no_proxy="*")) for each in requests.split("\n\n")]

    def _activated(self, script):
        return f". .venv/bin/activate\n{script}" if (self.folder / ".venv").exists() else script


def share_compiled_crates(folder, bindings="../generated/a2a-bindings"):
    """Adds a crate that turns on each feature that the tests' own workspace does."""
    workspace = ["--manifest-path", ROOT / "tests" / "Cargo.toml"]
    metadata = subprocess.check_output(
        ["cargo", "metadata", "--no-deps", "--format-version=1", *workspace]
    )
    features, sources = defaultdict(set), {}
    for package in json.loads(metadata)["packages"]:
        for dependency in package["dependencies"]:
            name = dependency["name"]
            if name == "a2a-bindings":
                sources[name] = f'path = "{bindings}"'
            elif dependency["source"] and dependency["kind"] != "build":
                sources[name] = f'version = "{dependency["req"]}"'
            default = ["default"] * dependency["uses_default_features"]
            features[name].update(dependency["features"], default)

    def entry(name):
        default = str("default" in features[name]).lower()
        others = sorted(features[name] - {"default"})
        return (
            f"{name} = {{ {sources[name]}, default-features = {default}, features = {others} }}\n"
        )

    crate = folder / "features"
    (crate / "src").mkdir(parents=True)
    (crate / "src" / "lib.rs").touch()
    header = '[package]\nname = "features"\nedition = "2024"\n[dependencies]\n'
    (crate / "Cargo.toml").write_text(header + "".join(map(entry, sources)))
    with open(folder / "Cargo.toml", "a") as manifest:
        manifest.write('\n[dependencies.features]\npath = "features"\n')
    shutil.copy(ROOT / "tests" / "Cargo.lock", folder)
