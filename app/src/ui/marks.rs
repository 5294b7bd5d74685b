//! Small marks of state. Each has a sign and a word, so none depends on colour.

use std::fmt::Display;

use gate::{ForgeProblem, RunRow};
use jiff::Timestamp;
use rules::{
    RunId, Status, VerdictKind,
    people::Decision,
    reading::Severity,
    report::{FindingReport, RunState},
    verdict::Position,
};

use super::{prelude::*, when};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    Good,
    Bad,
    Wary,
    Info,
    Quiet,
}

impl Tone {
    pub fn class(self, base: &str) -> String {
        format!("{base} {}", <&str>::from(self))
    }

    pub fn sign(self) -> &'static str {
        match self {
            Self::Good => "✓",
            Self::Bad => "✕",
            Self::Wary => "!",
            Self::Info => "●",
            Self::Quiet => "–",
        }
    }

    pub fn of_verdict(verdict: VerdictKind) -> Self {
        match verdict {
            VerdictKind::Merge => Self::Good,
            VerdictKind::Block => Self::Bad,
            VerdictKind::Hold => Self::Wary,
        }
    }

    pub fn of_finding(finding: &FindingReport) -> Self {
        match finding.decision {
            Some(decision) if decision.grants() => Self::Quiet,
            Some(_) => Self::Bad,
            None => Self::of_status(finding.status),
        }
    }

    pub fn of_status(status: Status) -> Self {
        match status {
            Status::Blocking => Self::Bad,
            Status::Unresolved | Status::Coordination | Status::Advisory => Self::Wary,
            Status::Suggestion => Self::Info,
            Status::Excused | Status::Fixed => Self::Good,
            Status::Dismissed | Status::Struck => Self::Quiet,
        }
    }
}

pub fn badge(tone: Tone, word: impl ToString) -> AnyView {
    view! { <span class=tone.class("badge")><span aria-hidden="true">{tone.sign()}</span>{word.to_string()}</span> }
        .rendered()
}

pub fn tag(word: impl ToString) -> AnyView {
    view! { <span class="tag">{word.to_string()}</span> }.rendered()
}

pub fn verdict(verdict: VerdictKind) -> AnyView {
    badge(Tone::of_verdict(verdict), verdict)
}

pub fn status(status: Status) -> AnyView {
    badge(Tone::of_status(status), status)
}

/// Its status, until a person has ruled on it.
pub fn finding(finding: &FindingReport) -> AnyView {
    let word = match finding.decision {
        Some(Decision::Deny) => "upheld",
        Some(decision) => decision.past_tense(),
        None => (&finding.status).into(),
    };
    badge(Tone::of_finding(finding), word)
}

/// The verdict or state, and what people have done about it.
pub fn run_state(run: &RunRow) -> AnyView {
    let state = match (run.verdict, run.state) {
        (Some(kind), _) => verdict(kind),
        (None, RunState::Failed) => badge(Tone::Quiet, "no verdict"),
        (None, state) => badge(Tone::Info, state),
    };
    let people = run
        .decision
        .map(Decision::past_tense)
        .or(run.appealed.then_some("appealed"));
    view! { <span class="marks">{state}{people.map(tag)}{when(run.reused, || tag("reused"))}{when(run.is_backtest, || tag("backtest"))}</span> }.rendered()
}

pub fn position(position: Position) -> AnyView {
    match position {
        Position::Serious {
            severity: Severity::Critical,
            ..
        } => badge(Tone::Bad, "critical"),
        Position::Serious { .. } => badge(Tone::Bad, "major"),
        Position::Minor => badge(Tone::Info, "minor"),
        Position::Against => badge(Tone::Good, "refutes"),
        Position::Silent => badge(Tone::Quiet, "silent"),
    }
}

/// How long ago while that is short, and then the date.
pub fn moment(at: Timestamp) -> AnyView {
    let words = match Timestamp::now().duration_since(at).as_mins() {
        ..1 => "just now".to_owned(),
        minutes @ 1..60 => format!("{minutes} min ago"),
        minutes @ 60..1440 => format!("{} h ago", minutes / 60),
        _ => at.strftime("%Y-%m-%d").to_string(),
    };
    view! { <time datetime=format!("{at:.0}") title=at.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()>{words}</time> }
        .rendered()
}

/// A run's title, or else its change's key.
pub fn title(run: &RunRow) -> String {
    let title = run.title.get().filter(|title| !title.is_empty());
    rules::one_line(title.unwrap_or(&run.subject.change), 300)
}

pub fn place_of(problem: &ForgeProblem) -> String {
    let number = problem.number.map(|number| format!(" #{number}"));
    rules::visible(&problem.repo) + &number.unwrap_or_default()
}

pub fn run_link(run: &RunRow) -> AnyView {
    view! { <a class="title" href=format!("/runs/{}", run.id)>{title(run)}</a> }.rendered()
}

pub fn run_number(run: RunId) -> AnyView {
    view! { <a href=format!("/runs/{run}")>{format!("run {run}")}</a> }.rendered()
}

pub fn size(added: impl Display, removed: impl Display) -> AnyView {
    view! {
        <span class="size">
            <span class="plus">{format!("+{added}")}</span>" "<span class="minus">{format!("−{removed}")}</span>
        </span>
    }
    .rendered()
}

/// Outside text with its line breaks, and with anything that would reorder it spelled out.
pub fn prose(text: &str) -> String {
    itertools::join(text.trim().lines().map(rules::visible), "\n")
}

/// With commas between them, or `none` if there are none.
pub fn listed(items: &[impl Display], none: &str) -> String {
    if items.is_empty() {
        none.to_owned()
    } else {
        itertools::join(items, ", ")
    }
}

/// In its largest unit, as in `40 s` or `2.5 days`.
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..1.0 => "under 1 s".to_owned(),
        ..90.0 => format!("{seconds:.0} s"),
        ..5_400.0 => format!("{:.0} min", seconds / 60.0),
        ..172_800.0 => format!("{:.1} h", seconds / 3_600.0),
        _ => format!("{:.1} days", seconds / 86_400.0),
    }
}
