//! What one push of a change leaves to the next.

use empanel_rules::{Text, reading::Severity};

use crate::{
    pushes::{BLOCKS, CITES_THE_GUARD, CONFIRMS, Change, MENDED, file, flawed, guarded},
    scripted::{DEFECT, new_file},
};

#[test]
fn an_open_finding_follows_its_line() {
    for (diff, path, line) in [
        (file("db.py", 7, DEFECT, "one()"), "db.py", 37),
        (file("db.py", 7, MENDED, "one()"), "db.py", 37),
        (
            file("store/users.py", 2, DEFECT, "one()"),
            "store/users.py",
            32,
        ),
        (
            file("store/users.py", 2, MENDED, "one()"),
            "store/users.py",
            32,
        ),
        (
            file("db.py", 0, "users.find()", "one()") + &new_file("users.py", &[DEFECT]),
            "users.py",
            1,
        ),
    ] {
        let outcome = Change::blocked().push(&diff, "pass serious, pass serious", "block blocking");
        let place = &outcome.rulings[0].finding.place;
        assert_eq!((place.path.as_str(), place.line()), (path, line));
    }
}

#[test]
fn a_push_without_quorum_forgets_nothing_and_settles_nothing() {
    let mut change = Change::blocked();
    change.push(
        &new_file("notes.md", &["Later."]),
        "down, down",
        "hold(no_quorum) fixed",
    );
    change.push(
        &file("db.py", 0, DEFECT, "two()"),
        "pass serious, pass serious",
        "block blocking",
    );

    let mut change = Change::default();
    change.push(
        &file("db.py", 0, DEFECT, "one()"),
        "pass, down",
        "hold(no_quorum)",
    );
    change.push(&file("db.py", 0, DEFECT, "two()"), BLOCKS, "block blocking");
}

#[test]
fn a_late_objection_blocks_only_if_critical_or_near_a_change() {
    for (diff, script, expected) in [
        (file("db.py", 5, DEFECT, "two()"), BLOCKS, "merge advisory"),
        (
            file("renamed.py", 0, DEFECT, "one()"),
            BLOCKS,
            "merge advisory",
        ),
        (
            file("db.py", 0, DEFECT, "two()"),
            "critical critical, pass serious",
            "merge advisory",
        ),
        (
            file("db.py", 0, DEFECT, "two()"),
            "major critical, pass critical",
            "block blocking",
        ),
        (
            file("db.py", 0, DEFECT, "one()").replace("after_19", "edited"),
            BLOCKS,
            "block blocking",
        ),
        (
            file("db.py", 0, DEFECT, "one()").replace("+before_28", "+  before_28"),
            BLOCKS,
            "block blocking",
        ),
        (
            file("db.py", 0, DEFECT, "one()").replace("after_20", "edited"),
            BLOCKS,
            "merge advisory",
        ),
    ] {
        let mut change = Change::default();
        change.push(&file("db.py", 0, DEFECT, "one()"), "pass, pass", "merge");
        change.push(&diff, script, expected);
    }
}

#[test]
fn a_suggestion_keeps_its_severity() {
    let mut change = Change::default();
    change.push(
        &file("db.py", 0, DEFECT, "one()"),
        "minor minor, pass minor",
        "merge suggestion",
    );
    let outcome = change.push(
        &file("db.py", 0, DEFECT, "two()"),
        "critical critical, pass critical",
        "merge advisory",
    );
    assert_eq!(outcome.rulings[0].panel_severity(), Severity::Minor);
}

#[test]
fn what_a_person_excused_is_not_reopened() {
    let mut change = Change::blocked();
    change.overturn();
    change.push(
        &file("db.py", 0, DEFECT, "two()"),
        "critical critical, pass critical",
        "merge excused",
    );
}

