//! The jobs that this process holds. One write renews them all, and tells which were cancelled elsewhere.

use std::{
    collections::HashMap,
    convert::Infallible,
    sync::{Mutex, MutexGuard, PoisonError},
};

use ledger::{Job, JobId};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::{Gate, Result};

pub(crate) struct Leases {
    holder: String,
    held: Mutex<HashMap<JobId, CancellationToken>>,
    work: Notify,
}

/// Renewed for as long as it is kept.
pub(crate) struct Lease<'a> {
    leases: &'a Leases,
    job: JobId,
    lost: CancellationToken,
}

impl Leases {
    pub fn new(holder: String) -> Self {
        Self { holder, held: Mutex::default(), work: Notify::new() }
    }

    pub fn holder(&self) -> &str {
        &self.holder
    }

    fn held(&self) -> MutexGuard<'_, HashMap<JobId, CancellationToken>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn hold(&self, job: JobId) -> Lease<'_> {
        Lease { leases: self, job, lost: self.held().entry(job).or_default().clone() }
    }

    pub fn is_held(&self, job: JobId) -> bool {
        self.held().contains_key(&job)
    }

    pub fn revoke<'a>(&self, jobs: impl IntoIterator<Item = &'a JobId>) {
        let held = self.held();
        jobs.into_iter().filter_map(|job| held.get(job)).for_each(CancellationToken::cancel);
    }

    pub fn announce_work(&self) {
        self.work.notify_one();
    }

    pub async fn work_announced(&self) {
        self.work.notified().await;
    }
}

impl Lease<'_> {
    pub async fn lost(&self) {
        self.lost.cancelled().await;
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.leases.held().remove(&self.job);
    }
}

impl Gate {
    pub(crate) async fn keep_leases(&self) -> Infallible {
        loop {
            tokio::time::sleep(Job::LEASE / 4).await;
            if let Err(error) = self.renew().await {
                tracing::error!(%error, "leases could not be renewed");
            }
        }
    }

    async fn renew(&self) -> Result<()> {
        let jobs: Vec<_> = self.leases.held().keys().copied().collect();
        if !jobs.is_empty() {
            let mut tx = self.ledger.write().await?;
            let kept = tx.renew(self.leases.holder(), &jobs).await?;
            tx.commit().await?;
            self.leases.revoke(jobs.iter().filter(|job| !kept.contains(job)));
        }
        Ok(())
    }
}
