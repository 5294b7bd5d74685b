//! Only a change fixes an open finding.

use crate::{
    pushes::{
        BLOCKS, CITES_THE_GUARD, CONFIRMS, Change, MENDED, NO_FIX, REFUTES, file, flawed, guarded,
    },
    scripted::{DEFECT, Panel, new_file},
};

#[test]
fn a_lucky_round_one_clears_nothing() {
    let again = file("db.py", 0, DEFECT, "two()");
    Change::blocked().push(&again, "pass serious, pass serious", "block blocking");
    Change::blocked().push(
        &again,
        "pass silent, pass refute",
        "hold(unresolved) unresolved",
    );
}

#[test]
fn an_open_finding_is_fixed_when_cleared_or_when_its_file_leaves() {
    Change::blocked().push(
        &file("db.py", 0, MENDED, "one()"),
        "pass refute, pass refute",
        "merge fixed",
    );
    Change::blocked().push(
        &new_file("notes.md", &["Later."]),
        "pass, pass",
        "merge fixed",
    );
}

#[test]
fn reverting_a_fix_blocks_again() {
    for (ending, expected) in [
        ("one()", "block blocking"),
        ("two()", "block blocking blocking"),
    ] {
        let mut change = Change::blocked();
        change.push(
            &file("db.py", 0, MENDED, "one()"),
            "pass refute, pass refute",
            "merge fixed",
        );
        change.push(&file("db.py", 0, DEFECT, ending), BLOCKS, expected);
    }
}

#[test]
fn a_lucky_debate_clears_nothing() {
    for luck in [
        REFUTES,
        "pass minor, pass minor",
        "pass elsewhere, pass elsewhere",
    ] {
        Change::blocked().push(&flawed("two()"), luck, NO_FIX);
    }
}

#[test]
fn a_new_line_is_a_fix_only_if_a_clearing_stance_cites_it() {
    Change::blocked().push(&guarded("one()"), CITES_THE_GUARD, "merge fixed");
    Change::blocked().push(&guarded("one()"), REFUTES, NO_FIX);
}

#[test]
fn a_line_that_was_there_when_it_blocked_is_no_fix() {
    let mut change = Change::blocked();
    change.push(&guarded("one()"), CONFIRMS, "block blocking");
    change.push(&flawed("two()"), CONFIRMS, "block blocking");
    change.push(&guarded("three()"), CITES_THE_GUARD, NO_FIX);
}

#[test]
fn going_back_to_code_that_blocked_is_no_fix() {
    let mut change = Change::blocked();
    change.push(
        &flawed("one()").replace("after_2()", "edited()"),
        CONFIRMS,
        "block blocking",
    );
    change.push(&flawed("two()"), REFUTES, NO_FIX);
}

#[test]
fn a_fix_stands_until_it_is_undone() {
    let beside = |ending| flawed(ending).replace("before_28()", "check(name)");
    for (fixed, script) in [
        (guarded as fn(&'static str) -> String, CITES_THE_GUARD),
        (beside, REFUTES),
    ] {
        let mut change = Change::blocked();
        change.push(&fixed("one()"), script, "merge fixed");
        change.push(
            &fixed("two()"),
            "critical critical, pass critical",
            "merge advisory",
        );
        change.push(
            &fixed("two()").replace("after_2()", "edited()"),
            CONFIRMS,
            "merge advisory",
        );
        change.push(
            &flawed("two()").replace("after_2()", "edited()"),
            CONFIRMS,
            "block blocking",
        );
    }
}

#[test]
fn the_same_content_is_counted_the_same_again() {
    let mut change = Change::blocked();
    for (diff, script) in [
        (flawed("two()"), BLOCKS),
        (guarded("two()"), CITES_THE_GUARD),
        (guarded("3"), BLOCKS),
    ] {
        let mut answers = Vec::new();
        let first = change.review(Panel::on(&diff, script, ""), &mut answers);
        let asked = answers.len();
        assert_eq!(
            change.review(Panel::on(&diff, "down, down", ""), &mut answers),
            first
        );
        assert_eq!(answers.len(), asked);
    }
}

#[test]
fn a_file_that_is_put_back_brings_its_finding_back() {
    let rewritten = |ending| file("db.py", 0, "db.run(query + name)", ending);
    for (first, back) in [
        (flawed("two()"), flawed("three()")),
        (rewritten("two()"), rewritten("three()")),
    ] {
        let mut change = Change::blocked();
        change.push(&first, CONFIRMS, "block blocking");
        change.push(
            &new_file("notes.md", &["Later."]),
            "pass, pass",
            "merge fixed",
        );
        change.push(
            &new_file("notes.md", &["Much later."]),
            "pass, pass",
            "merge",
        );
        change.push(&back, REFUTES, NO_FIX);
    }
}

#[test]
fn a_finding_that_never_had_a_full_debate_needs_no_fix() {
    let mut change = Change::default();
    change.push(&flawed("one()"), "major down, pass down", NO_FIX);
    change.push(&flawed("two()"), REFUTES, "merge fixed");
}

#[test]
fn what_a_cancelled_run_raised_as_serious_is_open() {
    for (ballot, expected) in [("major", "block blocking"), ("minor", "merge")] {
        let mut change = Change::default();
        change.cancel(
            Panel::on(&flawed("one()"), &format!("{ballot}, pass"), ""),
            &mut Vec::new(),
            1,
        );
        change.cancel(
            Panel::on(&flawed("two()"), "pass, pass", ""),
            &mut Vec::new(),
            2,
        );
        change.push(&flawed("three()"), CONFIRMS, expected);
    }
}

#[test]
fn only_the_panel_that_lacked_a_ballot_may_finish_its_count() {
    let held = || {
        let mut change = Change::default();
        change.push(&flawed("one()"), "major serious, pass refute, down", NO_FIX);
        change
    };
    held().push(
        &flawed("one()"),
        "pass refute, pass refute, pass refute",
        "merge fixed",
    );
    held().push(&flawed("one()"), REFUTES, NO_FIX);
}

#[test]
fn a_page_of_version_1_keeps_its_block() {
    let Change { mut past, .. } = Change::blocked();
    let page = past.pages.remove(0);
    let stored = serde_json::json!({
        "sketch": page.fingerprint,
        "read_by_quorum": page.read,
        "open": [{"finding": page.notes[0].finding, "origin": page.content}],
        "blocking": [page.notes[0].finding.id],
        "settled": [],
        "blocked_in_a_row": 1,
    });
    past.pages.push(
        serde_json::from_value::<empanel_rules::notebook::v1::Page>(stored)
            .unwrap()
            .upgrade(page.content, None),
    );
    let mut change = Change { past, target: None };
    change.push(&flawed("one()"), REFUTES, NO_FIX);
    change.push(&flawed("two()"), REFUTES, NO_FIX);
    change.push(&guarded("two()"), CITES_THE_GUARD, "merge fixed");
}

#[test]
fn a_fixed_finding_is_not_put_to_the_seats_while_its_fix_stands() {
    let mended = |ending| crate::pushes::file("db.py", 0, crate::pushes::MENDED, ending);
    let mut change = Change::blocked();
    change.push(&mended("one()"), REFUTES, "merge fixed");
    let mut answers = Vec::new();
    change.review(
        crate::scripted::Panel::on(&mended("two()"), CONFIRMS, ""),
        &mut answers,
    );
    let mut kinds = answers.iter().map(|answer| answer.call.asked.kind());
    assert!(
        !answers.is_empty() && kinds.all(|kind| kind != empanel_rules::reading::CallKind::Debate)
    );
}
