//! What drafted settings would have done to past runs, through the same count that gave their verdicts.

use std::collections::{HashMap, hash_map::Entry};

use itertools::Itertools;
use ledger::{RunFilter, RunRow, Texts};
use rules::{Policy, Settings, VerdictKind, people::Role};

use crate::{Actor, Gate, Result};

/// The preview follows a slider, so it looks at recent runs only.
const RUNS: u32 = 300;

#[derive(Debug, Default)]
pub struct Preview {
    pub recounted: usize,
    pub flips: Vec<Flip>,
    /// Runs whose new verdict depends on calls that were never made. It is not guessed.
    pub undecided: Vec<RunRow>,
}

#[derive(Debug)]
pub struct Flip {
    pub run: RunRow,
    pub from: VerdictKind,
    pub to: rules::Verdict,
}

impl Gate {
    /// Each run keeps the seats that it had, and takes the drafted rule.
    pub async fn preview(&self, actor: &Actor, draft: &Settings, repo: Option<&str>) -> Result<Preview> {
        actor.require(Role::Admin)?;
        draft.validate_draft()?;
        let mut view = self.ledger.read().await?;
        let runs = view.runs(&RunFilter { repo: repo.map(str::to_owned), ..RunFilter::default() }, RUNS).await?;
        let finished = runs.into_iter().filter_map(|run| Some((run.verdict?, run)));
        let distinct: Vec<_> = finished
            .unique_by(|(_, run)| (run.subject.repo.clone(), run.subject.change.clone(), run.subject.content))
            .collect();

        let (mut preview, mut policies) = (Preview::default(), HashMap::new());
        for (from, run) in distinct {
            let policy = match policies.entry((run.policy, run.subject.repo.clone())) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => {
                    let then = view.policy(run.policy).await?;
                    let rule =
                        Settings { seats: then.seats.clone(), ..draft.clone() }.rule_for(Some(&run.subject.repo));
                    unknown.insert(Policy { rule, ..then })
                }
            };
            let Some(started) = view.started(run.id, Texts::Omit).await? else { continue };
            let transcript =
                view.answers(run.id, &started, Texts::Omit).await?.into_iter().map(|entry| entry.body).collect();
            preview.recounted += 1;
            match rules::recount(&started.case, policy, &transcript) {
                None => preview.undecided.push(run),
                Some(to) if to.kind() != from => preview.flips.push(Flip { run, from, to }),
                Some(_) => {}
            }
        }
        Ok(preview)
    }
}
