"""How each language's teams build a package, and how its users install, check and run one."""

import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from packages.commands import WITH_TOOLS, shell
from scaffolds.projects import share_compiled_crates
from support import ROOT


class Ecosystem:
    """A consumer, which is a scaffolded agent, and the folder that stands for a registry."""

    def __init__(self, root):
        self.root = root
        self.registry = root / "registry"
        self.registry.mkdir()
        self.consumer = root / "consumer"
        self.run(f"a2a-codegen new consumer --lang {self.language}", root)
        (self.consumer / self.path).parent.mkdir(exist_ok=True)

    def run(self, script, folder=None):
        return shell(script, folder or self.consumer, PATH=WITH_TOOLS)

    def publish(self, output):
        """Builds a copy of an output, and leaves nothing of it but the package's file."""
        with tempfile.TemporaryDirectory(dir=self.root) as folder:
            self.build(Path(shutil.copytree(output, f"{folder}/package")))


class Python(Ecosystem):
    language, path, registry_setting = "python", "calls.py", ""
    prepare = f"{sys.executable} -m venv .venv && .venv/bin/pip install --quiet ."
    check = "mypy --strict --python-executable .venv/bin/python calls.py"
    call = ".venv/bin/python calls.py"
    own_tests = ".venv/bin/python -m unittest"
    program = """
import sys
from billing_a2a import BlockingBillingClient
with BlockingBillingClient.connect(sys.argv[1]) as billing:
    print(billing.price("Emma").result())
# Books
from books_a2a import BlockingBooksClient, FindInput
with BlockingBooksClient.connect(sys.argv[2]) as books:
    print(books.find(FindInput(isbn="1")).result().title)
# End
"""

    def build(self, folder):
        self.run("python -m venv ../env && ../env/bin/pip install --quiet build", folder)
        # This makes the wheel from the source distribution, and so tries both.
        self.run(f"../env/bin/python -m build --outdir {self.registry}", folder)

    def install(self, **versions):
        wheels = [f"{self.registry}/{name}-{it}-py3-none-any.whl" for name, it in versions.items()]
        self.run(f".venv/bin/pip install --quiet {' '.join(wheels)}")

    def uninstall(self, name):
        self.run(f".venv/bin/pip uninstall --yes {name}")


class TypeScript(Ecosystem):
    language, path, registry_setting = "typescript", "calls.ts", ""
    # Its tests use no SQLite, whose driver takes minutes to compile.
    prepare = "npm install --ignore-scripts"
    check = "npx --no tsc -- --ignoreConfig --strict --module nodenext --types node calls.ts"
    call = "node calls.js"
    own_tests = "npm test"
    program = """
import { BillingClient } from "billing-a2a";
const billing = await BillingClient.connect(process.argv[2]);
console.log(String(await billing.price("Emma")));
// Books
import { BooksClient } from "books-a2a";
const books = await BooksClient.connect(process.argv[3]);
console.log((await books.find({ isbn: "1" })).title);
// End
"""

    def build(self, folder):
        shared = (
            list(self.registry.glob("acme-*"))
            if "acme-" in (folder / "package.json").read_text()
            else []
        )
        self.run(f"npm install --no-save {' '.join(map(str, shared))}", folder)
        self.run(f"npm pack --pack-destination {self.registry}", folder)

    def install(self, **versions):
        files = [
            f"{self.registry}/{name.replace('_', '-')}-{it}.tgz" for name, it in versions.items()
        ]
        self.run(f"npm install --ignore-scripts {' '.join(files)}")

    def uninstall(self, name):
        self.run(f"npm uninstall --ignore-scripts {name}")


class Rust(Ecosystem):
    language, path, registry_setting = "rust", "examples/calls.rs", ', registry = "acme"'
    prepare = "cargo fetch"
    check = "cargo build --quiet --example calls"
    call = "cargo run --quiet --example calls"
    own_tests = "cargo test --quiet --bins"
    program = """
#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let urls = Vec::from_iter(std::env::args());
    let billing = billing_a2a::BillingClient::connect(&urls[1]).await?;
    println!("{}", billing.price("Emma".into()).await?);
    // Books
    let books = books_a2a::BooksClient::connect(&urls[2]).await?;
    println!("{}", books.find(books_a2a::FindInput { isbn: "1".into() }).await?.title);
    // End
    Ok(())
}
"""

    def __init__(self, root):
        super().__init__(root)
        share_compiled_crates(self.consumer)
        # The registry is read from a folder, so its address is never called.
        index = "sparse+http://127.0.0.1/"
        (root / ".cargo").mkdir()
        (root / ".cargo/config.toml").write_text(f"""
            build.target-dir = "{ROOT}/target"
            profile.dev.debug = false
            registries.acme.index = "{index}"
            source.acme = {{ registry = "{index}", replace-with = "folder" }}
            source.folder.directory = "{self.registry}"
        """)

    def build(self, folder):
        self.run("cargo package --no-verify --exclude-lockfile --target-dir ../built", folder)
        (crate,) = folder.parent.glob("built/package/*.crate")
        with tarfile.open(crate) as archive:
            archive.extractall(self.registry)
        (self.registry / crate.stem / ".cargo-checksum.json").write_text('{"files": {}}')

    def install(self, **versions):
        manifest = self.consumer / "Cargo.toml"
        for name, version in versions.items():
            self.uninstall(name := name.replace("_", "-"))
            line = f'{name} = {{ version = "={version}", registry = "acme" }}'
            text = manifest.read_text().replace("[dependencies]", f"[dependencies]\n{line}")
            manifest.write_text(text)

    def uninstall(self, name):
        self.run(f"sed -i.old '/^{name} /d' Cargo.toml")


ECOSYSTEMS = {it.language: it for it in (Python, TypeScript, Rust)}
