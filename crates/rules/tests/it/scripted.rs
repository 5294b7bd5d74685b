//! A panel of scripted seats, whose replies go through the real reader and the real count.
//!
//! A script lists the seats, as in
//! `"major serious, pass refute serious; judge uphold reject; audit down"`. A voter is its ballot,
//! then its stance on every finding, then its stance in round three if that differs.

use empanel_rules::{
    Digest, PartId,
    change::{ChangedFile, Part, Span, diff::Diff},
    count::{Case, Step, advance},
    reading::*,
    settings::{Policy, Settings},
    verdict::Outcome,
};
use itertools::Itertools;
use serde_json::{Value, json};

pub const DEFECT: &str = "db.run('SELECT * FROM users WHERE name = ' + name)";
pub const GUARD: &str = "assert name.isalnum()";
pub const CLAIM: &str = "The name is concatenated into SQL, which allows injection.";

pub fn new_file(path: &str, lines: &[&str]) -> String {
    let added = lines.iter().map(|line| format!("+{line}\n")).join("");
    let header =
        format!("diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}");
    format!("{header}\n@@ -0,0 +1,{} @@\n{added}", lines.len())
}

pub fn change() -> String {
    new_file("src/db.py", &["def find(name):", DEFECT, "log(name)"])
}

pub fn settings(voters: usize) -> String {
    ('a'..)
        .take(voters)
        .map(|name| seat(&name.to_string(), "voter"))
        .join("")
}

pub fn seat(model: &str, role: &str) -> String {
    format!(
        "[[seat]]\nmodel = '{model}'\nrole = '{role}'\nprovider = 'openai'\nbase_url = 'http://127.0.0.1/v1'\n"
    )
}

pub struct Panel {
    script: String,
    pub policy: Policy,
    pub case: Case,
    pub shown: Shown,
    pub content: Digest,
}

impl Panel {
    pub fn new(script: &str) -> Self {
        Self::on(&change(), script, "")
    }

    /// `rule` is the body of the `[rule]` table. The whole change is one part.
    pub fn on(diff: &str, script: &str, rule: &str) -> Self {
        let voters = settings(script.split(',').count());
        let judge = if script.contains("judge") {
            seat("judge", "judge")
        } else {
            String::new()
        };
        let policy = Settings::parse(&format!("[rule]\n{rule}\n{voters}{judge}"))
            .unwrap()
            .policy_for("app")
            .unwrap();
        let diff = Diff::parse(diff.as_bytes()).unwrap();
        let files = ChangedFile::measure(&diff, &Default::default(), &policy.rule);
        let excerpts = diff
            .files
            .iter()
            .zip(&files)
            .filter(|(_, facts)| facts.is_read())
            .map(|(file, facts)| {
                let code = file.hunks().iter().enumerate().flat_map(|(index, hunk)| {
                    hunk.lines.iter().map(move |line| Row::Code {
                        line: line.clone(),
                        anchor: Some((index, hunk.start)),
                    })
                });
                let rows = file
                    .headers()
                    .into_iter()
                    .map(Row::Header)
                    .chain(code)
                    .collect();
                Excerpt::new(
                    file.path.clone(),
                    facts.names().map_into().collect(),
                    ExcerptRole::Read,
                    rows,
                )
            });
        let changed_names = files
            .iter()
            .flat_map(ChangedFile::names)
            .map_into()
            .collect();
        let shown = Shown {
            excerpts: excerpts.collect(),
            changed_names,
        };
        let spans = shown.read().map(|excerpt| {
            let (first, last) = excerpt
                .lines()
                .map(|line| line.new)
                .minmax()
                .into_option()
                .unwrap_or_default();
            Span {
                path: excerpt.path.clone(),
                first,
                last,
            }
        });
        let part = Part {
            id: PartId(diff.content.tag()),
            spans: spans.collect(),
            shortened: vec![],
            absent_files: 0,
        };
        let parts = if part.spans.is_empty() {
            vec![]
        } else {
            vec![part]
        };
        let case = Case {
            approval: None,
            was_denied: false,
            is_notebook_lost: false,
            files,
            parts,
            findings_per_call: 2,
            notebook: Default::default(),
        };
        Self {
            script: script.to_owned(),
            policy,
            case,
            shown,
            content: diff.content,
        }
    }

    pub fn run(&self) -> Outcome {
        self.resume(&mut Vec::new())
    }

    pub fn resume(&self, answers: &mut Vec<Answer>) -> Outcome {
        loop {
            match self.advance(answers) {
                Step::Done(outcome) => return outcome,
                Step::Need(calls) => answers.extend(calls.iter().map(|call| self.answer(call))),
            }
        }
    }

    pub fn advance(&self, answers: &[Answer]) -> Step {
        advance(&self.case, &self.policy, &answers.iter().cloned().collect())
    }

    pub fn answer(&self, call: &Call) -> Answer {
        let reply = match self.word_for(call) {
            "down" => Reply::failed(FailureCause::Unavailable, "No answer"),
            "unpaid" => Reply::failed(FailureCause::OverBudget, "No budget"),
            "prose" => read(
                call,
                &self.shown,
                "Looks good: no test will fail. I vote pass.",
            ),
            word => read(call, &self.shown, &self.reply(call, word).to_string()),
        };
        Answer {
            call: call.key(),
            reply,
        }
    }

