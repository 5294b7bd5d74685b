//! What drafted settings would have done to past runs, through the same count that gave their verdicts.

use ledger::{RunFilter, RunRow};
use rules::{Settings, VerdictKind, people::Role};

use crate::{Actor, Gate, Result, recount};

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
        let runs = recount::distinct(runs);
        let verdicts = recount::verdicts(&mut view, &runs, [draft]).await?;
        let mut preview = Preview { recounted: runs.len(), ..Preview::default() };
        for (run, [drafted]) in runs.into_iter().zip(verdicts) {
            match (run.verdict, drafted) {
                (Some(from), Some(to)) => preview.flips.extend((to.kind() != from).then_some(Flip { run, from, to })),
                _ => preview.undecided.push(run),
            }
        }
        Ok(preview)
    }
}
