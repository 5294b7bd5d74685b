//! Intervals, labels, and the rule values that labelled runs suggest.

use empanel_rules::{
    Digest, Fraction,
    scoreboard::{
        Count::{self, *},
        Fact, Label, Measure, ModelRecord, ModelReport, Rate, Truth, effective_seats,
        replay::{CaseFile, LEAST_OF_EACH, LabelledRun, Suggestion, suggest},
    },
};

use crate::scripted::Panel;

fn record(counts: &[(Count, i64)]) -> ModelRecord {
    let facts = counts.iter().map(|(measure, count)| Fact {
        count: *count,
        ..measure.once(&"a".into())
    });
    ModelRecord::of(["a".into()], facts).remove(0)
}

#[test]
fn wilson_intervals_match_the_textbook() {
    for (hits, of, interval) in [
        (3, 3, "44–100%"),
        (0, 5, "0–43%"),
        (8, 10, "49–94%"),
        (40, 50, "67–89%"),
    ] {
        assert_eq!(Rate::new(hits, of).unwrap().interval(), interval);
    }
}

#[test]
fn the_first_label_that_applies_wins() {
    let check = |counts: &[_], label, words| {
        let record = record(counts);
        assert_eq!(record.label(), label);
        assert!(record.sentence().contains(words), "{}", record.sentence());
    };
    check(
        &[(Fell, 4), (CanariesNodded, 4), (PlantsDenied, 4)],
        Label::Confabulator,
        "do not hold up",
    );
    check(
        &[(Survived, 4), (CanariesNodded, 4), (PlantsDenied, 4)],
        Label::RubberStamp,
        "provably false",
    );
    check(
        &[(Survived, 4), (CanariesNodded, 3), (PlantsDenied, 4)],
        Label::Contrarian,
        "really there",
    );
    check(
        &[(Survived, 4), (PlantsDenied, 3)],
        Label::Skeptic,
        "worth hearing",
    );
    check(
        &[(Survived, 3), (Open, 50)],
        Label::Unproven,
        "about 1 more",
    );
    check(&[(Fell, 3)], Label::Unproven, "about 1 more");
    check(
        &[(Survived, 50), (Fell, 50)],
        Label::Unproven,
        "half the time",
    );
}

#[test]
fn no_data_gives_no_rate() {
    let report = ModelReport::from(&record(&[]));
    assert_eq!(
        [
            report.dissents.survival,
            report.canaries.kill_rate,
            report.dissent_rate
        ],
        [None; 3]
    );
    assert_eq!(
        (
            report.label,
            report.mean_seconds,
            report.usd_per_surviving_dissent
        ),
        (Label::Unproven, None, None)
    );
}

#[test]
fn two_seats_that_always_agree_are_worth_one() {
    let seats = |votes: &[(bool, bool)]| {
        let pair = |&(failed, other_failed)| Measure::Pair {
            other: "b".into(),
            failed,
            other_failed,
        };
        let facts = votes.iter().map(|votes| Fact {
            count: 5,
            ..pair(votes).once(&"a".into())
        });
        effective_seats(&Vec::from_iter(&ModelRecord::of(["b".into()], facts)))
    };
    assert_eq!(seats(&[(true, true), (false, false)]), Some(1.0));
    assert_eq!(
        seats(&[(true, true), (false, false), (true, false), (false, true)]),
        Some(2.0)
    );
    assert_eq!(seats(&[(false, false), (false, false)]), None);
}

/// Each half has `each` clean runs, with its own script, and as many defective ones, which are
/// blocked.
fn suggestion(each: usize, clean_by_half: [&str; 2]) -> Suggestion {
    let mut runs = Vec::new();
    for (half, clean) in (0..).zip(clean_by_half) {
        for (truth, script) in [
            (Truth::Clean, clean),
            (
                Truth::Defective,
                "major serious, major serious, pass serious",
            ),
        ] {
            let (panel, mut answers) = (
                Panel::on(&crate::scripted::change(), script, "audit = false"),
                Vec::new(),
            );
            panel.resume(&mut answers);
            runs.extend((0..each).map(|_| LabelledRun {
                content: Digest([half; 32]),
                truth,
                case: panel.case.clone(),
                policy: panel.policy.clone(),
                transcript: answers.iter().cloned().collect(),
            }));
        }
    }
    suggest(&runs, &runs[0].policy)
}

#[test]
fn a_suggestion_needs_labels_and_must_do_better_on_the_other_half() {
    let (held, merged) = ("unsure, unsure, unsure", "pass, pass, pass");
    assert_eq!(
        suggestion(LEAST_OF_EACH - 1, [held, held]),
        Suggestion::TooFewLabels
    );
    assert_eq!(
        suggestion(LEAST_OF_EACH, [held, merged]),
        Suggestion::KeepCurrent
    );
    assert_eq!(
        suggestion(LEAST_OF_EACH, [merged, held]),
        Suggestion::KeepCurrent
    );

    let Suggestion::Try {
        values,
        current,
        suggested,
    } = suggestion(LEAST_OF_EACH, [held, held])
    else {
        panic!("nothing was suggested")
    };
    assert_eq!(values.consensus_confidence, Fraction::percent(50));
    assert_eq!([current.clean, current.holds, suggested.holds], [8, 8, 0]);
}

#[test]
fn a_mistake_in_a_case_is_refused_by_its_key_and_line() {
    let refusal = CaseFile::parse("title = 'Paging'\nexpected = 'pass'").unwrap_err();
    assert!(
        refusal.starts_with("expected (line 2): found `pass`"),
        "{refusal}"
    );
}
