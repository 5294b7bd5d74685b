//! What one push of a change leaves to the next.

use empanel_rules::{
    Text,
    count::Step,
    notebook::{
        FindingState, Fingerprint, Note, NotebookPage, Past, PastDecision, Revision, recall,
    },
    people::{Decided, Decision},
    reading::{Answer, Severity},
    verdict::Outcome,
};

use crate::scripted::{DEFECT, GUARD, Panel, new_file, told};

const BLOCKS: &str = "major serious, pass serious";
const CONFIRMS: &str = "pass serious, pass serious";
const REFUTES: &str = "pass refute, pass refute";
const CITES_THE_GUARD: &str = "pass guarded, pass guarded";
const NO_FIX: &str = "hold(unresolved) unresolved";
const MENDED: &str = "db.run('SELECT * FROM users WHERE name = ?', name)";

/// A file with `line` at number `30 + shift`, and `ending` well out of its sight.
pub fn file(path: &str, shift: usize, line: &str, ending: &str) -> String {
    let filler =
        |name: &'static str, count| (0..count).map(move |index| format!("{name}_{index}()"));
    let lines = filler("import", shift)
        .chain(filler("before", 29))
        .chain([line.into()])
        .chain(filler("after", 30));
    let lines: Vec<_> = lines.chain([ending.into()]).collect();
    new_file(path, &lines.iter().map(String::as_str).collect::<Vec<_>>())
}

#[derive(Default)]
pub struct Change {
    pub past: Past,
    pub target: Option<&'static str>,
}

impl Change {
    #[track_caller]
    pub fn push(&mut self, diff: &str, script: &str, expected: &str) -> Outcome {
        let outcome = self.review(Panel::on(diff, script, ""), &mut Vec::new());
        assert_eq!(told(&outcome), expected, "{script}");
        outcome
    }

    /// `answers` are those already given on this content.
    pub fn review(&mut self, mut panel: Panel, answers: &mut Vec<Answer>) -> Outcome {
        let fingerprint = Fingerprint::of([&panel.shown]);
        panel.case.notebook = recall(&self.past, &self.revision(&panel, &fingerprint));
        let outcome = panel.resume(answers);
        self.keep(&NotebookPage::write(
            &self.revision(&panel, &fingerprint),
            &panel.case.notebook,
            &outcome,
        ));
        outcome
    }

    /// A run that is cancelled once this many calls have been answered.
    pub fn cancel(&mut self, mut panel: Panel, answers: &mut Vec<Answer>, calls: usize) {
        let fingerprint = Fingerprint::of([&panel.shown]);
        panel.case.notebook = recall(&self.past, &self.revision(&panel, &fingerprint));
        for _ in 0..calls {
            if let Step::Need(calls) = panel.advance(answers) {
                answers.push(panel.answer(&calls[0]));
            }
        }
        let transcript = answers.iter().cloned().collect();
        let outcome = empanel_rules::count::outcome_so_far(&panel.case, &panel.policy, transcript);
        self.keep(&NotebookPage::interrupted(
            &self.revision(&panel, &fingerprint),
            &panel.case.notebook,
            outcome,
        ));
    }

    fn revision<'a>(&self, panel: &'a Panel, fingerprint: &'a Fingerprint) -> Revision<'a> {
        Revision {
            content: panel.content,
            target: self.target,
            fingerprint,
            parts: &panel.case.parts,
            panel: panel.policy.panel(1),
        }
    }

    fn keep(&mut self, page: &NotebookPage) {
        self.past
            .pages
            .push(serde_json::from_str(&serde_json::to_string(page).unwrap()).unwrap());
    }

    /// A new change in the same repository.
    pub fn another(self) -> Self {
        let elsewhere = self
            .past
            .elsewhere
            .into_iter()
            .chain(self.past.pages)
            .collect();
        Self {
            past: Past {
                elsewhere,
                decisions: self.past.decisions,
                ..Past::default()
            },
            target: self.target,
        }
    }

    fn open_notes(&self) -> Vec<&Note> {
        let notes = self.past.pages.last().unwrap().notes.iter();
        notes
            .filter(|note| matches!(note.state, FindingState::Open(_)))
            .collect()
    }

    fn overturn(&mut self) {
        let findings = self
            .open_notes()
            .iter()
            .map(|note| (note.finding.id, Decision::Overturn))
            .collect();
        let decided = Decided {
            by: "olga".into(),
            decision: Decision::Overturn,
            reason: "False".into(),
            findings,
        };
        let page = self.past.pages.last().unwrap();
        self.past.decisions.push(PastDecision {
            content: page.content,
            target: page.target.clone(),
            decided,
        });
    }

    fn blocked() -> Self {
        let mut change = Self::default();
        change.push(&file("db.py", 0, DEFECT, "one()"), BLOCKS, "block blocking");
        change
    }
}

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
        "merge advisory",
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

fn flawed(ending: &str) -> String {
    file("db.py", 0, DEFECT, ending)
}

fn guarded(ending: &str) -> String {
    flawed(ending) + &new_file("guard.py", &[GUARD])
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
        "merge advisory",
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
