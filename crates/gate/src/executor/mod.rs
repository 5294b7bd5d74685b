//! Takes leased jobs from the ledger and runs them, until told to stop.

mod announce;
mod leases;

use std::{panic::AssertUnwindSafe, time::Duration};

use futures_util::FutureExt;
pub(crate) use leases::Leases;
use ledger::{Job, Task};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::{Error, Gate, Result};

const MOST_JOBS: usize = 256;
/// Work from other processes, and jobs that have come due, are noticed this often.
const POLL: Duration = Duration::from_millis(500);
const HOUSEKEEPING: Duration = Duration::from_secs(30);
/// On shutdown, calls in flight are already paid for and get this long to be recorded.
const GRACE: Duration = Duration::from_secs(8);
/// A webhook that stays down for hours is given up on. A review never is.
const MOST_FAILURES: u32 = 12;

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
            match job.task {
                Task::Review(run) => self.drive(run, job.id, &|_| {}).await,
                Task::Retry(run) => self.retry(run).await,
                Task::Announce(run, notice) => self.announce(run, notice).await,
            }
        };
        let result = tokio::select! {
            result = AssertUnwindSafe(work).catch_unwind() => result.unwrap_or_else(|_| Err(Error::internal("an internal error"))),
            () = lease.lost() => return,
            () = deadline.cancelled() => Ok(()),
        };
        if let Err(error) = self.settle(&job, result).await {
            tracing::error!(task = ?job.task, %error, "a job could not be handed back; it resumes when its lease ends");
        }
    }

    /// A task that is done has removed its own job, in the transaction that recorded its result.
    async fn settle(&self, job: &Job, result: Result<()>) -> Result<()> {
        let delay = match result {
            Ok(()) if !self.ledger.read().await?.holds(self.leases.holder(), job.id).await? => return Ok(()),
            Ok(()) => Duration::ZERO,
            Err(error) => {
                tracing::error!(task = ?job.task, failures = job.failures, %error, "a job failed");
                let is_hopeless = match (&job.task, &error) {
                    (Task::Review(_), Error::Ledger(ledger::Error::Full | ledger::Error::Database(_))) => false,
                    (Task::Review(_), _) => true,
                    _ => job.failures >= MOST_FAILURES,
                };
                if is_hopeless {
                    return self.give_up(&job.task, &error).await;
                }
                Duration::from_secs(5 << job.failures.min(8))
            }
        };
        let mut tx = self.ledger.write().await?;
        tx.release(self.leases.holder(), job.id, delay).await?;
        Ok(tx.commit().await?)
    }
}
