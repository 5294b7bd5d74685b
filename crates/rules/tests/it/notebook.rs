//! What one push of a change leaves to the next.

use empanel_rules::{
    Digest, Outcome, Severity, Text,
    notebook::{History, Notebook, Page, Sketch},
};

use crate::scripted::{DEFECT, Panel, new_file, told};

const BLOCKS: &str = "major serious, pass serious";
const MENDED: &str = "db.run('SELECT * FROM users WHERE name = ?', name)";

/// A file with `line` at number `30 + shift`, and `ending` well out of its sight.
pub fn file(path: &str, shift: usize, line: &str, ending: &str) -> String {
    let filler = |name: &'static str, count| (0..count).map(move |index| format!("{name}_{index}()"));
    let lines = filler("import", shift).chain(filler("before", 29)).chain([line.into()]).chain(filler("after", 30));
    let lines: Vec<_> = lines.chain([ending.into()]).collect();
    new_file(path, &lines.iter().map(String::as_str).collect::<Vec<_>>())
}

#[derive(Default)]
pub struct Change {
    history: History,
    pages: Vec<(Digest, Page)>,
}

impl Change {
    #[track_caller]
    pub fn push(&mut self, diff: &str, script: &str, expected: &str) -> Outcome {
        let mut panel = Panel::on(diff, script, "");
        let earlier = self.pages.iter().take_while(|(content, _)| *content != panel.content).count();
        let mut later = self.pages[earlier..].iter().filter(|(content, _)| *content != panel.content);
        self.history.before = self.pages[..earlier].last().map(|(_, page)| page.clone());
        self.history.since = later.next_back().map(|(_, page)| page.clone());

        let sketch = Sketch::of([&panel.shown]);
        panel.case.notebook = Notebook::open(&self.history, panel.content, &sketch, &panel.case);
        let outcome = panel.run();
        assert_eq!(told(&outcome), expected, "{script}");
        self.pages.extend(Page::write(&panel.case, &outcome, panel.content, sketch).map(|page| (panel.content, page)));
        outcome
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
    Change::blocked().push(&again, "pass silent, pass refute", "hold(unresolved) unresolved");
}

#[test]
fn an_open_finding_is_fixed_when_cleared_or_when_its_file_leaves() {
    Change::blocked().push(&file("db.py", 0, MENDED, "one()"), "pass refute, pass refute", "merge fixed");
    Change::blocked().push(&new_file("notes.md", &["Later."]), "pass, pass", "merge fixed");
}

#[test]
fn an_open_finding_follows_its_line() {
    for (diff, path, line) in [
        (file("db.py", 7, DEFECT, "one()"), "db.py", 37),
        (file("db.py", 7, MENDED, "one()"), "db.py", 37),
        (file("store/users.py", 2, DEFECT, "one()"), "store/users.py", 32),
        (file("store/users.py", 2, MENDED, "one()"), "store/users.py", 32),
        (file("db.py", 0, "users.find()", "one()") + &new_file("users.py", &[DEFECT]), "users.py", 1),
    ] {
        let outcome = Change::blocked().push(&diff, "pass serious, pass serious", "block blocking");
        let place = &outcome.rulings[0].finding.place;
        assert_eq!((place.path.as_str(), place.line()), (path, line));
    }
}

#[test]
fn a_push_without_quorum_forgets_nothing_and_settles_nothing() {
    let mut change = Change::blocked();
    change.push(&new_file("notes.md", &["Later."]), "down, down", "hold(no_quorum) fixed");
    change.push(&file("db.py", 0, DEFECT, "two()"), "pass serious, pass serious", "block blocking");

    let mut change = Change::default();
    change.push(&file("db.py", 0, DEFECT, "one()"), "pass, down", "hold(no_quorum)");
    change.push(&file("db.py", 0, DEFECT, "two()"), BLOCKS, "block blocking");
}

#[test]
fn a_late_objection_blocks_only_if_critical_or_near_a_change() {
    for (diff, script, expected) in [
        (file("db.py", 5, DEFECT, "two()"), BLOCKS, "merge advisory"),
        (file("renamed.py", 0, DEFECT, "one()"), BLOCKS, "merge advisory"),
        (file("db.py", 0, DEFECT, "two()"), "critical critical, pass serious", "merge advisory"),
        (file("db.py", 0, DEFECT, "two()"), "major critical, pass critical", "block blocking"),
        (file("db.py", 0, DEFECT, "one()").replace("after_19", "edited"), BLOCKS, "block blocking"),
        (file("db.py", 0, DEFECT, "one()").replace("+before_28", "+  before_28"), BLOCKS, "block blocking"),
        (file("db.py", 0, DEFECT, "one()").replace("after_20", "edited"), BLOCKS, "merge advisory"),
    ] {
        let mut change = Change::default();
        change.push(&file("db.py", 0, DEFECT, "one()"), "pass, pass", "merge");
        change.push(&diff, script, expected);
    }
}

#[test]
fn a_suggestion_keeps_its_severity() {
    let mut change = Change::default();
    change.push(&file("db.py", 0, DEFECT, "one()"), "minor minor, pass minor", "merge suggestion");
    let outcome = change.push(&file("db.py", 0, DEFECT, "two()"), "critical critical, pass critical", "merge advisory");
    assert_eq!(outcome.rulings[0].finding.severity, Severity::Minor);
}

#[test]
fn what_a_person_excused_is_not_reopened() {
    let mut change = Change::blocked();
    change.history.excused.extend(change.pages[0].1.blocking.clone());
    change.push(&file("db.py", 0, DEFECT, "two()"), "critical critical, pass critical", "merge advisory");
}

#[test]
fn reverting_a_fix_blocks_again() {
    for ending in ["one()", "two()"] {
        let mut change = Change::blocked();
        change.push(&file("db.py", 0, MENDED, "one()"), "pass refute, pass refute", "merge fixed");
        change.push(&file("db.py", 0, DEFECT, ending), BLOCKS, "block blocking");
    }
}

#[test]
fn purged_texts_change_nothing() {
    let mut change = Change::blocked();
    let finding = &mut change.pages[0].1.open[0].finding;
    for text in [&mut finding.claim, &mut finding.quote, &mut finding.fix] {
        *text = Text::Absent(text.digest());
    }
    assert!(!serde_json::to_string(&change.pages[0].1).unwrap().contains("SELECT"));
    let outcome = change.push(&file("db.py", 4, DEFECT, "two()"), BLOCKS, "block blocking blocking");
    assert_eq!(outcome.rulings[0].group, outcome.rulings[1].group);
    assert_eq!(change.pages[1].1.open.len(), 1, "a repeated finding does not multiply");
}

#[test]
fn a_blocker_follows_its_line_into_another_change() {
    for (path, line, expected) in
        [("db.py", DEFECT, "block blocking"), ("db.py", MENDED, "merge"), ("other.py", DEFECT, "merge")]
    {
        let mut other = Change::default();
        other.history.elsewhere = Change::blocked().pages.remove(0).1.open;
        other.push(&new_file(path, &["start()", line]), "pass serious, pass serious", expected);
    }
}

#[test]
fn the_third_block_in_a_row_calls_for_a_person() {
    let mut change = Change::blocked();
    let mut is_stuck =
        |ending, script, expected| change.push(&file("db.py", 0, DEFECT, ending), script, expected).stuck;
    assert!(!is_stuck("two()", "pass serious, pass serious", "block blocking"));
    assert!(is_stuck("three()", "pass serious, pass serious", "block blocking"));
    assert!(!is_stuck("four()", "pass serious, pass refute", "hold(unresolved) unresolved"));
    assert!(!is_stuck("five()", "pass serious, pass serious", "block blocking"));
}
