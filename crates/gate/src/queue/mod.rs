//! The queue of jobs: all that the services know of the executor.

mod leases;
mod presence;
pub(crate) mod tasks;

use std::{fs::File, sync::OnceLock, time::Duration};

pub(crate) use leases::Lease;
use ledger::{Event, JobId, Ledger, Task, Tx, event::Failed};
use rules::RunId;
use tokio::sync::{Mutex, Notify};

use crate::{Error, Result, stored, system::random_hex};

/// When a task that has done what it can should run again.
pub(crate) type Again = Option<Duration>;

pub(crate) struct Queue {
    pub ledger: Ledger,
    /// This process's name on the jobs that it holds.
    pub holder: String,
    /// Told when a job is queued here, so that the executor need not wait for its next look.
    pub has_work: Notify,
    /// Reviews queue here for the ledger's writer, so that a request never waits behind more than
    /// one of them.
    pub backlog: Mutex<()>,
    held: leases::Held,
    presence: OnceLock<Option<File>>,
}

impl Queue {
    pub fn new(ledger: Ledger) -> Result<Self> {
        Ok(Self {
            ledger,
            holder: random_hex()?,
            has_work: Notify::new(),
            backlog: Mutex::new(()),
            held: Default::default(),
            presence: OnceLock::new(),
        })
    }

    /// For a write that may have queued a job.
    pub async fn commit(&self, tx: Tx) -> Result<()> {
        tx.commit().await?;
        self.has_work.notify_one();
        Ok(())
    }

    /// False, with nothing written, if `job` was cancelled or taken over.
    pub async fn record(&self, run: RunId, job: Option<JobId>, event: Event) -> Result<bool> {
        let event = self.ledger.prepare(event).await?;
        let _turn = self.backlog.lock().await;
        // A review's verdict is synced, and takes these entries to the disk with it.
        let mut tx = if job.is_some() {
            self.ledger.write_unsynced().await
        } else {
            self.ledger.write().await
        }?;
        if let Some(job) = job
            && !tx.note_progress(&self.holder, job).await?
        {
            return Ok(false);
        }
        tx.append_prepared(Some(run), None, event).await?;
        tx.commit().await?;
        Ok(true)
    }

    /// Drops a task that cannot be done. A review ends with no verdict, which lets nothing through.
    pub async fn give_up(&self, task: &Task, error: &Error) -> Result<()> {
        let mut tx = self.ledger.write().await?;

        end(
            &mut tx,
            task,
            Failed::Broken {
                problem: error.to_string(),
            },
        )
        .await?;
        Ok(tx.commit().await?)
    }

    /// Frees the jobs of processes that have died, and ends the reviews that only they would run.
    pub async fn sweep_abandoned(&self) -> Result<()> {
        self.release_the_dead().await?;

        let mut tx = self.ledger.write().await?;
        for job in tx.abandoned().await? {
            end(&mut tx, &job.task, Failed::Abandoned).await?;
        }
        Ok(tx.commit().await?)
    }
}

async fn end(tx: &mut Tx, task: &Task, failure: Failed) -> Result<()> {
    let was_queued = !tx.dismiss(task).await?.is_empty();
    if was_queued && let Task::Review(run) = *task {
        tx.append(Some(run), None, Event::Failed(failure)).await?;
        let row = stored::run(tx, run).await?;
        tasks::republish(tx, &row).await?;
    }
    Ok(())
}
