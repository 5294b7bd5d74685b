"""Asks a language server which definitions an edit changed, and where they are used."""

import hashlib
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import islice, pairwise
from pathlib import Path
from urllib.parse import unquote, urlparse

from changes import Edit, code_lines, edits, read
from lsp import Json, Server
from packages import Package, release
from resolvers import resolver

CHANGES_FOR_EACH_PACKAGE = 16
MOST_USES = 10
# Raise it with any change to how the truth is found, since the truth is cached.
VERSION = 3

# LSP's kinds of symbol. Servers report a type alias as a variable or a type parameter.
FUNCTIONS = {6, 9, 12}
TYPES = {5, 10, 11, 23, 26}
VALUES = {13, 14}
WORD = re.compile(r"[A-Za-z_]\w*")


@dataclass(frozen=True)
class Use:
    definition: str
    path: str
    line: int
    text: str


@dataclass(frozen=True)
class Change:
    older: str
    newer: str
    path: str
    uses: list[Use]
    # By path, each line that uses what the edit changed, or defines what it uses.
    related: dict[str, list[int]]


@dataclass(frozen=True)
class Definition:
    # With the names of what encloses it, which is how it is known in both versions.
    name: str
    lines: range
    position: Json


def changes(cache: Path, package: Package) -> list[Change]:
    key = hashlib.sha256(f"{VERSION} {package}".encode()).hexdigest()[:12]
    file = cache / "truth" / f"{package.name.replace('/', '-')}-{key}.json"
    if not file.exists():
        found = islice(resolve(cache, package), CHANGES_FOR_EACH_PACKAGE)
        text = json.dumps([asdict(change) for change in found], indent=1)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    return [load(change) for change in json.loads(file.read_text())]


def load(change: Json) -> Change:
    uses = (Use(**use) for use in change["uses"])
    kept = [use for use in uses if not is_declaration(use)]
    return Change(
        change["older"], change["newer"], change["path"], kept, change["related"]
    )


def is_declaration(use: Use) -> bool:
    """Pyright lists a function's overloads among its references."""
    name = use.definition.split(" > ")[-1]
    return use.text.removeprefix("async ").startswith(f"def {name}(")


def resolve(cache: Path, package: Package) -> Iterator[Change]:
    for older, newer in pairwise(package.versions.split()):
        tree = release(cache, package, newer)
        candidates = edits(package, release(cache, package, older), tree)
        if not candidates:
            continue
        print(f"Resolving {package.name} {newer}", file=sys.stderr)
        with resolver(package, tree) as server:
            for edit in candidates:
                if uses := uses_of_changed(server, edit):
                    related = related_lines(server, edit)
                    yield Change(older, newer, edit.path, uses, related)


def uses_of_changed(server: Server, edit: Edit) -> list[Use]:
    with server.opened(edit.path, edit.old) as document:
        before = definitions(server, document, edit.old)
    with server.opened(edit.path, edit.new) as document:
        after = definitions(server, document, edit.new)
        changed = innermost(before, edit.removed_code)
        changed |= innermost(after, edit.added_code)
        uses = []
        for name in sorted(changed & {definition.name for definition in before}):
            # Overloads share a name, and count as one definition.
            places = {
                place
                for definition in after
                if definition.name == name
                for place in references(server, document, definition)
            }
            places -= {
                (edit.path, definition.position["line"])
                for definition in after
                if definition.name == name
            }
            if len(places) <= MOST_USES:
                for path, line in sorted(places):
                    text = read(server.root / path).split("\n")[line]
                    uses.append(Use(name, path, line + 1, text.strip()))
        return uses


def related_lines(server: Server, edit: Edit) -> dict[str, list[int]]:
    """Any symbol around a changed line counts as changed: a field, or its class."""
    with server.opened(edit.path, edit.old) as document:
        before = definitions(server, document, edit.old, every_kind=True)
    with server.opened(edit.path, edit.new) as document:
        after = definitions(server, document, edit.new, every_kind=True)
        changed = around(before, edit.removed_code) | around(after, edit.added_code)
        places = {
            place
            for definition in after
            if definition.name in changed
            for place in references(server, document, definition, declarations=True)
        }
        lines = code_lines(edit.path, edit.new)
        for line in edit.added_code:
            for word in WORD.finditer(lines[line]):
                position = {"line": line, "character": word.start()}
                found = server.request(
                    "textDocument/definition", textDocument=document, position=position
                )
                places.update(places_in(server, found))
    related: dict[str, list[int]] = {}
    for path, line in sorted(places):
        related.setdefault(path, []).append(line + 1)
    return related


def definitions(
    server: Server, document: Json, text: str, every_kind: bool = False
) -> list[Definition]:
    lines = text.split("\n")

    def walk(symbols: list[Json], prefix: str, is_nested: bool) -> Iterator[Definition]:
        for symbol in symbols:
            name, kind, span = symbol["name"], symbol["kind"], symbol["range"]
            # Rust keeps unit tests in the file that they test.
            if name in ("test", "tests"):
                continue
            position = symbol["selectionRange"]["start"]
            # A server makes up names for callbacks, and nothing can refer to those.
            is_named = lines[position["line"]].startswith(name, position["character"])
            # A local variable or a field is a part of what encloses it.
            is_value = kind in VALUES and not is_nested
            counts = is_named and (every_kind or kind in FUNCTIONS | TYPES or is_value)
            if counts:
                held = range(span["start"]["line"], span["end"]["line"] + 1)
                yield Definition(prefix + name, held, position)
            children = symbol.get("children") or []
            encloses = is_nested or kind in FUNCTIONS | TYPES | VALUES
            yield from walk(children, f"{prefix}{name} > ", encloses)

    symbols = server.request("textDocument/documentSymbol", textDocument=document)
    return list(walk(symbols or [], "", False))


def around(found: list[Definition], lines: list[int]) -> set[str]:
    return {one.name for one in found if any(line in one.lines for line in lines)}


def innermost(found: list[Definition], lines: list[int]) -> set[str]:
    holders = ([one for one in found if line in one.lines] for line in lines)
    return {min(held, key=lambda one: len(one.lines)).name for held in holders if held}


def references(
    server: Server, document: Json, definition: Definition, declarations: bool = False
) -> Iterator[tuple[str, int]]:
    locations = server.request(
        "textDocument/references",
        textDocument=document,
        position=definition.position,
        context={"includeDeclaration": declarations},
    )
    return places_in(server, locations)


def places_in(
    server: Server, locations: list[Json] | None
) -> Iterator[tuple[str, int]]:
    """Those that are in the package, by path and line from 0."""
    for location in locations or []:
        file = Path(unquote(urlparse(location["uri"]).path))
        if file.is_relative_to(server.root):
            yield str(file.relative_to(server.root)), location["range"]["start"]["line"]
