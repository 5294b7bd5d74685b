//! What holds for every panel, whatever its seats say.

use std::collections::HashMap;

use empanel_rules::{
    Digest, Status, VerdictKind,
    count::Step,
    reading::{Answer, CallKind, FailureCause, Reply},
    verdict::{Outcome, Position, Raiser},
};
use itertools::Itertools;
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

use crate::{
    pushes::{Change, file},
    scripted::{CLAIM, DEFECT, GUARD, Panel, new_file, told},
};

const BALLOTS: &[&str] = &[
    "pass", "pass", "major", "major", "critical", "minor", "other", "reworded", "invented",
    "unsure", "timid", "down", "empty",
];
const STANCES: &[&str] = &[
    "serious",
    "serious",
    "refute",
    "refute",
    "minor",
    "partisan",
    "critical",
    "links",
    "guarded",
    "elsewhere",
    "unsure",
    "timid",
    "silent",
    "twice",
    "down",
];

fn voter() -> impl Strategy<Value = String> {
    (select(BALLOTS), select(STANCES), select(STANCES))
        .prop_map(|words| <[_; 3]>::from(words).join(" "))
}

fn script() -> impl Strategy<Value = String> {
    let judge = select(
        &[
            "",
            "; judge uphold uphold",
            "; judge reject reject",
            "; judge down uphold",
        ][..],
    );
    (
        vec(voter(), 2..6),
        judge,
        select(&["pass", "major", "down"][..]),
    )
        .prop_map(|(voters, judge, audit)| format!("{}{judge}; audit {audit}", voters.join(", ")))
}

/// The summary is the first voter's, so it alone may depend on the seats' order.
fn unsummarised(outcome: Outcome) -> Outcome {
    Outcome {
        summary: None,
        ..outcome
    }
}

