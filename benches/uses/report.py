"""Prints the results as Markdown tables."""

import math

from judge import Result
from packages import HELD_OUT, TUNING

COLUMNS = (
    "Half",
    "Language",
    "Changes",
    "Uses shown",
    "Of those outside the hunks",
    "Of those in other files",
    "Right passages of other files",
    "First prompt: median, p90, max",
    "Beyond the diff: median, max",
    "Clean review: median, p90",
    "Small changes",
    "Their debated review: median, p90",
)


def print_table(results: list[Result], first: list[Result] | None) -> None:
    """`first` has another binary's results for the same changes, in the same order."""
    header = [*COLUMNS, *(["First prompt no larger"] if first else [])]
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    languages = dict.fromkeys(result.package.language for result in results)
    for half in (TUNING, HELD_OUT, "both"):
        for language in (*languages, "all"):
            chosen = [
                index
                for index, result in enumerate(results)
                if half in (result.package.half, "both")
                and language in (result.package.language, "all")
            ]
            if not chosen:
                continue
            row = [half, language, *cells([results[index] for index in chosen])]
            if first:
                no_larger = sum(
                    results[index].prompt_tokens <= first[index].prompt_tokens
                    for index in chosen
                )
                row.append(share(no_larger, len(chosen)))
            print(f"| {' | '.join(row)} |")


def cells(results: list[Result]) -> list[str]:
    uses = sum(len(result.change.uses) for result in results)
    missed = sum(len(result.missed) for result in results)
    outside = [u not in r.missed for r in results for u in r.outside_hunks]
    elsewhere = [
        use not in result.missed
        for result in results
        for use in result.change.uses
        if use.path != result.change.path
    ]
    reviews = [result.review_tokens for result in results]
    debated = [result.debated_tokens for result in results if result.debated_tokens]
    passages = sum(result.passages for result in results)
    namesakes = sum(len(result.namesakes) for result in results)
    return [
        str(len(results)),
        share(uses - missed, uses),
        share(sum(outside), len(outside)),
        share(sum(elsewhere), len(elsewhere)),
        share(passages - namesakes, passages),
        percentiles([result.prompt_tokens for result in results], 50, 90, 100),
        percentiles([result.beyond_tokens for result in results], 50, 100),
        percentiles(reviews, 50, 90),
        str(len(debated)),
        percentiles(debated, 50, 90) if debated else "none",
    ]


def share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} ({part}/{whole})" if whole else "none"


def percentiles(values: list[int], *ranks: int) -> str:
    """By nearest rank, so that each figure is that of a real change."""
    ordered = sorted(values)
    picked = (ordered[math.ceil(len(ordered) * rank / 100) - 1] for rank in ranks)
    return " / ".join(f"{value:,}" for value in picked)


def print_misses(results: list[Result]) -> None:
    for result in results:
        if result.package.half == TUNING and (result.missed or result.namesakes):
            print(f"\n{result.package.name} {result.change.newer} {result.change.path}")
            for use in result.missed:
                print(f"  {use.definition}  {use.path}:{use.line}  {use.text}")
            for first, *rest in result.namesakes:
                print(f"  namesake  {first.path}:{first.number}, {1 + len(rest)} lines")
