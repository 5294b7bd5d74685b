//! One defect is carried to the next push once.

use crate::{
    pushes::{CONFIRMS, Change, MENDED, NO_FIX, REFUTES, file, flawed},
    scripted::{DEFECT, Panel, told},
};

#[test]
fn findings_that_the_voters_link_are_carried_once() {
    let mut change = Change::default();
    for ending in ["one()", "two()", "three()"] {
        let outcome = change.review(
            Panel::on(&flawed(ending), "major links, reworded links", ""),
            &mut Vec::new(),
        );
        assert!(
            outcome.rulings.len() > 1 && outcome.rulings.iter().all(|ruling| ruling.group == 1)
        );
        assert_eq!(change.open_notes().len(), 1);
    }
    change.push(&flawed("four()"), CONFIRMS, "block blocking");

    change.overturn();
    change.push(
        &flawed("five()"),
        "reworded critical, pass critical",
        "merge excused",
    );
}

#[test]
fn a_linked_finding_far_away_outlives_a_fix_of_the_other() {
    let diff = |line, ending| file("src/db.py", 0, line, ending).replace("after_29()", "log(name)");
    let mut change = Change::default();
    change.push(
        &diff(DEFECT, "one()"),
        "major links, other links",
        "block blocking blocking",
    );
    assert_eq!(change.open_notes().len(), 2);
    change.push(
        &diff(MENDED, "one()"),
        REFUTES,
        "hold(unresolved) unresolved fixed",
    );
}

#[test]
fn a_block_that_is_folded_into_an_undebated_finding_still_needs_a_fix() {
    let mut change = Change::default();
    change.push(&flawed("one()"), "major down, pass down", NO_FIX);
    let outcome = change.review(
        Panel::on(
            &flawed("two()"),
            "reworded down, pass links, pass links, pass links",
            "",
        ),
        &mut Vec::new(),
    );
    assert_eq!(told(&outcome), "block blocking blocking");
    change.push(&flawed("three()"), REFUTES, NO_FIX);
}

#[test]
fn one_voter_cannot_link_two_findings() {
    let mut change = Change::default();
    change.push(
        &flawed("one()"),
        "major links, reworded serious",
        "block blocking blocking",
    );
    assert_eq!(change.open_notes().len(), 2);
}

#[test]
fn findings_that_only_words_tie_are_reported_once_and_each_debated() {
    let mut change = Change::default();
    change.push(
        &flawed("one()"),
        "major serious, alike serious",
        "block blocking blocking",
    );
    let outcome = change.push(&flawed("two()"), CONFIRMS, "block blocking");
    assert_eq!(
        (
            outcome.repeats.len(),
            outcome.repeats[0].rounds.len(),
            change.open_notes().len()
        ),
        (1, 1, 2)
    );
}
