"""Starts each language's server, and waits until it knows the whole package.

A server that is asked sooner answers with some of the uses, and no error.
"""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from changes import read
from git import git
from lsp import Json, Server
from packages import Package


@contextmanager
def resolver(package: Package, release: Path) -> Iterator[Server]:
    command, start = {
        "Python": ("pyright-langserver --stdio", start_pyright),
        "Rust": ("rust-analyzer", start_rust_analyzer),
        "TypeScript": ("typescript-language-server --stdio", start_typescript),
        "C": ("clangd --background-index -j=1 --limit-references=0", start_clangd),
    }[package.language]
    # Servers need files of their own in the tree, so they get a copy.
    with tempfile.TemporaryDirectory() as name:
        root = Path(name).resolve()
        git(release, "clone", "--quiet", "--shared", ".", str(root))
        server = Server(command.split(), root, package.language.lower())
        try:
            start(server, package)
            yield server
        finally:
            server.stop()


def start_pyright(server: Server, package: Package) -> None:
    settings = {"extraPaths": package.code, "typeCheckingMode": "off"}
    (server.root / "pyrightconfig.json").write_text(json.dumps(settings))
    server.initialize({})
    server.notify("workspace/didChangeConfiguration", settings={})
    server.wait_for(
        lambda message: bool(re.search(r"Found \d+ source files", str(message)))
    )


def start_rust_analyzer(server: Server, package: Package) -> None:
    # Build scripts and procedural macros would compile every dependency.
    server.initialize(
        {
            "cargo": {"buildScripts": {"enable": False}, "features": "all"},
            "procMacro": {"enable": False},
            "cachePriming": {"enable": False},
            "diagnostics": {"enable": False},
            "checkOnSave": False,
        }
    )
    status = server.wait_for(lambda message: bool(params(message).get("quiescent")))
    if params(status)["health"] != "ok":
        raise RuntimeError(f"rust-analyzer, on {package.name}: {params(status)}")


def start_typescript(server: Server, package: Package) -> None:
    options = {"target": "esnext", "module": "preserve", "strict": True, "types": []}
    settings = {"compilerOptions": options, "include": package.code}
    (server.root / "tsconfig.json").write_text(json.dumps(settings))
    # Without the syntax server, requests wait until the project has loaded.
    server.initialize(
        {
            "tsserver": {"useSyntaxServer": "never"},
            "disableAutomaticTypingAcquisition": True,
        }
    )


def start_clangd(server: Server, package: Package) -> None:
    files = git(server.root, "ls-files", "*.c").splitlines()
    commands = [
        {
            "directory": str(server.root),
            "file": file,
            "arguments": ["cc", *package.c_flags, "-c", file],
        }
        for file in files
    ]
    (server.root / "compile_commands.json").write_text(json.dumps(commands))
    server.initialize({})
    # Indexing starts when the first file is opened.
    with server.opened(files[0], read(server.root / files[0])):
        server.wait_for(
            lambda message: params(message).get("value", {}).get("kind") == "end"
        )


def params(message: Json) -> Json:
    found: Json = message.get("params") or {}
    return found
