"""Reads the numbered rows of code back out of a prompt."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

HEADING = re.compile(r"diff --git a/.+ b/(.+)|File (.+):")
FENCE = re.compile(r"(BEGIN|END) [0-9a-f]+")
ROW = re.compile(r"(\d+) ([ +-])(.*)")
DOCUMENT = re.compile(r"(.*/)?(README|CONTRIBUTING|AGENTS|REVIEW)(\.(md|rst|txt))?")


@dataclass(frozen=True)
class Row:
    path: str
    number: int
    marker: str
    code: str

    def __str__(self) -> str:
        return f"{self.number} {self.marker}{self.code}"


def rows(prompt: str) -> Iterator[Row]:
    """Leaves out documents, which have a heading of another form or a known name."""
    path = None
    for line in prompt.split("\n"):
        if heading := HEADING.fullmatch(line):
            path = heading[1] or heading[2]
        elif FENCE.fullmatch(line):
            path = None
        elif (row := ROW.fullmatch(line)) and path and not DOCUMENT.fullmatch(path):
            yield Row(path, int(row[1]), row[2], row[3])


def passages(shown: Iterable[Row]) -> list[list[Row]]:
    """Cuts the rows wherever the file changes or lines are left out."""
    found: list[list[Row]] = []
    for row in shown:
        last = found[-1][-1] if found else None
        if last and last.path == row.path and 0 <= row.number - last.number <= 1:
            found[-1].append(row)
        else:
            found.append([row])
    return found
