//! From a submission to a verdict.

mod again;
mod approval;
mod draft;
mod driver;
mod finish;
mod notebook;
mod question;
mod start;
mod submit;
mod survey;
mod unasked;

use std::{sync::Arc, time::Duration};

pub use draft::Submission;
pub(crate) use draft::{Draft, confine};
pub use driver::Progress;
pub(crate) use driver::Watcher;
use ledger::{JobId, Ledger, Task};
use rules::{
    RunId,
    report::Report,
    settings::{SeatRole, Settings},
};
pub(crate) use submit::Via;
pub(crate) use unasked::Obstacle;

use crate::{Actor, Error, Result, calls::Calls, queue::Queue, sources::Sources, stored};

pub struct Reviews {
    ledger: Ledger,
    queue: Arc<Queue>,
    calls: Arc<Calls>,
    sources: Arc<Sources>,
}

impl Reviews {
    pub(crate) fn new(queue: Arc<Queue>, calls: Arc<Calls>, sources: Arc<Sources>) -> Self {
        Self {
            ledger: queue.ledger.clone(),
            queue,
            calls,
            sources,
        }
    }

    /// Reviews in this process and waits for the verdict, under `settings` or else the stored ones.
    pub async fn review(
        &self,
        submission: Submission,
        settings: Option<Settings>,
        watch: Watcher<'_>,
    ) -> Result<Report> {
        let draft = self.draft_here(submission, settings).await?;
        let (run, job) = self.open_here(draft).await?;
        self.attend(run, job, watch).await
    }

    /// Checks a submission that this process will review. It finds every key, so that a missing one stops the command before any model is called.
    pub(crate) async fn draft_here(
        &self,
        submission: Submission,
        settings: Option<Settings>,
    ) -> Result<Draft> {
        let draft = match settings {
            Some(settings) => Draft::prepare(Actor::Local, submission, settings, None).await?,
            None => {
                let stored = stored::ready_settings(&self.ledger).await?;
                Draft::under_stored(Actor::Local, submission, stored).await?
            }
        };
        for seat in draft
            .policy
            .seats
            .iter()
            .filter(|seat| seat.role != SeatRole::Auditor || draft.policy.rule.audit)
        {
            self.calls.endpoint(seat)?;
        }
        Ok(draft)
    }

    /// Ends the runs whose command has died, which would otherwise seem to be going on.
    pub async fn end_abandoned(&self) -> Result<()> {
        // The sweep would also end a command that is only suspended, so it needs a cause.
        if self.queue.release_the_dead().await? {
            self.queue.sweep_abandoned().await?;
        }
        Ok(())
    }

    pub(crate) async fn open_here(&self, draft: Draft) -> Result<(RunId, JobId)> {
        self.queue.show_presence();
        self.queue.sweep_abandoned().await?;
        self.admit(&Actor::Local, draft, Via::Command).await
    }

    /// Drives a run that [`Self::open_here`] opened, and waits for its verdict.
    pub(crate) async fn attend(
        &self,
        run: RunId,
        job: JobId,
        watch: Watcher<'_>,
    ) -> Result<Report> {
        let lease = self.queue.hold(job);
        let work = async {
            // Whoever is reviewing this same content now will leave answers to reuse.
            while self.ledger.read().await?.is_lane_busy(job).await? {
                watch(Progress::Waiting);
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
            self.drive(run, job, watch).await
        };
        let result = tokio::select! {
            result = work => result,
            () = lease.lost.cancelled() => Ok(()),
            never = self.queue.keep_leases() => match never {},
        };
        if let Err(error @ (Error::Internal(_) | Error::Diff(_))) = &result {
            self.queue.give_up(&Task::Review(run), error).await?;
        }
        result?;
        stored::report_of(&self.ledger, run).await
    }
}
