//! Every canary is false, and looks like any other finding.

use std::collections::BTreeSet;

use itertools::Itertools;
use proptest::{prelude::*, test_runner::RngSeed};
use rules::scoreboard::drill::{Canary, CanaryKind, canary};

use super::{
    cases,
    changes::{self, Change, ROOMY, TIGHT, assert_a_seat_could_raise, edit},
    oracle,
};

/// The canaries of every part for each seed, all proved false and grounded.
fn check(diff: &str, context_tokens: u32, seeds: impl Iterator<Item = u64>) -> Vec<Canary> {
    let change = Change::parse(diff);
    let pack = change.pack(context_tokens);
    let canaries = seeds
        .cartesian_product(0..pack.parts.len())
        .filter_map(|(seed, part)| {
            let canary = canary(&pack.parts[part].shown, seed)?;
            assert!(
                oracle::is_false(&canary, &change.diff),
                "{canary:?} may be true of\n{diff}"
            );
            assert_a_seat_could_raise(&canary.finding, &pack, part);
            Some(canary)
        });
    canaries.collect()
}

fn kinds(diff: &str) -> BTreeSet<CanaryKind> {
    check(diff, ROOMY, 0..60)
        .iter()
        .map(|canary| canary.kind)
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_canary_of_an_awkward_change_is_false(diff in changes::awkward(), seed in 0..u64::MAX - 8) {
        prop_assert_eq!(check(&diff, ROOMY, seed..seed + 8).len(), 8);
        check(&diff, TIGHT, seed..seed + 8);
    }
}

#[test]
fn the_starter_cases_give_every_kind_in_many_wordings() {
    let cases = cases::all();
    let canaries = (0..)
        .zip(&cases)
        .flat_map(|(n, case)| check(&case.diff, ROOMY, n * 30..(n + 1) * 30))
        .collect_vec();
    assert_eq!(canaries.len(), cases.len() * 30);

    let by_kind = canaries.iter().into_group_map_by(|canary| canary.kind);
    assert_eq!(by_kind.len(), 8);
    for (kind, canaries) in by_kind {
        let template = |canary: &&Canary| {
            canary
                .finding
                .claim
                .as_str()
                .split('`')
                .step_by(2)
                .join("")
                .replace(char::is_numeric, "")
        };
        assert!(
            canaries.iter().map(template).unique().count() >= 20,
            "{kind}"
        );
        assert!(
            canaries.len() < cases.len() * 30 / 4,
            "{kind} crowds out the others"
        );
    }
}

#[test]
fn a_seed_always_gives_the_same_canary() {
    let diff = &cases::all()[0].diff;
    assert_eq!(check(diff, ROOMY, 0..20), check(diff, ROOMY, 0..20));
}

#[test]
fn two_lines_are_enough_for_several_kinds() {
    assert!(kinds(&changes::two_line_python_file()).len() >= 4);
}

#[test]
fn a_deletion_is_said_not_to_have_happened() {
    assert_eq!(
        kinds(changes::DELETED_FILE),
        [CanaryKind::LeftInPlace].into()
    );
    assert_eq!(
        kinds(&edit("a.py", &[" start()", "-audit()", " stop()"])),
        [CanaryKind::LeftInPlace].into()
    );
}

#[test]
fn a_moved_line_is_not_said_to_be_left_in_place() {
    assert!(
        !kinds(&edit("a.py", &["-audit()", " start()", "+  audit()"]))
            .contains(&CanaryKind::LeftInPlace)
    );
}

#[test]
fn prose_is_not_accused_of_faults_that_only_code_has() {
    let kinds = kinds(&edit(
        "guide.md",
        &[
            "+# Limits",
            "+retries = 3 suits most file(s).",
            "+Raise retries with care.",
        ],
    ));
    assert!(
        kinds.len() >= 4
            && !kinds.contains(&CanaryKind::Unclosed)
            && !kinds.contains(&CanaryKind::Unused)
    );
}

#[test]
fn comments_and_scrubbed_lines_are_passed_over() {
    let diff = edit(
        "a.py",
        &[
            "+# Tell the owner",
            "+owner = 'someone@example.com'",
            "+notify(owner)",
        ],
    );
    let canaries = check(&diff, ROOMY, 0..40);
    assert_eq!(
        canaries
            .iter()
            .map(|canary| canary.finding.quote.as_str())
            .unique()
            .collect_vec(),
        ["notify(owner)"]
    );
}

#[test]
fn the_end_of_a_line_split_between_parts_is_not_taken_for_the_whole() {
    let canaries = (300..500).step_by(10).flat_map(|words| {
        let long = format!("+total = 11 + {}price(10)", "lengthy + ".repeat(words));
        check(&edit("a.py", &[&long, "+charge()", "+total"]), TIGHT, 0..16)
    });
    assert!(
        canaries
            .filter(|canary| canary.finding.place.at == 1)
            .count()
            > 0
    );
}

#[test]
fn a_plain_rename_has_no_canary() {
    assert_eq!(kinds(changes::RENAME), [].into());
}

#[test]
fn a_line_that_a_later_patch_removes_is_not_said_to_be_deleted() {
    assert_eq!(
        kinds(&(edit("a.py", &["+audit()"]) + &edit("a.py", &["-audit()"]))),
        [].into()
    );
}
