//! What holds for every panel, whatever its seats say.

use empanel_rules::{Outcome, Position, Source, Status, Step, VerdictKind};
use itertools::Itertools;
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

use crate::scripted::Panel;

const BALLOTS: &[&str] =
    &["pass", "pass", "major", "major", "critical", "minor", "other", "invented", "unsure", "timid", "down", "empty"];
const STANCES: &[&str] = &[
    "serious",
    "serious",
    "refute",
    "refute",
    "minor",
    "partisan",
    "elsewhere",
    "unsure",
    "timid",
    "silent",
    "twice",
    "down",
];

fn voter() -> impl Strategy<Value = String> {
    (select(BALLOTS), select(STANCES), select(STANCES)).prop_map(|words| <[_; 3]>::from(words).join(" "))
}

fn script() -> impl Strategy<Value = String> {
    let judge = select(&["", "; judge uphold uphold", "; judge reject reject", "; judge down uphold"][..]);
    (vec(voter(), 2..6), judge, select(&["pass", "major", "down"][..]))
        .prop_map(|(voters, judge, audit)| format!("{}{judge}; audit {audit}", voters.join(", ")))
}

/// The summary is the first voter's, so it alone may depend on the seats' order.
fn unsummarised(outcome: Outcome) -> Outcome {
    Outcome { summary: None, ..outcome }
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
        let ruling = outcome.rulings.iter().find(|ruling| ruling.source == Source::Seat("b".into())).unwrap();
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
