//! The jobs that this process holds. One write renews them all, and tells which were cancelled
//! elsewhere.

use std::{
    collections::HashMap,
    convert::Infallible,
    sync::{Mutex, MutexGuard, PoisonError},
};

use ledger::{Job, JobId};
use tokio_util::sync::CancellationToken;

use super::Queue;
use crate::Result;

pub(super) type Held = Mutex<HashMap<JobId, CancellationToken>>;

/// Renewed for as long as it is kept.
pub(crate) struct Lease<'a> {
    queue: &'a Queue,
    job: JobId,
    pub lost: CancellationToken,
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.queue.held().remove(&self.job);
    }
}

impl Queue {
    fn held(&self) -> MutexGuard<'_, HashMap<JobId, CancellationToken>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn hold(&self, job: JobId) -> Lease<'_> {
        Lease {
            queue: self,
            job,
            lost: self.held().entry(job).or_default().clone(),
        }
    }

    /// Leases the jobs that are due, with at most `most_reviews` reviews among them.
    pub async fn claim(&self, most_reviews: usize) -> Result<Vec<Job>> {
        if !self.ledger.read().await?.has_claimable_job().await? {
            return Ok(Vec::new());
        }
        let mut tx = self.ledger.write().await?;
        let mut claimed = tx.claim(&self.holder, most_reviews).await?;
        tx.commit().await?;
        // A lease that lapsed while the disk was stalled comes back to the task that still has it.
        claimed.retain(|job| !self.held().contains_key(&job.id));
        Ok(claimed)
    }

    pub fn revoke<'a>(&self, jobs: impl IntoIterator<Item = &'a JobId>) {
        let held = self.held();
        for lease in jobs.into_iter().filter_map(|job| held.get(job)) {
            lease.cancel();
        }
    }

    pub async fn keep_leases(&self) -> Infallible {
        loop {
            tokio::time::sleep(Job::LEASE / 4).await;
            if let Err(error) = self.renew().await {
                tracing::error!(%error, "leases could not be renewed");
            }
        }
    }

    async fn renew(&self) -> Result<()> {
        let jobs: Vec<_> = self.held().keys().copied().collect();
        if !jobs.is_empty() {
            let mut tx = self.ledger.write().await?;
            let kept = tx.renew(&self.holder, &jobs).await?;
            tx.commit().await?;
            self.revoke(jobs.iter().filter(|job| !kept.contains(job)));
        }
        Ok(())
    }
}
