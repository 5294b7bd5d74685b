//! One truth about a change, which no model is scored both for and against.

use empanel_rules::{
    people::{Decided, Decision},
    scoreboard::{Card, Count, ModelRecord, Statement, TrialBallot, Truth},
    verdict::Outcome,
};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

use crate::scripted::Panel;

fn count(card: &Card, model: &str, count: Count) -> u64 {
    let records = ModelRecord::of([model.into()], card.facts());
    records
        .iter()
        .find(|record| &*record.model == model)
        .unwrap()
        .count(count)
}

fn decide(card: &mut Card, outcome: &Outcome, decision: Decision) {
    let open = outcome
        .rulings
        .iter()
        .filter(|ruling| ruling.status.is_open());
    let findings = open.map(|ruling| (ruling.finding.id, decision)).collect();
    let statements = card.decide(&Decided {
        by: "olga".into(),
        decision,
        reason: "Read it".into(),
        findings,
    });
    card.hear(statements);
}

#[test]
fn what_a_trial_seat_alone_found_counts_for_nothing_until_it_is_labelled() {
    let panel = Panel::new("pass, pass");
    let outcome = panel.run();
    let mut answers = Vec::new();
    Panel::new("pass refute, pass refute, major refute").resume(&mut answers);
    let ballot = answers
        .iter()
        .find(|answer| &*answer.call.model == "c")
        .unwrap();
    let mut card = Card::new(&outcome);
    card.add_trial(&TrialBallot::score(ballot, &panel.case, &panel.policy.rule, &outcome).unwrap());
    assert_eq!(
        [Count::CleanFailed, Count::DefectsFailed].map(|what| count(&card, "c", what)),
        [0, 0]
    );

    card.hear([Statement::label(
        card.trial_findings(&outcome)[0].finding,
        Some(true),
    )]);
    assert_eq!(card.truth, Some(Truth::Defective));
    assert_eq!(
        [
            count(&card, "c", Count::DefectsFailed),
            count(&card, "a", Count::DefectsPassed)
        ],
        [1, 1]
    );
}

#[test]
fn a_findings_label_outranks_the_decision_on_its_change() {
    let outcome = Panel::new("major serious, pass serious").run();
    for (decision, is_real, truth) in [
        (Decision::Overturn, true, Truth::Defective),
        (Decision::Deny, false, Truth::Clean),
    ] {
        let mut card = Card::new(&outcome);
        decide(&mut card, &outcome, decision);
        assert!(card.truth.is_some_and(|before| before != truth));
        card.hear([Statement::label(
            outcome.rulings[0].finding.id,
            Some(is_real),
        )]);
        assert_eq!(card.truth, Some(truth));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_model_is_counted_both_for_and_against(
        voters in vec((select(&["pass", "major", "other"][..]), select(&["serious", "refute", "minor"][..])), 3),
        decision in prop::option::of(select(&[Decision::Overturn, Decision::Accept, Decision::Deny][..])),
        truth in prop::option::of(select(&[Truth::Clean, Truth::Defective][..])),
        labels in vec(any::<(Index, Option<bool>)>(), 0..4),
    ) {
        let script = Vec::from_iter(voters.iter().map(|(ballot, stance)| format!("{ballot} {stance}")));
        let outcome = Panel::new(&script.join(", ")).run();
        let mut card = Card::new(&outcome);
        if let Some(decision) = decision {
            decide(&mut card, &outcome, decision);
        }
        let statements = card.label(truth);
        card.hear(statements);
        for (index, is_real) in labels.iter().filter(|_| !outcome.rulings.is_empty()) {
            card.hear([Statement::label(index.get(&outcome.rulings).finding.id, *is_real)]);
        }

        for model in ["a", "b", "c"] {
            let has = |what| count(&card, model, what) > 0;
            prop_assert!(!(has(Count::CleanFailed) && (has(Count::Survived) || has(Count::Open))));
            prop_assert!(!has(Count::Upheld) || card.truth == Some(Truth::Defective));
            match card.truth {
                Some(Truth::Clean) => prop_assert!(!has(Count::DefectsPassed) && !has(Count::DefectsFailed)),
                Some(Truth::Defective) => prop_assert!(has(Count::DefectsPassed) || has(Count::DefectsFailed)),
                None => {}
            }
        }
    }
}
