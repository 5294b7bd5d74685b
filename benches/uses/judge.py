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
from rows import Row, passages, rows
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
    # The passages of other files that the prompt shows, and those that are namesakes.
    passages: int
    namesakes: list[list[Row]]
    # Of a review with lookups and a debate, which only a small change is given.
    debated_tokens: int | None


def review(binary: Path, checkout: Path, seats: Seats, debates: bool) -> list[Call]:
    seats.calls, seats.debates = [], debates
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
    expected = {"review": 6, "debate": 3} if debates else {"review": 3}
    if done.returncode or kinds != {**expected, "audit": 1, "summary": 1}:
        problem = f"exit code {done.returncode}, calls {dict(kinds)}"
        sys.exit(f"{binary}: no clean review ({problem})\n{done.stdout}{done.stderr}")
    return seats.calls


def measure(
    package: Package,
    change: Change,
    hunks: set[int],
    calls: list[Call],
    debated: list[Call],
    tokens: Callable[[str], int],
) -> Result:
    prompt = next(call.prompt for call in calls if call.kind == "review")
    # A removed row has the number of a line in the old file.
    present = [row for row in rows(prompt) if row.marker != "-"]

    def is_in_hunks(path: str, line: int) -> bool:
        return path == change.path and line in hunks

    def input_tokens(calls: list[Call]) -> int:
        # Providers bill the reply's schema as input too.
        return sum(tokens(call.prompt) + tokens(call.schema) for call in calls)

    def is_related(row: Row) -> bool:
        return row.number in change.related.get(row.path, ())

    elsewhere = passages(row for row in present if row.path != change.path)
    beyond = [str(row) for row in present if not is_in_hunks(row.path, row.number)]
    return Result(
        package,
        change,
        prompt,
        outside_hunks=[u for u in change.uses if not is_in_hunks(u.path, u.line)],
        missed=[u for u in change.uses if not any(shows(row, u) for row in present)],
        prompt_tokens=tokens(prompt),
        beyond_tokens=tokens("\n".join(beyond)),
        review_tokens=input_tokens(calls),
        passages=len(elsewhere),
        namesakes=[shown for shown in elsewhere if not any(map(is_related, shown))],
        debated_tokens=input_tokens(debated) if debated else None,
    )


def shows(row: Row, use: Use) -> bool:
    if (row.path, row.number) != (use.path, use.line):
        return False
    # The scrubber rewrites a line that holds an address or a credential.
    start, redacted, _ = row.code.strip().partition("[redacted")
    return use.text.startswith(start) if redacted else use.text == start
