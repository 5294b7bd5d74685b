//! Holds a run without asking any seat.

use ledger::{
    JobId, Texts,
    event::{Concluded, Started},
};
use rules::{
    RunId,
    change::diff::Opaque,
    count::{Case, hold_cause, outcome_so_far},
    notebook::{Fingerprint, NotebookPage},
};

use super::finish::Conclusion;
use crate::{Result, Reviews};

/// Why a run cannot be reviewed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Obstacle {
    /// Its review has killed the process each time.
    Crash,
    /// A CI job cannot read the notebook of an earlier block or hold.
    NotebookLost,
}

impl Reviews {
    /// Counts it as a change none of whose files could be read, so that its open findings stay open
    /// and a person can decide. No repository is read, and no seat is asked.
    pub(crate) async fn hold_unasked(
        &self,
        run: RunId,
        job: JobId,
        obstacle: Obstacle,
    ) -> Result<()> {
        let mut view = self.ledger.read().await?;
        let Some(row) = view.run(run).await?.filter(|row| !row.is_finished()) else {
            return Ok(());
        };
        let opened = view.opened(run, Texts::Omit).await?;
        let policy = view.policy(row.policy).await?;
        drop(view);

        let fingerprint = Fingerprint::default();
        let revision = opened.revision(&policy, &fingerprint, &[]);
        let mut case = Case {
            files: opened.files.clone(),
            parts: Vec::new(),
            findings_per_call: 1,
            approval: None,
            was_denied: false,
            is_notebook_lost: obstacle == Obstacle::NotebookLost,
            notebook: self.recall(&row, &revision, &opened.kind.memory()).await?,
        };
        if obstacle == Obstacle::Crash {
            for file in &mut case.files {
                file.opaque.get_or_insert(Opaque::Crashed);
            }
        }
        let outcome = outcome_so_far(&case, &policy, Default::default());
        let conclusion = Conclusion {
            page: NotebookPage::write(&revision, &case.notebook, &outcome),
            hold_cause: hold_cause(&case, &outcome),
            restarted: Some(Started {
                case,
                inherited: Vec::new(),
                recalled: Vec::new(),
            }),
            concluded: Concluded {
                outcome,
                reused: false,
            },
            retry: opened.retry,
        };
        self.conclude(&row, &policy, job, conclusion).await
    }
}
