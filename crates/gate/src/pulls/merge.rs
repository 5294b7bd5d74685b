//! Merges exactly the head that was reviewed, into the target that it was reviewed against.

use std::time::Duration;

use forge::{Merged, PullState, publish::Publisher};
use rules::{
    RunId,
    pull::{MergeStep, MergeWait, Trouble},
};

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

impl PullSync<'_> {
    /// Takes the `step` that [`Self::weigh_merge`] gave. The merge is not recorded here: the next sync
    /// finds the pull request merged, so a crash can neither lose nor repeat it.
    pub(super) async fn merge(
        &self,
        known: &InLedger,
        run: RunId,
        step: MergeStep,
        publisher: &Publisher<'_>,
    ) -> Result<Done> {
        let forge = &*self.watched.forge;
        let merging = &self.pulls.merging;
        let run = stored::run(&mut *self.pulls.ledger.read().await?, run).await?;
        if step == MergeStep::NotAsked || merging.lock().await.contains(&run.id) {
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
        match step {
            // An event tells of whatever ends these.
            MergeStep::Wait(wait) if wait.needs_letting_in() || wait == MergeWait::WrongTarget => {
                return Ok(Done::default());
            }
            MergeStep::Wait(MergeWait::NoChecks) => {
                return waiting(Some(Trouble::AwaitingCi.with("")));
            }
            MergeStep::Wait(_) => return waiting(None),
            MergeStep::NotAsked | MergeStep::Merge => {}
        }

        // A merge is slow, and no verdict should wait behind a row of them.
        if crate::queue::tasks::has_news(&mut *self.pulls.ledger.read().await?, &self.key.repo)
            .await?
        {
            return Ok(Some(AT_ONCE).into());
        }

        // The forge makes the merge conditional on the head alone, so the rest is read again at the
        // last moment.
        let fetched = Fetched::from(forge, self.pull).await?;
        if fetched.diff.content != run.subject.content {
            self.open_run(known, publisher, &fetched).await?;
            return Ok(Some(AT_ONCE).into());
        }
        let now = forge.pull(&self.key.repo, self.key.number).await?;
        let is_as_reviewed =
            now.state == PullState::Open && run.pull.as_ref().is_some_and(|then| is_of(then, &now));
        if !is_as_reviewed || self.veto(&now).await?.is_some() {
            return Ok(Some(Duration::from_secs(2)).into());
        }
        let merged = forge.merge(&now, self.watched.repo.merge_method).await?;
        tracing::info!(run = %run.id, repo = %now.repo, number = now.number, head = %now.head, outcome = ?merged, "asked to merge");
        match merged {
            Merged::Done => {}
            Merged::Queued => _ = merging.lock().await.insert(run.id),
            Merged::HeadMoved => return waiting(None),
            Merged::NotYet(why) => {
                let is_news = run.merge_wait != Some(MergeWait::Refused);
                self.record_wait(&run, Some(MergeWait::Refused)).await?;
                let again = if is_news { AT_ONCE } else { later };
                return Ok(Done {
                    again: Some(again),
                    problem: Some(Trouble::MergeRefused.with(why)),
                });
            }
        }
        Ok(Some(AT_ONCE).into())
    }
}