#[test]
fn purged_texts_change_nothing() {
    let mut change = Change::blocked();
    let finding = &mut change.past.pages[0].notes[0].finding;
    for text in [&mut finding.claim, &mut finding.quote, &mut finding.fix] {
        *text = Text::Absent(text.digest());
    }
    assert!(
        !serde_json::to_string(&change.past.pages[0])
            .unwrap()
            .contains("SELECT")
    );
    let outcome = change.push(
        &file("db.py", 4, DEFECT, "two()"),
        BLOCKS,
        "block blocking blocking",
    );
    assert_eq!(outcome.rulings[0].group, outcome.rulings[1].group);
    assert_eq!(
        change.open_notes().len(),
        1,
        "a repeated finding does not multiply"
    );
}

#[test]
fn a_blocker_follows_its_line_into_another_change() {
    for (path, line, expected) in [
        ("db.py", DEFECT, "block blocking"),
        ("db.py", MENDED, "merge"),
        ("other.py", DEFECT, "merge"),
    ] {
        Change::blocked().another().push(
            &new_file(path, &["start()", line]),
            "pass serious, pass serious",
            expected,
        );
    }
}

#[test]
fn the_third_block_in_a_row_calls_for_a_person() {
    let mut change = Change::blocked();
    let mut is_stuck = |ending, script, expected| {
        change
            .push(&file("db.py", 0, DEFECT, ending), script, expected)
            .stuck
    };
    assert!(!is_stuck(
        "two()",
        "pass serious, pass serious",
        "block blocking"
    ));
    assert!(is_stuck(
        "three()",
        "pass serious, pass serious",
        "block blocking"
    ));
    assert!(!is_stuck(
        "four()",
        "pass serious, pass refute",
        "hold(unresolved) unresolved"
    ));
    assert!(!is_stuck(
        "five()",
        "pass serious, pass serious",
        "block blocking"
    ));
}

#[test]
fn another_target_softens_nothing() {
    let mut passed = Change::default();
    passed.push(&flawed("one()"), "pass, pass", "merge");
    let mut fixed = Change::blocked();
    fixed.push(&guarded("one()"), CITES_THE_GUARD, "merge fixed");
    let mut overturned = Change::blocked();
    overturned.overturn();
    for (mut change, script) in [(passed, BLOCKS), (fixed, CONFIRMS), (overturned, CONFIRMS)] {
        change.target = Some("main");
        change.push(&guarded("two()"), script, "block blocking");
    }
}

#[test]
fn an_overturned_finding_follows_its_line_no_further() {
    let mut change = Change::blocked();
    change.overturn();
    change.another().push(&flawed("two()"), CONFIRMS, "merge");
}

#[test]
fn a_failed_call_stops_only_the_softening_that_depends_on_the_voters() {
    for (first, verdict, expected) in [
        ("pass, pass", "merge", "block blocking"),
        (
            "minor minor, pass minor",
            "merge suggestion",
            "merge advisory",
        ),
    ] {
        let mut change = Change::default();
        change.push(&flawed("one()"), first, verdict);
        change.push(&flawed("two()"), "major down, pass serious", expected);
    }
}

#[test]
fn only_an_audit_makes_code_untouched_for_the_audit() {
    for (first, verdict, expected) in [
        ("audit pass", "merge", "merge advisory"),
        ("audit down", "hold(audit_unavailable)", "block blocking"),
    ] {
        let mut change = Change::default();
        change.push(&flawed("one()"), &format!("pass, pass; {first}"), verdict);
        change.push(
            &flawed("two()"),
            &format!("{CONFIRMS}; audit major"),
            expected,
        );
    }
}

#[test]
fn a_coordination_note_is_repeated_once_for_as_long_as_its_line_stays() {
    let (mut change, raises) = (Change::default(), "major elsewhere, major elsewhere");
    change.push(&flawed("one()"), raises, "merge coordination coordination");
    change.push(&flawed("two()"), raises, "merge coordination coordination");
    change.push(&flawed("three()"), "pass, pass", "merge coordination");
    change.push(&file("db.py", 0, MENDED, "three()"), "pass, pass", "merge");
    change.push(&flawed("four()"), "pass, pass", "merge coordination");
}
