//! Queues a review in the same transaction that records it.

use ledger::{Event, JobId, NewJob, Task, Tx, event::Failed};
use rules::{RunId, change::Subject, people::Role};

use super::{Draft, Reviews, Submission, draft::NewRun};
use crate::{Actor, Error, Result, access, stored};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Via {
    Command,
    Executor,
}

impl Reviews {
    /// Returns once the run is safely queued for the executor.
    pub async fn submit(&self, actor: &Actor, submission: Submission) -> Result<RunId> {
        actor.require(Role::Service)?;
        let stored = stored::ready_settings(&self.ledger).await?;
        access::require_reader(&stored.settings, actor, submission.repo.trim())?;
        let draft = Draft::under_stored(actor.clone(), submission, stored).await?;
        Ok(self.admit(actor, draft, Via::Executor).await?.0)
    }

    pub(super) async fn admit(
        &self,
        actor: &Actor,
        draft: Draft,
        via: Via,
    ) -> Result<(RunId, JobId)> {
        let draft = draft.into_new_run(&self.ledger).await?;
        let mut tx = self.ledger.write().await?;
        let Subject { repo, change, .. } = &draft.subject;
        // A revision that the forge never had could otherwise "fix" a pull request's open findings.
        if change.is_of_a_pull() && stored::settings_in(&mut tx).await?.hosted(repo).is_some() {
            return Err(Error::Conflict(format!(
                "The server reviews {repo} {change} itself. To review another diff, give it another change key."
            )));
        }
        self.open(tx, actor.name(), draft, via).await
    }

    /// Commits `tx` with the new run in it, which cancels the unfinished runs of older revisions.
    pub(crate) async fn open(
        &self,
        mut tx: Tx,
        by: Option<&str>,
        new: NewRun,
        via: Via,
    ) -> Result<(RunId, JobId)> {
        let subject = new.subject;
        tx.seat(&new.policy).await?;
        let run = tx.open_prepared_run(by, new.opened).await?;
        let mut cancelled = Vec::new();
        for older in tx.rivals(&subject).await? {
            tx.append(
                Some(older),
                None,
                Event::Failed(Failed::Superseded { by: run }),
            )
            .await?;
            cancelled.extend(tx.dismiss(&Task::Review(older)).await?);
        }
        let lane = format!("{}/{}", subject.repo.folded(), subject.content);
        let mut job = NewJob::now(Task::Review(run), lane);
        job.bytes = new.diff_bytes;
        if via == Via::Command {
            job.run_by = Some(&self.queue.holder);
        }
        let job = tx.enqueue(job).await?;
        self.queue.commit(tx).await?;
        self.queue.revoke(&cancelled);
        Ok((run, job))
    }
}
