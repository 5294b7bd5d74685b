//! Past runs under other rule values. Each keeps the seats that it had, and goes through the count that gave its verdict.

use std::collections::{HashMap, hash_map::Entry};

use itertools::Itertools;
use ledger::{RunRow, Texts, View};
use rules::{Case, Digest, Policy, Settings, Transcript, Verdict};

use crate::Result;

/// The first of `runs` that has a verdict, for each content of each change.
pub(crate) fn distinct(runs: impl IntoIterator<Item = RunRow>) -> Vec<RunRow> {
    let finished = runs.into_iter().filter(|run| run.verdict.is_some());
    finished.unique_by(|run| (run.subject.repo.clone(), run.subject.change.clone(), run.subject.content)).collect()
}

pub(crate) struct Recounter<'a> {
    settings: &'a Settings,
    policies: HashMap<(Digest, String), Policy>,
}

impl<'a> Recounter<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self { settings, policies: HashMap::new() }
    }

    pub async fn load(&mut self, view: &mut View, run: &RunRow) -> Result<Option<(Case, &Policy, Transcript)>> {
        let policy = match self.policies.entry((run.policy, run.subject.repo.clone())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let then = view.policy(run.policy).await?;
                let rule =
                    Settings { seats: then.seats.clone(), ..self.settings.clone() }.rule_for(Some(&run.subject.repo));
                unknown.insert(Policy { rule, ..then })
            }
        };
        let Some(started) = view.started(run.id, Texts::Omit).await? else { return Ok(None) };
        let transcript = view.transcript(run.id, &started, Texts::Omit).await?.into_iter().collect();
        Ok(Some((started.case, policy, transcript)))
    }

    /// Nothing if it would need calls that were never made.
    pub async fn verdict(&mut self, view: &mut View, run: &RunRow) -> Result<Option<Verdict>> {
        Ok(self
            .load(view, run)
            .await?
            .and_then(|(case, policy, transcript)| rules::recount(&case, policy, &transcript)))
    }
}
