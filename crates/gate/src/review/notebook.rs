//! Gathers what a run's notebook is recalled from.

use ledger::{RunRow, Texts};
use rules::{
    RunId,
    count::outcome_so_far,
    notebook::{Fingerprint, Notebook, NotebookPage, Revision, recall},
    pull::Memory,
};

use crate::{Result, Reviews, calls::pack_of, stored, system::blocking};

impl Reviews {
    /// `memory` is a CI job's, and takes the place of the ledger's own pages of the change.
    pub(super) async fn recall(
        &self,
        run: &RunRow,
        revision: &Revision<'_>,
        memory: &Memory,
    ) -> Result<Notebook> {
        // Findings on this code may come from later in its history.
        if run.is_backtest {
            return Ok(Notebook::default());
        }
        let mut view = self.ledger.read().await?;
        let mut past = view.past(run, revision.fingerprint).await?;
        let interrupted = view.interrupted_before(run).await?;
        drop(view);
        if !memory.is_empty() {
            past.pages = memory.pages();
        }
        // A run that is started afresh keeps what it had raised.
        for earlier in interrupted.into_iter().chain([run.id]) {
            past.pages.extend(self.page_so_far(earlier).await?);
        }
        if past.pages.is_empty() && past.elsewhere.is_empty() {
            return Ok(Notebook::default());
        }

        let (content, target, panel) = (
            revision.content,
            revision.target.map(str::to_owned),
            revision.panel,
        );
        let (fingerprint, parts) = (revision.fingerprint.clone(), revision.parts.to_vec());
        let notebook = blocking(move || {
            recall(
                &past,
                &Revision {
                    content,
                    target: target.as_deref(),
                    fingerprint: &fingerprint,
                    parts: &parts,
                    panel,
                },
            )
        });
        let notebook = notebook.await?;
        Ok(self.ledger.read().await?.with_texts(notebook).await?)
    }

    /// What a run that has no verdict leaves open. Nothing if it never started.
    pub(crate) async fn page_so_far(&self, run: RunId) -> Result<Option<NotebookPage>> {
        let mut view = self.ledger.read().await?;
        let Some(started) = view.started(run, Texts::Load).await? else {
            return Ok(None);
        };
        let row = stored::run(&mut view, run).await?;
        let (opened, policy) = (view.surveyed(run).await?, view.policy(row.policy).await?);
        let answers = view.transcript(run, &started, Texts::Load).await?;
        drop(view);

        let page = blocking(move || {
            // Once the diff has expired, its findings are still found again by their own lines.
            let fingerprint = pack_of(&opened, policy.context_tokens())
                .map_or(Fingerprint::default(), |pack| pack.fingerprint());
            let revision = opened.revision(&policy, &fingerprint, &started.case.parts);
            let outcome = outcome_so_far(&started.case, &policy, answers.into_iter().collect());
            NotebookPage::interrupted(&revision, &started.case.notebook, outcome)
        });
        page.await.map(Some)
    }
}
