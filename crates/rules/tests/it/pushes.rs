//! A change that is pushed again and again, through the real notebook.

use empanel_rules::{
    count::Step,
    notebook::{
        FindingState, Fingerprint, Note, NotebookPage, Past, PastDecision, Revision, recall,
    },
    people::{Decided, Decision},
    reading::Answer,
    verdict::Outcome,
};

use crate::scripted::{DEFECT, GUARD, Panel, new_file, told};

pub const BLOCKS: &str = "major serious, pass serious";
pub const CONFIRMS: &str = "pass serious, pass serious";
pub const REFUTES: &str = "pass refute, pass refute";
pub const CITES_THE_GUARD: &str = "pass guarded, pass guarded";
pub const NO_FIX: &str = "hold(unresolved) unresolved";
pub const MENDED: &str = "db.run('SELECT * FROM users WHERE name = ?', name)";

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

    pub fn open_notes(&self) -> Vec<&Note> {
        let notes = self.past.pages.last().unwrap().notes.iter();
        notes
            .filter(|note| matches!(note.state, FindingState::Open(_)))
            .collect()
    }

    pub fn overturn(&mut self) {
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

    pub fn blocked() -> Self {
        let mut change = Self::default();
        change.push(&file("db.py", 0, DEFECT, "one()"), BLOCKS, "block blocking");
        change
    }
}

pub fn flawed(ending: &str) -> String {
    file("db.py", 0, DEFECT, ending)
}

pub fn guarded(ending: &str) -> String {
    flawed(ending) + &new_file("guard.py", &[GUARD])
}
