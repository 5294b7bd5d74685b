//! Live progress: a line for each answer, and on a terminal a spinner for each seat that is still
//! thinking.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
    time::Duration,
};

use gate::Progress;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use rules::{
    counted, one_line, reading::Reply, report::Explain, settings::Model, verdict::NonVote,
};

use super::terminal;

#[derive(Default)]
pub struct Display {
    spinners: MultiProgress,
    state: Mutex<ProgressState>,
}

#[derive(Default)]
struct ProgressState {
    /// Each busy seat's spinner, and how many calls it has open.
    seats: HashMap<Model, (ProgressBar, usize)>,
    has_waited: bool,
}

impl Display {
    pub fn show(&self, progress: &Progress) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        match progress {
            Progress::Waiting if std::mem::replace(&mut state.has_waited, true) => {}
            Progress::Waiting => self.say("Waiting for another review of the same content"),
            Progress::Warning(warning) => self.say(&format!("warning: {warning}")),
            Progress::Started {
                parts,
                inherited: 0,
            } => self.say(&format!("Reviewing {}", counted(*parts, "part"))),
            Progress::Started { inherited, .. } => self.say(&format!(
                "Reusing {} on this content",
                counted(*inherited, "earlier answer")
            )),
            Progress::Asked(call) => {
                let (spinner, open) = state
                    .seats
                    .entry(call.model.clone())
                    .or_insert_with(|| (self.spinner(&call.model), 0));
                *open += 1;
                spinner.set_message(call.asked.kind().to_string());
            }
            Progress::Answered { answer, millis } => {
                let model = &answer.call.model;
                if let Some((_, open)) = state.seats.get_mut(model) {
                    *open -= 1;
                }
                state.seats.retain(|_, (_, open)| *open > 0);
                let (kind, seconds) = (answer.call.asked.kind(), *millis as f64 / 1e3);
                self.say(&format!(
                    "  {model}  {kind}: {} ({seconds:.1} s)",
                    describe(&answer.reply)
                ));
            }
        }
    }

    fn spinner(&self, model: &Model) -> ProgressBar {
        let style = ProgressStyle::with_template("{spinner} {prefix}  {msg}… {elapsed}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let spinner = self.spinners.add(
            ProgressBar::new_spinner()
                .with_style(style)
                .with_prefix(model.to_string()),
        );
        if !self.spinners.is_hidden() {
            spinner.enable_steady_tick(Duration::from_millis(120));
        }
        spinner
    }

    fn say(&self, line: &str) {
        self.spinners.suspend(|| terminal::note(line));
    }
}

/// Counts only. A finding's words are shown once it has survived the checks.
fn describe(reply: &Reply) -> String {
    let inspected = |word: &str, inspection: &rules::reading::Inspection| match inspection.flaw {
        Some(flaw) => NonVote::from(flaw).explain().to_owned(),
        None => format!(
            "{word}{}",
            counted(inspection.findings.len(), "grounded finding")
        ),
    };
    match reply {
        Reply::Ballot(ballot) => inspected(&format!("{}, ", ballot.vote), &ballot.inspection),
        Reply::Audit(inspection) => inspected("", inspection),
        Reply::Stances(stances) => counted(stances.len(), "stance"),
        Reply::Opinion(opinion) => opinion.word.to_string(),
        Reply::Summary(_) => "written".to_owned(),
        Reply::Failed(failure) => format!(
            "{}. {}",
            failure.cause,
            one_line(failure.detail.as_str(), 200)
        ),
    }
}