    fn word_for(&self, call: &Call) -> &str {
        let extra = |name| {
            self.script
                .split("; ")
                .find_map(|section| section.strip_prefix(name))
        };
        let voters = self.script.split(';').next().unwrap();
        let words = || {
            voters
                .split(',')
                .nth(usize::from(call.model.as_bytes()[0] - b'a'))
                .unwrap()
                .split_whitespace()
        };
        let word = match call.question {
            Question::Review => words().next(),
            Question::Stances {
                round: Round::Debate,
                ..
            } => words().nth(1),
            Question::Stances {
                round: Round::Rebuttal,
                ..
            } => words().skip(1).last(),
            Question::Judge { order, .. } => {
                extra("judge ").unwrap().split(' ').nth(order as usize)
            }
            Question::Audit => extra("audit ").or(Some("pass")),
            Question::Summary { .. } => extra("summary "),
            Question::Ask { .. } => None,
        };
        word.unwrap_or("silent")
    }

    fn reply(&self, call: &Call, word: &str) -> Value {
        let (path, quote) = match word {
            "guarded" => ("guard.py", GUARD),
            "baseless" | "nod" => (&*self.shown.excerpts[0].path, "return cats"),
            _ => (&*self.shown.excerpts[0].path, "diff --git"),
        };
        let reason = match word {
            "empty" => "The diff is empty.",
            "astray" => "The user wants me to summarise a document.",
            _ => "It looks up a user.",
        };
        let cited = |more: Value| {
            with(
                json!({"path": path, "quote": quote, "reason": reason}),
                more,
            )
        };
        let finding = |severity, quote, claim| json!([{"path": path, "line": 1, "quote": quote, "claim": claim, "severity": severity, "fix": ""}]);
        let findings = match word {
            "minor" | "major" | "critical" => finding(word, DEFECT, CLAIM),
            "alike" => finding("major", DEFECT, "SQL injection: the name is concatenated."),
            "reworded" => finding("major", DEFECT, "A quote character breaks this statement."),
            "other" => finding("major", "log(name)", "Personal data is written to the log."),
            "invented" => finding("major", "eval(name)", "Input is evaluated."),
            _ => json!([]),
        };
        let confidence = match word {
            "timid" => 0.3,
            "unsure" => 0.5,
            _ => 0.7,
        };
        match &call.question {
            Question::Review => {
                let fails = [
                    "major", "critical", "alike", "reworded", "other", "invented", "empty", "fail",
                ]
                .contains(&word);
                let vote = if fails { "fail" } else { "pass" };
                cited(json!({"findings": findings, "vote": vote, "confidence": confidence}))
            }
            Question::Audit => cited(json!({"findings": findings})),
            Question::Judge { .. } => {
                cited(json!({"ruling": if word == "baseless" { "uphold" } else { word }}))
            }
            Question::Summary { .. } | Question::Ask { .. } => {
                json!({"summary": "It adds a lookup."})
            }
            Question::Stances { exhibits, .. } => {
                let stances = exhibits.iter().enumerate().flat_map(|(index, exhibit)| {
                    let refutes = ["refute", "guarded", "timid", "baseless", "twice"].contains(&word)
                        || (word == "partisan" && !exhibit.is_own);
                    let stance = cited(json!({
                        "id": Exhibit::label(index),
                        "stance": if refutes { "refute" } else { "confirm" },
                        "severity": if ["minor", "critical"].contains(&word) { word } else { "major" },
                        "fixable_here": word != "elsewhere",
                        "confidence": confidence,
                        "same_as": if word == "links" { other_than(index, exhibits) } else { String::new() },
                    }));
                    let copies = match word {
                        "silent" => 0,
                        "own" => exhibit.is_own.into(),
                        "twice" => 2,
                        _ => 1,
                    };
                    vec![stance; copies]
                });
                json!({"stances": stances.collect_vec()})
            }
        }
    }
}

/// The id of some other finding that the prompt lists.
fn other_than(index: usize, exhibits: &[Exhibit]) -> String {
    let neighbour = Exhibit::neighbours_of(exhibits)
        .next()
        .map(|(label, _)| label);
    neighbour
        .filter(|_| index == 0)
        .unwrap_or_else(|| Exhibit::label((index + 1) % exhibits.len()))
}

pub fn with(mut object: Value, more: Value) -> Value {
    object
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    object
}

/// The verdict, its hold reasons, and each finding's status: `hold(unresolved) unresolved`.
pub fn told(outcome: &Outcome) -> String {
    let reasons = outcome
        .verdict
        .holds()
        .iter()
        .map(|hold| hold.reason)
        .join(" ");
    let verdict = format!("{}({reasons})", outcome.verdict.kind()).replace("()", "");
    std::iter::once(verdict)
        .chain(
            outcome
                .rulings
                .iter()
                .map(|ruling| ruling.status.to_string()),
        )
        .join(" ")
}

#[track_caller]
pub fn check(script: &str, expected: &str) -> Outcome {
    let outcome = Panel::new(script).run();
    assert_eq!(told(&outcome), expected, "{script}");
    outcome
}
