//! Merges exactly the head that was reviewed, into the target that it was reviewed against.

use std::time::Duration;

use forge::{Merged, PullState, State, publish::Publisher};
use rules::RunId;

use super::{
    PullSync,
    gather::Fetched,
    plan::{Known, is_of},
};
use crate::{Result, queue::Again, stored};

/// A verdict that is reused comes at once, before the forge's other checks have even been
/// announced.
const SETTLE: Duration = Duration::from_secs(5);
const AT_ONCE: Duration = Duration::from_millis(100);

impl PullSync<'_> {
    /// Nothing is recorded here. The next sync finds the pull request merged, so a crash can
    /// neither lose nor repeat it.
    pub(super) async fn merge(
        &self,
        known: &Known,
        run: RunId,
        publisher: &Publisher<'_>,
    ) -> Result<Again> {
        let (forge, merging) = (&*self.watched.forge, &self.pulls.merging);
        let mut view = self.pulls.ledger.read().await?;
        let run = stored::run(&mut view, run).await?;
        let report = stored::report(&mut view, &run).await?;
        drop(view);
        if !report.may_merge_unattended() || merging.lock().await.contains(&run.id) {
            return Ok(None);
        }
        let age = self
            .pulls
            .ledger
            .now()
            .duration_since(run.opened_at)
            .unsigned_abs();
        if let Some(rest) = SETTLE.checked_sub(age) {
            return Ok(Some(rest.max(AT_ONCE)));
        }
        let later = (age / 10).clamp(Duration::from_secs(2), Duration::from_secs(300));
        if forge.other_checks(self.pull).await? != State::Success {
            return Ok(Some(later));
        }
        // The forge makes the merge conditional on the head alone, so the rest is read again at the
        // last moment.
        let fetched = Fetched::from(forge, self.pull).await?;
        if fetched.diff.content != run.subject.content {
            self.open_run(known, publisher, &fetched).await?;
            return Ok(Some(AT_ONCE));
        }
        let now = forge.pull(&self.key.repo, self.key.number).await?;
        if now.state != PullState::Open || !run.pull.is_some_and(|then| is_of(&then, &now)) {
            return Ok(Some(Duration::from_secs(2)));
        }
        let merged = forge.merge(&now, self.watched.repo.merge_method).await?;
        tracing::info!(run = %run.id, repo = now.repo, number = now.number, head = now.head, outcome = ?merged, "asked to merge");
        if merged == Merged::Queued {
            merging.lock().await.insert(run.id);
        }
        Ok(Some(if matches!(merged, Merged::Done | Merged::Queued) {
            AT_ONCE
        } else {
            later
        }))
    }
}
