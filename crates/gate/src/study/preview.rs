//! What drafted settings would have done to past runs, through the same count that gave their
//! verdicts.

use ledger::RunRow;
use rules::{VerdictKind, people::Role, settings::Settings};

use super::recount;
use crate::{Actor, Result, Study};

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
    pub to: rules::verdict::Verdict,
}

impl Study {
    /// Each run keeps the seats that it had, and takes the drafted rule.
    pub async fn preview(
        &self,
        actor: &Actor,
        draft: &Settings,
        repo: Option<&str>,
    ) -> Result<Preview> {
        let mut view = self.access.read(actor, Role::Admin).await?;
        draft.validate_draft()?;
        let runs = recount::distinct(recount::latest(&mut view, repo, RUNS).await?);
        let verdicts = recount::verdicts(&mut view, &runs, [draft]).await?;
        let mut preview = Preview {
            recounted: runs.len(),
            ..Preview::default()
        };
        for (run, [drafted]) in runs.into_iter().zip(verdicts) {
            match (run.verdict, drafted) {
                (Some(from), Some(to)) if to.kind() == from => {}
                (Some(from), Some(to)) => preview.flips.push(Flip { run, from, to }),
                _ => preview.undecided.push(run),
            }
        }
        Ok(preview)
    }
}
