"""Measures how much of the right code a first prompt shows, and what a review costs."""

import argparse
import tempfile
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

# The lint runs without it.
from tokenizers import Tokenizer  # type: ignore[import-not-found, unused-ignore]

from changes import stage
from judge import Result, measure, review
from packages import HELD_OUT, PACKAGES, TUNING, release
from report import print_misses, print_table
from seats import Seats
from truth import changes

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The most lines in the hunks of a small change, their context included.
SMALL_CHANGE_LINES = 30


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench-uses", description=__doc__)
    add = parser.add_argument
    add("binaries", nargs="+", type=Path, help="each is compared with the first")
    add("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    add("--half", choices=(TUNING, HELD_OUT), help="review only this half")
    add("--language", choices=sorted({package.language for package in PACKAGES}))
    add("--misses", action="store_true", help="list the last binary's tuning misses")
    add("--keep", type=Path, metavar="DIR", help="write the tuning prompts there")
    arguments = parser.parse_args()
    for binary in arguments.binaries:
        if not binary.is_file():
            parser.error(f"{binary} is not a file")
    return arguments


def token_counter(cache: Path) -> Callable[[str], int]:
    file = cache / f"{TOKENIZER.replace('/', '-')}.json"
    if not file.exists():
        cache.mkdir(parents=True, exist_ok=True)
        Tokenizer.from_pretrained(TOKENIZER).save(str(file))
    tokenizer = Tokenizer.from_file(str(file))

    # The three voters are sent the same text.
    @lru_cache(maxsize=16)
    def count(text: str) -> int:
        return len(tokenizer.encode_batch_fast([text], add_special_tokens=False)[0])

    return count


def keep(folder: Path, results: list[Result]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for result in results:
        if result.package.half == TUNING:
            name = f"{result.package.name}-{result.change.newer}-{result.change.path}"
            (folder / f"{name.replace('/', '-')}.txt").write_text(result.prompt)


def main() -> None:
    arguments = parse_arguments()
    cache = arguments.cache.resolve()
    tokens = token_counter(cache)
    chosen = [
        (package, change)
        for package in PACKAGES
        if arguments.half in (None, package.half)
        and arguments.language in (None, package.language)
        for change in changes(cache, package)
    ]

    seats = Seats()
    runs: list[tuple[Path, list[Result]]] = [(path, []) for path in arguments.binaries]
    for package, change in chosen:
        older = release(cache, package, change.older)
        newer = release(cache, package, change.newer)
        with tempfile.TemporaryDirectory() as checkout:
            hunks = stage(older, newer, change.path, Path(checkout))
            for binary, results in runs:
                ask = partial(review, binary.resolve(), Path(checkout), seats)
                calls = ask(debates=False)
                debated = ask(debates=True) if len(hunks) <= SMALL_CHANGE_LINES else []
                results.append(measure(package, change, hunks, calls, debated, tokens))

    print(f"Seats are scripted. Tokens are counted with {TOKENIZER}.")
    for number, (binary, results) in enumerate(runs, 1):
        print(f"\n{number}. {binary}\n")
        print_table(results, runs[0][1] if number > 1 else None)
        if arguments.keep:
            keep(arguments.keep / str(number), results)
    if arguments.misses:
        print_misses(runs[-1][1])


if __name__ == "__main__":
    main()
