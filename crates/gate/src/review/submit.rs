//! Queues a review in the same transaction that records it.

use ledger::{Event, JobId, NewJob, Task, Texts, Tx, event::Failed};
use rules::{RunId, change::Subject, people::Role};

use super::{Draft, Reviews, Submission, draft::NewRun};
use crate::{Actor, Error, Result, access, stored, system::blocking};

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
        if change.starts_with('#') && stored::settings_in(&mut tx).await?.hosted(repo).is_some() {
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
        let lane = format!("{}/{}", subject.repo.to_ascii_lowercase(), subject.content);
        let mut job = NewJob::now(Task::Review(run), lane);
        if via == Via::Command {
            job.attendant = Some(&self.queue.holder);
        }
        let job = tx.enqueue(job).await?;
        self.queue.commit(tx).await?;
        self.queue.revoke(&cancelled);
        Ok((run, job))
    }

    /// Submits a run again that an outage held, unless the change has moved on or a person has
    /// stepped in.
    pub(crate) async fn retry(&self, by: Option<&str>, held: RunId) -> Result<()> {
        let stored = stored::ready_settings(&self.ledger).await?;
        let opened = self.ledger.read().await?.opened(held, Texts::Load).await?;
        let draft = blocking(move || Draft::again(held, opened, &stored)).await??;
        let draft = match draft {
            Some(draft) => Some(draft.into_new_run(&self.ledger).await?),
            None => None,
        };

        let mut tx = self.ledger.write().await?;
        let (was_queued, row) = (
            !tx.dismiss(&Task::Retry(held)).await?.is_empty(),
            stored::run(&mut tx, held).await?,
        );
        let is_due =
            was_queued && row.latest_run == held && row.decision.is_none() && !row.has_ended;
        match draft {
            Some(draft) if is_due => self.open(tx, by, draft, Via::Executor).await.map(drop),
            _ => Ok(tx.commit().await?),
        }
    }
}
