"""Which parts of a runtime may import which, alike in the three languages."""

import posixpath
import re
import subprocess
import sys

import pytest

from support import ROOT

SUFFIXES = {"python": ".py", "typescript": ".ts", "rust": ".rs"}
# Rust's `http` crate holds only the types of headers, which gRPC's metadata uses too.
HTTP_LIBRARIES = {
    *("aiohttp", "h11", "httpcore", "httptools", "httpx", "pyqwest", "starlette", "uvicorn"),
    *("node:http", "node:http2", "node:https", "undici"),
    *("axum", "http_body_util", "hyper", "hyper_util", "reqwest"),
}
GRPC_LIBRARIES = {"grpc", "@grpc/grpc-js", "tonic"}
# The files that put a side together, or that are themselves callers of some web service.
SERVER_WIRING = "server/(http|grpc|app|serving|jwks|index|mod|__init__)"
CLIENT_CORE = r"client/(channel|endpoints|errors|retry|run|snapshots|transport)\."
RULES = {
    "core/": "client|server|engine|skills|directory|HTTP",
    # Only the files that the gRPC client and server share may use the optional library.
    "core/(?!grpc|protobuf)": "GRPC|core/(grpc|protobuf)",
    "client/": "server|engine",
    CLIENT_CORE: "client/(http|grpc)|HTTP|GRPC",
    "client/(?!http/|builder|options)": "HTTP",
    "skills/client/": "server|engine|skills/server",
    "server/": "engine|skills|directory",
    f"(?!{SERVER_WIRING})server/": "server/(http|grpc)|HTTP|GRPC",
    "server/http/": "server/grpc|GRPC",
    "server/grpc/": "server/http",
    "engine/": "server/(http|grpc)|skills|directory",
}


def python_imports(folder, text):
    for dots, module, names in re.findall(r"^ *from (\.*)([\w.]*) import (\([^)]*|.*)", text, re.M):
        base = posixpath.join(folder, *[".."] * (len(dots) - 1)) if dots else ""
        path = posixpath.join(base, module.replace(".", "/"))
        yield from (posixpath.join(path, name) for name in re.findall(r"\w+|\*", names))
    yield from (name.replace(".", "/") for name in re.findall(r"^ *import ([\w.]+)", text, re.M))


def typescript_imports(folder, text):
    for name in re.findall(r"(?:from |import\()\"([^\"]+)\"", text):
        yield posixpath.join(folder, name.removesuffix(".js")) if name[0] == "." else name


def rust_imports(folder, text):
    code = re.sub(r"//.*", "", text)
    for path, group in re.findall(r"(?<![\w:])((?:\w+::)+)(\{[^;]*|\w*)", code):
        path = re.sub(r"^crate/", "", path.replace("::", "/"))
        path = re.sub(r"^super/", f"{folder}/", path).replace("super/", "../")
        yield from (path + name.replace("::", "/") for name in re.findall(r"[\w:]+", group))


def imports(language, name, text):
    read = {"python": python_imports, "typescript": typescript_imports, "rust": rust_imports}
    for target in map(posixpath.normpath, read[language](posixpath.dirname(name), text)):
        library = {target, target.partition("/")[0]}
        yield "HTTP" if library & HTTP_LIBRARIES else "GRPC" if library & GRPC_LIBRARIES else target


def breaches(language, name, text):
    return {
        f"{name} imports {target}"
        for importer, forbidden in RULES.items()
        if re.match(importer, name)
        for target in imports(language, name, text)
        if re.match(rf"({forbidden})(/|$)", target)
    }


def test_no_part_imports_what_it_must_not(language):
    root = ROOT / "runtime" / language
    files = {it.relative_to(root).as_posix(): it for it in root.rglob("*" + SUFFIXES[language])}

    assert len(files) > 50
    assert not [
        it for name, file in files.items() for it in breaches(language, name, file.read_text())
    ]


@pytest.mark.parametrize(
    ("kind", "name", "text"),
    [
        ("python", "client/run.py", "from ..server import Server"),
        ("python", "client/run.py", "from .. import engine"),
        ("python", "server/pipeline.py", "import uvicorn"),
        ("typescript", "server/pipeline.ts", 'import { Router } from "./http/router.js";'),
        ("typescript", "core/call.ts", 'await import("node:http");'),
        ("rust", "server/pipeline.rs", "use super::{Budget, http::Router};"),
        ("rust", "server/rate.rs", "fn respond() -> axum::response::Response {}"),
        ("rust", "client/run.rs", "use crate::server::Server;"),
    ],
)
def test_a_breach_is_found(kind, name, text):
    assert breaches(kind, name, text)


def test_a_python_caller_loads_no_server_until_it_names_one():
    program = """
import sys
from a2a_bindings import Client, SkillClient
assert not {"a2a_bindings.engine", "a2a_bindings.server", "joserfc"} & set(sys.modules)
from a2a_bindings import *
assert Agent and Directory and serve and SkillAgent
assert not hasattr(sys.modules["a2a_bindings"], "Nothing")
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)
