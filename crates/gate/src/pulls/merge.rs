//! Merges exactly the head that was reviewed, into the target that it was reviewed against.

use std::time::Duration;

use forge::{CheckState, ForgeError, Merged, PullState, publish::Publisher};
use ledger::RunRow;
use rules::{RunId, pull::Trouble};

use super::{
    Done, PullSync,
    gather::Fetched,
    plan::{InLedger, is_of},
};
use crate::{Result, stored};

/// A verdict that is reused comes at once, before the forge's other checks have even been
/// announced.
const SETTLE: Duration = Duration::from_secs(5);
const AT_ONCE: Duration = Duration::from_millis(100);
/// How many of the latest runs have their heads looked at, for signs of CI.
const RUNS_FOR_SIGNS: u32 = 4;

impl PullSync<'_> {
    /// Nothing is recorded here. The next sync finds the pull request merged, so a crash can
    /// neither lose nor repeat it.
    pub(super) async fn merge(
        &self,
        known: &InLedger,
        run: RunId,
        publisher: &Publisher<'_>,
    ) -> Result<Done> {
        let (forge, merging) = (&*self.watched.forge, &self.pulls.merging);
        let mut view = self.pulls.ledger.read().await?;
        let run = stored::run(&mut view, run).await?;
        let report = stored::report(&mut view, &run).await?;
        drop(view);
        if !report.may_merge_unattended() || merging.lock().await.contains(&run.id) {
            return Ok(Done::default());
        }
        let age = self
            .pulls
            .ledger
            .now()
            .duration_since(run.opened_at)
            .unsigned_abs();
        if let Some(rest) = SETTLE.checked_sub(age) {
            return Ok(Some(rest.max(AT_ONCE)).into());
        }
        let later = (age / 10).clamp(Duration::from_secs(2), Duration::from_secs(300));
        let waiting = |problem| {
            Ok(Done {
                again: Some(later),
                problem,
            })
        };
        match forge.checks_on(self.pull, &self.pull.head).await? {
            Some(CheckState::Success) => {}
            Some(_) => return waiting(None),
            None if self.has_ci(&run).await? => return waiting(Some(Trouble::AwaitingCi.with(""))),
            None => {}
        }
        // The forge makes the merge conditional on the head alone, so the rest is read again at the
        // last moment.
        let fetched = Fetched::from(forge, self.pull).await?;
        if fetched.diff.content != run.subject.content {
            self.open_run(known, publisher, &fetched).await?;
            return Ok(Some(AT_ONCE).into());
        }
        let now = forge.pull(&self.key.repo, self.key.number).await?;
        if now.state != PullState::Open || !run.pull.is_some_and(|then| is_of(&then, &now)) {
            return Ok(Some(Duration::from_secs(2)).into());
        }
        let merged = forge.merge(&now, self.watched.repo.merge_method).await?;
        tracing::info!(run = %run.id, repo = %now.repo, number = now.number, head = %now.head, outcome = ?merged, "asked to merge");
        match merged {
            Merged::Done => {}
            Merged::Queued => _ = merging.lock().await.insert(run.id),
            Merged::HeadMoved => return waiting(None),
            Merged::NotYet(why) => return waiting(Some(Trouble::MergeRefused.with(why))),
        }
        Ok(Some(AT_ONCE).into())
    }

    /// Whether a head with no checks is one whose CI has not started.
    async fn has_ci(&self, run: &RunRow) -> Result<bool> {
        if let Some(stated) = self.watched.repo.has_ci {
            return Ok(stated);
        }
        let (forge, pull) = (&*self.watched.forge, self.pull);
        let tip = forge.target_tip(pull).await?;
        let runs = self
            .pulls
            .ledger
            .read()
            .await?
            .revisions(run, RUNS_FOR_SIGNS)
            .await?;
        let earlier = runs.into_iter().filter_map(|run| Some(run.pull?.head));
        for commit in earlier
            .filter(|head| *head != pull.head)
            .chain([tip.clone()])
        {
            match forge.checks_on(pull, &commit).await {
                Ok(Some(_)) => return Ok(true),
                // A head that was force-pushed away may be gone.
                Ok(None) | Err(ForgeError::NotFound(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(forge.has_ci_files(&pull.repo, &tip).await?
            || forge.has_ci_files(&pull.repo, &pull.head).await?)
    }
}
