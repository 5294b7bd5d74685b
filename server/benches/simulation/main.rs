//! A seeded simulation: scripted seats of known character, through the real pipeline without HTTP
//! or SQLite.
//!
//! It shows what the rule and the labels do under stated assumptions, and nothing about any real
//! model. The one argument is how many times each starter case is reviewed by each panel.
#![allow(clippy::unwrap_used)]

mod labels;
mod pipeline;

use std::process::ExitCode;

use pipeline::{Panel, Sample};
use rules::{VerdictKind, reading::Vote, scoreboard::replay::Errors, verdict::Outcome};
use scripted::character::Character;

const ROUNDS: usize = 100;
const HERDING: f64 = 0.8;

fn main() -> ExitCode {
    let rounds = std::env::args()
        .find_map(|word| word.parse().ok())
        .unwrap_or(ROUNDS);
    let samples = Sample::starter();
    let defective = samples
        .iter()
        .filter(|sample| sample.change.defect.is_some())
        .count();
    println!(
        "A simulation with scripted seats. It assumes:
- {} model-labelled starter cases, {defective} with one defect, each reviewed {rounds} times by each panel as a new change
- the default rule, with no judge, and an audit that finds nothing
- seats that behave by the chances below, never fail to answer, and are not swayed by argument
- debate tells true findings from false ones as well as `nods` and `denies` say, which is what the rule gains from
- no person rules on anything, so a dissent's fate is from the facts and its peers alone\n",
        samples.len()
    );
    let is_met = labels::report(&samples, rounds);

    println!(
        "\nThree voters. A herding seat shares each draw with the others {:.0}% of the time.",
        HERDING * 100.0
    );
    println!(
        "The single reviewer is the first seat. It and the majority go by first votes, and hold without one."
    );
    for (name, third) in [
        ("Three careful", Character::CAREFUL),
        ("Two careful, one inventive", Character::INVENTIVE),
    ] {
        for (manner, herding) in [("independent", 0.0), ("herding", HERDING)] {
            let seats = [
                ("a", Character::CAREFUL),
                ("b", Character::CAREFUL),
                ("c", third),
            ];
            let panel = Panel::of(&seats.map(|(model, character)| {
                (
                    model,
                    Character {
                        herding,
                        ..character
                    },
                )
            }));
            println!(
                "\n{:40}{:24}{:24}Holds",
                format!("{name}, {manner}"),
                "False blocks",
                "Missed defects"
            );
            compare_deciders(&panel, &samples, rounds);
        }
    }
    if is_met {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn compare_deciders(panel: &Panel, samples: &[Sample], rounds: usize) {
    let runs = samples
        .iter()
        .cycle()
        .take(samples.len() * rounds)
        .enumerate();
    let runs: Vec<_> = runs
        .map(|(occasion, sample)| (sample.truth, panel.review(sample, occasion)))
        .collect();
    let print = |name: &str, decide: &dyn Fn(&Outcome) -> VerdictKind| {
        let errors = Errors::of(
            runs.iter()
                .map(|(truth, outcome)| (*truth, Some(decide(outcome)))),
        );
        let [blocks, misses, holds] = errors.rates().map(|(_, rate)| {
            let rate = rate.unwrap();
            format!(
                "{:4.1}% ({:.1}–{:.1})",
                rate.rate * 100.0,
                rate.low * 100.0,
                rate.high * 100.0
            )
        });
        println!("  {name:38}{blocks:24}{misses:24}{holds}");
    };
    print("a single reviewer", &|outcome| majority(outcome, 1));
    print("a plain majority", &|outcome| majority(outcome, 3));
    print("the rule", &|outcome| outcome.verdict.kind());
}

fn majority(outcome: &Outcome, seats: usize) -> VerdictKind {
    let casts = outcome.parts[0].ballots[..seats]
        .iter()
        .flat_map(|ballot| &ballot.cast);
    let wins = |vote| casts.clone().filter(|cast| cast.vote == vote).count() * 2 > seats;
    match (wins(Vote::Fail), wins(Vote::Pass)) {
        (true, _) => VerdictKind::Block,
        (_, true) => VerdictKind::Merge,
        _ => VerdictKind::Hold,
    }
}
