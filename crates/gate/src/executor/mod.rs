//! Takes leased jobs from the ledger and runs them, until told to stop.

mod announce;
mod leases;

use std::{panic::AssertUnwindSafe, time::Duration};

use forge::ForgeError;
use futures_util::FutureExt;
pub(crate) use leases::Leases;
use ledger::{Job, Task};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use self::leases::Lease;
use crate::{Actor, Error, Gate, Result, pulls::Again};

/// No review is taken up while this many jobs run.
const MOST_JOBS: usize = 256;
/// Work from other processes, and jobs that have come due, are noticed this often.
const POLL: Duration = Duration::from_millis(500);
const HOUSEKEEPING: Duration = Duration::from_secs(30);
/// On shutdown, calls in flight are already paid for and get this long to be recorded.
const GRACE: Duration = Duration::from_secs(8);
/// With the backoff, about four hours.
const MOST_FAILURES: u32 = 60;

impl Gate {
    /// Runs jobs until `stop` is cancelled. What is unfinished then is handed back, for the next start to resume at once.
    pub async fn execute(&self, stop: CancellationToken) {
        let deadline = CancellationToken::new();
        let mut jobs = JoinSet::new();
        let work = async {
            stop.run_until_cancelled(futures_util::future::join(
                self.dispatch(&mut jobs, &deadline),
                self.keep_house(),
            ))
            .await;
            self.slots.close();
            let _ = tokio::time::timeout(GRACE, async { while jobs.join_next().await.is_some() {} }).await;
            deadline.cancel();
            while jobs.join_next().await.is_some() {}
        };
        tokio::select! {
            () = work => {}
            never = self.keep_leases() => match never {},
        }
    }

    async fn dispatch(&self, jobs: &mut JoinSet<()>, deadline: &CancellationToken) {
        loop {
            while jobs.try_join_next().is_some() {}
            match self.claim(MOST_JOBS.saturating_sub(jobs.len())).await {
                Ok(claimed) => {
                    claimed.into_iter().for_each(|job| drop(jobs.spawn(self.clone().run(job, deadline.clone()))))
                }
                Err(error) => tracing::error!(%error, "jobs could not be claimed"),
            }
            tokio::select! {
                () = self.leases.work_announced() => {}
                Some(_) = jobs.join_next() => {}
                () = tokio::time::sleep(POLL) => {}
            }
        }
    }

    async fn claim(&self, limit: usize) -> Result<Vec<Job>> {
        if !self.ledger.read().await?.has_claimable_job().await? {
            return Ok(Vec::new());
        }
        let mut tx = self.ledger.write().await?;
        let claimed = tx.claim(self.leases.holder(), limit).await?;
        tx.commit().await?;
        // A lease that lapsed while the disk was stalled comes back to the task that still has it.
        Ok(claimed.into_iter().filter(|job| !self.leases.is_held(job.id)).collect())
    }

    async fn keep_house(&self) {
        loop {
            if let Err(error) = async { self.sweep_abandoned().await.and(self.expire_texts().await) }.await {
                tracing::error!(%error, "housekeeping failed");
            }
            tokio::time::sleep(HOUSEKEEPING).await;
        }
    }

    async fn run(self, job: Job, deadline: CancellationToken) {
        let lease = self.leases.hold(job.id);
        let work = async {
            match &job.task {
                // A review that is done has removed its own job. One that still has it was stopped by a shutdown.
                Task::Review(run) => self.drive(*run, job.id, &|_| {}).await.map(|()| Some(Duration::ZERO)),
                Task::Retry(run) => self.retry(None, *run).await.map(|()| None),
                Task::Announce(run, notice) => self.announce(*run, *notice).await.map(|()| None),
                Task::Study(run) => self.study(*run, true).await.map(|()| None),
                Task::Drill { is_reverse } => self.drill(&Actor::Local, None, *is_reverse).await.map(|_| None),
                Task::Sync(pull) => self.sync(pull).await,
                Task::Poll(repo) => self.poll(repo).await,
                Task::Vouch(pull, commit) => self.vouch(pull, commit).await,
            }
        };
        let result = tokio::select! {
            result = AssertUnwindSafe(work).catch_unwind() => result.unwrap_or_else(|_| Err(Error::internal("an internal error"))),
            () = lease.lost() => return,
            () = deadline.cancelled() => Ok(Some(Duration::ZERO)),
        };
        if let Err(error) = self.settle(&job, result, lease).await {
            tracing::error!(task = ?job.task, %error, "a job could not be handed back; it resumes when its lease ends");
        }
    }

    async fn settle(&self, job: &Job, result: Result<Again>, lease: Lease<'_>) -> Result<()> {
        let holder = self.leases.holder();
        if !self.ledger.read().await?.holds(holder, job.id).await? {
            return Ok(());
        }
        let again = match &result {
            Ok(again) => *again,
            Err(error) => {
                tracing::error!(task = ?job.task, failures = job.failures, %error, "a job failed");
                let Some(delay) = retry_delay(job, error) else { return self.give_up(&job.task, error).await };
                Some(delay)
            }
        };
        // A forge that refuses is not down, so the next webhook need not sit out a backoff.
        let has_failed = result.is_err_and(|error| !is_refused_sync(job, &error));
        let mut tx = self.ledger.write().await?;
        match again {
            Some(delay) => tx.release(holder, job, delay, has_failed).await?,
            None => tx.finish(holder, job.id).await?,
        }
        // Before the commit, so that the job is never claimed again while it still looks held here.
        drop(lease);
        Ok(tx.commit().await?)
    }
}

fn is_refused_sync(job: &Job, error: &Error) -> bool {
    matches!((&job.task, error), (Task::Sync(_), Error::Forge(ForgeError::Refused(_))))
}

/// Nothing if trying again is hopeless. An outage of the disk or of a forge is waited out, however long.
fn retry_delay(job: &Job, error: &Error) -> Option<Duration> {
    let backoff = Duration::from_secs(2 << job.failures.min(7));
    match (&job.task, error) {
        (_, Error::Forge(ForgeError::Unavailable { retry_after, .. })) => {
            Some(retry_after.unwrap_or_default().max(backoff))
        }
        (_, Error::Ledger(ledger::Error::Full | ledger::Error::Database(_))) => Some(backoff),
        (Task::Review(_) | Task::Drill { .. }, _) => None,
        // The next poll asks for it again if the pull request exists after all.
        (Task::Sync(_), Error::Forge(ForgeError::NotFound(_))) => (job.failures < 3).then_some(backoff),
        _ if is_refused_sync(job, error) => Some(Duration::from_secs(120)),
        (Task::Sync(_) | Task::Poll(_), _) => Some(backoff),
        _ => (job.failures < MOST_FAILURES).then_some(backoff),
    }
}
