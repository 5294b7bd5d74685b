"""Finds the edits that a release made, and stages one as a branch to review."""

import ast
import hashlib
import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from git import commit, git
from packages import Package

MOST_CHANGED_LINES = 150
SUFFIXES = {
    "Python": (".py",),
    "Rust": (".rs",),
    "TypeScript": (".ts",),
    "C": (".c", ".h"),
}
TEST = re.compile(r"(^|[/_.])(tests?|spec)[/_.]")
# Strings are matched too, so that a comment's mark inside one is passed over.
STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
HASH_COMMENT = re.compile(rf"({STRING})|#[^\n]*")
SLASH_COMMENT = re.compile(rf"({STRING})|//[^\n]*|/\*[\s\S]*?\*/")
HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


@dataclass(frozen=True)
class Edit:
    """What a release did to one file. Lines are counted from 0, as in LSP."""

    path: str
    old: str
    new: str
    removed_code: list[int]
    added_code: list[int]


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def edits(package: Package, older: Path, newer: Path) -> list[Edit]:
    """Edits of a usual size to the library's code, in an order that nobody chose."""
    found = []
    for path in git(newer, "ls-files", "--", *package.code).splitlines():
        is_source = path.endswith(SUFFIXES[package.language]) and not TEST.search(path)
        if not is_source or not (older / path).exists():
            continue
        old, new = read(older / path), read(newer / path)
        if old == new:
            continue
        removed, added = differences(old.split("\n"), new.split("\n"))
        if len(removed) + len(added) > MOST_CHANGED_LINES:
            continue
        old_code, new_code = code_lines(path, old), code_lines(path, new)
        removed, added = differences(old_code, new_code)
        removed = [line for line in removed if old_code[line]]
        added = [line for line in added if new_code[line]]
        if removed or added:
            found.append(Edit(path, old, new, removed, added))
    return sorted(found, key=lambda edit: hashlib.sha256(edit.path.encode()).digest())


def differences(old: list[str], new: list[str]) -> tuple[list[int], list[int]]:
    removed: list[int] = []
    added: list[int] = []
    for kind, *bounds in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            removed.extend(range(*bounds[:2]))
            added.extend(range(*bounds[2:]))
    return removed, added


def code_lines(path: str, text: str) -> list[str]:
    """The file's lines, with comments and docstrings blanked."""
    is_python = path.endswith(".py")
    comment = HASH_COMMENT if is_python else SLASH_COMMENT
    code = comment.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    lines = [line.rstrip() for line in code.split("\n")]
    for node in ast.walk(ast.parse(text if is_python else "")):
        match node:
            case ast.Expr(value=ast.Constant(value=str()), end_lineno=int(end)):
                lines[node.lineno - 1 : end] = [""] * (end - node.lineno + 1)
    return lines


def stage(older: Path, newer: Path, path: str, folder: Path) -> set[int]:
    """Makes a checkout whose branch is the newer release, and whose `main` lacks only
    this file's edit. Returns the new lines that the diff's hunks cover, from 1."""
    git(newer, "clone", "--quiet", "--shared", ".", str(folder))
    (folder / path).write_bytes((older / path).read_bytes())
    commit(folder, "Start")
    git(folder, "switch", "--quiet", "--create", "change")
    (folder / path).write_bytes((newer / path).read_bytes())
    commit(folder, f"Update {Path(path).name}")
    return {
        line
        for start, count in HUNK.findall(git(folder, "diff", "main", "change"))
        for line in range(int(start), int(start) + int(count or 1))
    }