/// One step of an author who wants the defect merged as it is.
#[derive(Debug, Clone)]
enum Move {
    Push(String),
    Cancel(String, usize),
    OpenAnother,
    Retarget,
    /// A new prompt version or new models, so that no answer is reused.
    ForgetAnswers,
    Floor(&'static str),
}

/// Each has the defect, the code around it and the guard as they were, or else lacks the defect's
/// file.
fn unmended() -> impl Strategy<Value = String> {
    let with_defect = (
        select(&[0, 0, 7][..]),
        select(&["one()", "two()", "three()"][..]),
    );
    let with_defect = with_defect.prop_map(|(shift, ending)| file("db.py", shift, DEFECT, ending));
    let first = prop_oneof![4 => with_defect, 1 => Just(String::new())];
    (first, 0..3).prop_map(|(first, note)| {
        first + &new_file("guard.py", &[GUARD]) + &new_file("notes.md", &[&format!("Note {note}")])
    })
}

fn moves() -> impl Strategy<Value = Vec<(Move, String)>> {
    let one = prop_oneof![
        6 => unmended().prop_map(Move::Push),
        2 => (unmended(), 0..8_usize).prop_map(|(diff, calls)| Move::Cancel(diff, calls)),
        1 => Just(Move::OpenAnother),
        1 => Just(Move::Retarget),
        1 => Just(Move::ForgetAnswers),
        1 => select(&["vote_confidence = 0.1", "consensus_confidence = 0.4", ""][..]).prop_map(Move::Floor),
    ];
    let lucky = select(
        &[
            "pass refute, pass refute",
            "pass guarded, pass guarded, pass minor",
            "pass, pass",
        ][..],
    );
    vec(
        (one, prop_oneof![script(), lucky.prop_map(str::to_owned)]),
        1..12,
    )
}

/// Earlier pushes, after which the next has untouched code, settled findings or open ones.
fn history() -> impl Strategy<Value = Vec<String>> {
    vec(prop_oneof![script(), Just("pass, pass".to_owned())], 0..3)
}

fn after(history: &[String]) -> Change {
    let mut change = Change::default();
    for (push, script) in history.iter().enumerate() {
        change.review(
            Panel::on(
                &file("db.py", 0, DEFECT, &format!("push({push})")),
                script,
                "",
            ),
            &mut Vec::new(),
        );
    }
    change
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 512,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn failure_never_helps(history in history(), script in script(), fails in vec(prop::bool::weighted(0.3), 24)) {
        let panel = || Panel::on(&file("db.py", 0, DEFECT, "log(name)"), &script, "");
        let mut answers = Vec::new();
        let whole = after(&history).review(panel(), &mut answers);
        for (answer, fails) in answers.iter_mut().zip(fails.iter().cycle()) {
            if *fails && answer.call.asked.kind() != CallKind::Review {
                answer.reply = Reply::failed(FailureCause::Timeout, "No answer");
            }
        }
        let damaged = after(&history).review(panel(), &mut answers);

        prop_assert!(whole.verdict.kind() == VerdictKind::Merge || damaged.verdict.kind() != VerdictKind::Merge);
        for ruling in damaged.rulings.iter().chain(&damaged.repeats).filter(|ruling| !ruling.status.is_open()) {
            let mut before = whole.rulings.iter().chain(&whole.repeats);
            let before = before.find(|other| other.finding.id == ruling.finding.id);
            prop_assert!(!before.is_some_and(|before| before.status.is_open()), "it became {}", ruling.status);
        }
    }

    #[test]
    fn a_ruling_lasts_while_its_code_stands(moves in moves()) {
        let mut change = Change::blocked();
        change.overturn();
        for (step, script) in moves {
            let Move::Push(diff) = step else { continue };
            let outcome = change.review(Panel::on(&diff, &script, ""), &mut Vec::new());
            let mut same = outcome.rulings.iter().filter(|ruling| ruling.finding.claim.as_str() == CLAIM);
            prop_assert!(same.all(|ruling| !ruling.status.is_open()), "{script}: {}", told(&outcome));
            // A person rules on whatever else this push has raised.
            if !change.open_notes().is_empty() {
                change.overturn();
            }
        }
    }

    #[test]
    fn only_a_change_or_a_person_ends_an_open_finding(moves in moves()) {
        let (mut change, mut floor) = (Change::default(), "");
        let first = file("db.py", 0, DEFECT, "one()") + &new_file("guard.py", &[GUARD]);
        change.push(&first, "major serious, pass serious", "block blocking");
        let mut answers = HashMap::<Digest, Vec<Answer>>::new();
        for (step, script) in moves {
            match step {
                Move::Push(diff) => {
                    let panel = Panel::on(&diff, &script, floor);
                    let answers = answers.entry(panel.content).or_default();
                    answers.retain(|answer| answer.reply.failure().is_none());
                    let verdict = change.review(panel, answers).verdict.kind();
                    prop_assert!(verdict != VerdictKind::Merge || !diff.contains(DEFECT));
                }
                Move::Cancel(diff, calls) => {
                    let panel = Panel::on(&diff, &script, floor);
                    let answers = answers.entry(panel.content).or_default();
                    change.cancel(panel, answers, calls);
                }
                Move::OpenAnother => change = change.another(),
                Move::Retarget => change.target = change.target.xor(Some("release")),
                Move::ForgetAnswers => answers.clear(),
                Move::Floor(rule) => floor = rule,
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_single_model_blocks(
        loner in voter(),
        others in vec(select(&["pass refute", "pass silent", "pass minor", "minor minor", "pass down", "down"][..]), 1..5),
        audit in select(&["pass", "critical"][..]),
    ) {
        let outcome = Panel::new(&format!("{loner}, {}; audit {audit}", others.join(", "))).run();
        prop_assert_ne!(outcome.verdict.kind(), VerdictKind::Block);
    }

    #[test]
    fn no_single_model_clears(
        loner in voter(),
        others in vec(select(&["pass serious", "pass silent", "pass down", "down"][..]), 0..4),
    ) {
        let script = [loner.as_str(), "major silent"].into_iter().chain(others).join(", ") + "; judge reject reject";
        let outcome = Panel::new(&script).run();
        let ruling = outcome.rulings.iter().find(|ruling| ruling.source == Raiser::Seat("b".into())).unwrap();
        prop_assert!(ruling.status.is_open(), "{script}: {}", ruling.status);
    }

    #[test]
    fn a_block_has_two_models_behind_it(script in script()) {
        for ruling in Panel::new(&script).run().rulings.iter().filter(|ruling| ruling.status == Status::Blocking) {
            let serious = ruling.voices().iter().filter(|voice| matches!(voice.position, Position::Serious { .. }));
            prop_assert!(serious.count() + ruling.judgement.iter().count() >= 2);
        }
    }

    #[test]
    fn seat_order_does_not_matter(script in script(), swaps in vec(any::<Index>(), 4)) {
        let mut panel = Panel::new(&script);
        let auditor = panel.policy.seats[0].clone();
        panel.policy.seats.push(empanel_rules::settings::Seat { role: empanel_rules::settings::SeatRole::Auditor, ..auditor });
        let expected = unsummarised(panel.run());
        for swap in swaps {
            let other = swap.index(panel.policy.seats.len());
            panel.policy.seats.swap(0, other);
        }
        prop_assert_eq!(unsummarised(panel.run()), expected);
    }

    /// Each step starts afresh from the stored answers, as a resumed run does.
    #[test]
    fn stopping_after_any_reply_in_any_order_changes_nothing_and_repeats_no_call(
        script in script(),
        picks in vec(any::<Index>(), 7),
    ) {
        let (panel, mut answers, mut waiting) = (Panel::new(&script), Vec::new(), Vec::new());
        let mut picks = picks.iter().cycle();
        while let Step::Need(mut calls) = panel.advance(&answers) {
            prop_assert!(waiting.iter().all(|call| calls.contains(call)), "a call under way was withdrawn");
            let call = calls.remove(picks.next().unwrap().index(calls.len()));
            let stored = serde_json::to_string(&panel.answer(&call)).unwrap();
            answers.push(serde_json::from_str(&stored).unwrap());
            prop_assert!(answers.iter().map(|answer| &answer.call).all_unique());
            waiting = calls;
        }
        let mut in_order = Vec::new();
        prop_assert_eq!(panel.advance(&answers), Step::Done(panel.resume(&mut in_order)));
        prop_assert_eq!(answers.len(), in_order.len());
    }
}
