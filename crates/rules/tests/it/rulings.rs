//! From stances to the ruling on one finding.

use empanel_rules::{reading::Round, verdict::JudgeOutcome};

use crate::scripted::check;

const UNRESOLVED: &str = "hold(unresolved) unresolved";

#[test]
fn a_carried_finding_blocks() {
    check("major serious, pass serious", "block blocking");
    check(
        "major serious, pass serious, pass serious",
        "block blocking",
    );
    check(
        "major serious, pass serious, pass serious, pass serious, pass refute",
        "block blocking",
    );
    check(
        "minor serious, pass serious, pass serious",
        "block blocking",
    );
}

#[test]
fn a_carried_finding_with_little_confidence_is_unresolved() {
    check("major serious, pass unsure, pass serious", UNRESOLVED);
}

#[test]
fn a_finding_that_most_say_this_branch_cannot_fix_is_for_coordination() {
    check(
        "major serious, pass elsewhere, pass elsewhere",
        "merge coordination",
    );
    check("major serious, pass elsewhere", "block blocking");
}

#[test]
fn a_sole_finder_needs_most_of_the_others() {
    check("major serious, pass serious, pass refute", UNRESOLVED);
    check(
        "major serious, major serious, pass refute",
        "block blocking blocking",
    );
    check(
        "major serious, minor serious, pass refute",
        "block blocking unresolved",
    );
}

#[test]
fn a_finding_that_most_call_minor_is_a_suggestion() {
    check("major serious, pass minor, pass minor", "merge suggestion");
    check("minor minor, pass minor, pass refute", "merge suggestion");
}

#[test]
fn a_refuted_or_unsupported_finding_is_dismissed() {
    check("major serious, pass refute, pass refute", "merge dismissed");
    check("minor silent, pass silent, pass silent", "merge dismissed");
    check(
        "minor minor, pass minor, pass refute, pass refute",
        "merge dismissed",
    );
}

#[test]
fn one_serious_voice_keeps_an_uncleared_minor_finding_open() {
    check("minor minor, pass serious, pass silent", UNRESOLVED);
}

#[test]
fn silence_neither_blocks_nor_clears() {
    check("major silent, pass silent, pass silent", UNRESOLVED);
    check("major down, pass down, pass refute", UNRESOLVED);
}

#[test]
fn a_silent_raiser_keeps_its_word() {
    check("major down, pass serious", "block blocking");
}

#[test]
fn a_timid_baseless_or_doubled_refute_does_not_count() {
    for stance in ["timid", "baseless", "twice", "prose"] {
        check(
            &format!("major serious, pass refute, pass {stance}"),
            UNRESOLVED,
        );
    }
}

#[test]
fn withdrawing_needs_no_evidence_and_does_not_clear_alone() {
    check(
        "major baseless, pass refute, pass silent",
        "merge dismissed",
    );
    check("major timid, pass refute, pass silent", "merge dismissed");
    check("major refute, pass silent, pass silent", UNRESOLVED);
}

#[test]
fn only_a_contested_finding_gets_round_three_which_replaces_round_two() {
    let rounds = |script, expected| {
        check(script, expected).rulings[0]
            .rounds
            .last()
            .unwrap()
            .round
    };
    assert_eq!(
        rounds("major serious, pass refute, pass silent", UNRESOLVED),
        Round::Debate
    );
    assert_eq!(
        rounds(
            "major serious, pass serious, pass refute serious",
            "block blocking"
        ),
        Round::Rebuttal
    );
    check(
        "major serious, pass serious refute, pass refute",
        "merge dismissed",
    );
    check(
        "major serious, pass serious refute, pass refute down",
        UNRESOLVED,
    );
}

#[test]
fn only_two_grounded_upholds_from_the_judge_block() {
    for (opinions, outcome, expected) in [
        ("uphold uphold", JudgeOutcome::Upheld, "block blocking"),
        ("reject reject", JudgeOutcome::Rejected, UNRESOLVED),
        ("uphold reject", JudgeOutcome::OrderUnstable, UNRESOLVED),
        ("reject uphold", JudgeOutcome::OrderUnstable, UNRESOLVED),
        (
            "uphold inconclusive",
            JudgeOutcome::Inconclusive,
            UNRESOLVED,
        ),
        ("uphold baseless", JudgeOutcome::Inconclusive, UNRESOLVED),
        ("uphold down", JudgeOutcome::Unavailable, UNRESOLVED),
        ("prose uphold", JudgeOutcome::Unavailable, UNRESOLVED),
    ] {
        let ruled = check(
            &format!("major serious, pass refute; judge {opinions}"),
            expected,
        );
        assert_eq!(
            ruled.rulings[0].judgement.as_ref().unwrap().outcome,
            outcome,
            "{opinions}"
        );
    }
}

#[test]
fn the_judge_is_not_asked_about_a_finding_that_nobody_stands_by() {
    let outcome = check("major refute, pass silent; judge uphold uphold", UNRESOLVED);
    assert_eq!(outcome.rulings[0].judgement, None);
}

#[test]
fn findings_share_a_group_when_place_and_claim_agree() {
    let outcome = check(
        "major serious, major serious, other serious",
        "block blocking blocking blocking",
    );
    assert_eq!(
        outcome
            .rulings
            .iter()
            .map(|ruling| ruling.group)
            .collect::<Vec<_>>(),
        [1, 1, 2]
    );
}
