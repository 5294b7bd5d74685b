"""Has a binary review one change, and measures what it sent to the seats."""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from packages import Package
from rows import Row, rows
from seats import Call, Seats
from truth import Change, Use


@dataclass(frozen=True)
class Result:
    package: Package
    change: Change
    prompt: str
    outside_hunks: list[Use]
    missed: list[Use]
    prompt_tokens: int
    beyond_tokens: int
    review_tokens: int


def review(binary: Path, checkout: Path, seats: Seats) -> list[Call]:
    seats.calls = []
    with tempfile.TemporaryDirectory() as home:
        settings = Path(home, "settings.toml")
        settings.write_text(seats.settings())
        arguments = ["--base", "main", "--config", str(settings), "--format", "json"]
        done = subprocess.run(
            [str(binary), "review", "--repo", "bench/uses", *arguments],
            cwd=checkout,
            # A fresh ledger, since a used one would answer without calling a seat.
            env={
                "PATH": os.environ["PATH"],
                "HOME": home,
                "EMPANEL_DATA": f"{home}/data",
            },
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
    # The tokens of a review that failed, or asked again, are not those of a clean one.
    kinds = Counter(call.kind for call in seats.calls)
    if done.returncode or kinds["review"] != 3 or not kinds["audit"]:
        problem = f"exit code {done.returncode}, calls {dict(kinds)}"
        sys.exit(f"{binary}: no clean review ({problem})\n{done.stdout}{done.stderr}")
    return seats.calls


def measure(
    package: Package,
    change: Change,
    hunks: set[int],
    calls: list[Call],
    tokens: Callable[[str], int],
) -> Result:
    prompt = next(call.prompt for call in calls if call.kind == "review")
    # A removed row has the number of a line in the old file.
    present = [row for row in rows(prompt) if row.marker != "-"]

    def is_in_hunks(path: str, line: int) -> bool:
        return path == change.path and line in hunks

    beyond = [str(row) for row in present if not is_in_hunks(row.path, row.number)]
    return Result(
        package,
        change,
        prompt,
        outside_hunks=[u for u in change.uses if not is_in_hunks(u.path, u.line)],
        missed=[u for u in change.uses if not any(shows(row, u) for row in present)],
        prompt_tokens=tokens(prompt),
        beyond_tokens=tokens("\n".join(beyond)),
        # Providers bill the reply's schema as input too.
        review_tokens=sum(tokens(call.prompt) + tokens(call.schema) for call in calls),
    )


def shows(row: Row, use: Use) -> bool:
    if (row.path, row.number) != (use.path, use.line):
        return False
    # The scrubber rewrites a line that holds an address or a credential.
    start, redacted, _ = row.code.strip().partition("[redacted")
    return use.text.startswith(start) if redacted else use.text == start
