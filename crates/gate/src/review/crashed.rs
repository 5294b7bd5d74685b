//! Holds a run whose review has killed the process each time.

use ledger::{
    JobId, Texts,
    event::{Concluded, Started},
};
use rules::{
    RunId,
    change::diff::Opaque,
    count::{Case, outcome_so_far},
    notebook::{Fingerprint, NotebookPage},
};

use super::finish::Conclusion;
use crate::{Result, Reviews};

impl Reviews {
    /// Counts it as a change none of whose files could be read, so that its open findings stay open
    /// and a person can decide. No repository is read, and no seat is asked.
    pub(crate) async fn hold_unread(&self, run: RunId, job: JobId) -> Result<()> {
        let mut view = self.ledger.read().await?;
        let Some(row) = view.run(run).await?.filter(|row| !row.is_finished()) else {
            return Ok(());
        };
        let (opened, policy) = (
            view.opened(run, Texts::Omit).await?,
            view.policy(row.policy).await?,
        );
        drop(view);

        let fingerprint = Fingerprint::default();
        let revision = opened.revision(&policy, &fingerprint, &[]);
        let mut case = Case {
            files: opened.files.clone(),
            parts: Vec::new(),
            findings_per_call: 1,
            approval: None,
            notebook: self.recall(&row, &revision, &opened.memory).await?,
        };
        for file in &mut case.files {
            file.opaque.get_or_insert(Opaque::Crashed);
        }
        let outcome = outcome_so_far(&case, &policy, Default::default());
        let conclusion = Conclusion {
            page: NotebookPage::write(&revision, &case.notebook, &outcome),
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
