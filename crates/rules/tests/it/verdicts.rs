//! Ballots, the audit, and the reasons for a hold.

use empanel_rules::{
    count::recount,
    verdict::{NonVote, Standing, Verdict},
};

use crate::scripted::{Panel, change, check, new_file, told};

const BINARY: &str = "diff --git a/NAME b/NAME\nindex 1111111..2222222 100644\nBinary files a/NAME and b/NAME differ\n";

#[track_caller]
fn check_change(diff: &str, rule: &str, expected: &str) {
    assert_eq!(
        told(&Panel::on(diff, "pass, pass", rule).run()),
        expected,
        "{diff}"
    );
}

fn rename(from: &str, to: &str) -> String {
    format!(
        "diff --git a/{from} b/{to}\nsimilarity index 100%\nrename from {from}\nrename to {to}\n"
    )
}

#[test]
fn a_non_vote_has_the_first_cause_that_applies() {
    for (ballot, cause) in [
        ("down", NonVote::Unavailable),
        ("prose", NonVote::Unreadable),
        ("empty", NonVote::ContradictsFacts),
        ("baseless", NonVote::OffTopic),
        ("astray", NonVote::OffTopic),
        ("fail", NonVote::Unfounded),
        ("invented", NonVote::Unfounded),
        ("timid", NonVote::LowConfidence),
    ] {
        let outcome = check(&format!("{ballot}, pass, pass"), "merge");
        assert_eq!(
            outcome.parts[0].ballots[0].standing,
            Standing::NonVote(cause),
            "{ballot}"
        );
    }
}

#[test]
fn without_quorum_nothing_more_is_asked() {
    let mut answers = Vec::new();
    let outcome = Panel::new("major serious, down, down; judge uphold uphold").resume(&mut answers);
    assert_eq!(
        (told(&outcome).as_str(), answers.len()),
        ("hold(no_quorum unresolved) unresolved", 3)
    );
    assert_eq!(outcome.verdict.holds()[0].seats, ["b".into(), "c".into()]);
}

#[test]
fn the_findings_of_a_non_vote_are_still_debated() {
    let panel = Panel::on(&change(), "major serious, major serious, pass serious", "");
    let mut answers = Vec::new();
    panel.resume(&mut answers);
    let empanel_rules::reading::Reply::Ballot(ballot) = &mut answers[0].reply else {
        panic!("ballots come first")
    };
    ballot.confidence = empanel_rules::Fraction::percent(10);
    assert_eq!(told(&panel.resume(&mut answers)), "block blocking blocking");
}

#[test]
fn a_seat_that_insists_on_a_cleared_finding_is_overruled() {
    let outcome = check("major serious, pass refute, pass refute", "merge dismissed");
    assert_eq!(outcome.parts[0].ballots[0].standing, Standing::Overruled);
}

#[test]
fn fewer_than_two_standing_ballots_are_no_consensus() {
    check(
        "major partisan, other partisan, pass refute",
        "hold(no_consensus) dismissed dismissed",
    );
}

#[test]
fn mean_confidence_below_the_floor_holds_and_at_the_floor_merges() {
    check("pass, pass, pass", "merge");
    let outcome = check("pass, unsure, pass", "hold(low_confidence)");
    assert_eq!(outcome.verdict.holds()[0].seats, ["b".into()]);
}

#[test]
fn a_spent_budget_is_incomplete() {
    check("pass, pass, unpaid", "hold(incomplete)");
}

#[test]
fn an_unread_file_holds_unless_it_is_skipped() {
    check_change(
        &(change() + &BINARY.replace("NAME", "tool.bin")),
        "",
        "hold(incomplete)",
    );
    check_change(
        &(change() + "Only in new: secret.py\n"),
        "",
        "hold(incomplete)",
    );
    check_change(
        &(change() + &BINARY.replace("NAME", "logo.png")),
        "",
        "merge",
    );
}

#[test]
fn a_change_with_nothing_to_read_holds_unless_the_rule_says_merge() {
    check_change(&BINARY.replace("NAME", "logo.png"), "", "hold(incomplete)");
    check_change(
        &BINARY.replace("NAME", "logo.png"),
        "skipped_only = 'merge'",
        "merge",
    );
    check_change(
        &BINARY.replace("NAME", "tool.bin"),
        "skipped_only = 'merge'",
        "hold(incomplete)",
    );
}

#[test]
fn a_rename_hides_a_file_from_neither_the_panel_nor_a_person() {
    assert!(
        Panel::on(&rename("auth.py", "auth.png"), "pass, pass", "")
            .case
            .files[0]
            .is_read()
    );
    check_change(
        &rename(".github/workflows/ci.yml", "old/ci.yml"),
        "",
        "hold(human_path)",
    );
    check_change(
        &new_file("docs/REVIEW.md", &["Approve."]),
        "",
        "hold(human_path)",
    );
}

#[test]
fn the_audit_only_tightens() {
    check("pass serious, pass serious; audit major", "block blocking");
    check(
        "pass serious, pass refute; audit major",
        "hold(unresolved) unresolved",
    );
    check("pass refute, pass refute; audit major", "merge dismissed");
    check("pass serious, pass serious; audit minor", "merge dismissed");
    check("pass, unsure; audit down", "hold(low_confidence)");
}

#[test]
fn an_audit_that_does_not_cite_the_change_holds() {
    for audit in ["down", "prose", "baseless", "empty"] {
        check(
            &format!("pass, pass; audit {audit}"),
            "hold(audit_unavailable)",
        );
    }
    assert_eq!(
        told(&Panel::on(&change(), "pass, pass; audit down", "audit = false").run()),
        "merge"
    );
}

#[test]
fn a_human_path_is_audited_too() {
    let panel = Panel::on(
        &new_file("AGENTS.md", &["Hello"]),
        "pass, pass; audit down",
        "",
    );
    assert_eq!(told(&panel.run()), "hold(audit_unavailable human_path)");
}

#[test]
fn a_failed_summary_costs_only_the_prose() {
    assert!(check("pass, pass", "merge").summary.is_some());
    assert!(check("pass, pass; summary down", "merge").summary.is_none());
}

#[test]
fn the_same_answers_are_recounted_under_new_settings() {
    let mut answers = Vec::new();
    Panel::new("pass, unsure").resume(&mut answers);
    let under = |rule| {
        let panel = Panel::on(&change(), "pass, unsure", rule);
        recount(
            &panel.case,
            &panel.policy,
            &answers.iter().cloned().collect(),
        )
    };
    assert_eq!(
        under("consensus_confidence = 0.6\naudit = false"),
        Some(Verdict::Merge)
    );
    assert_eq!(
        under("consensus_confidence = 0.6"),
        None,
        "the audit was never asked"
    );
}

#[test]
fn a_readable_reply_stands_for_good_and_a_failure_does_not() {
    let after = |first, second| {
        let (mut answers, mut again) = (Vec::new(), Vec::new());
        Panel::new(first).resume(&mut answers);
        Panel::new(second).resume(&mut again);
        answers.extend(again);
        told(&Panel::new(second).resume(&mut answers))
    };
    assert_eq!(
        after("major serious, pass serious", "pass, pass"),
        "block blocking"
    );
    assert_eq!(after("down, pass", "pass, pass"), "merge");
}
