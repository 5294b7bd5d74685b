//! From a submission to a verdict.

mod driver;
mod finish;
mod purse;
mod slots;
mod submit;

use std::time::Duration;

pub use driver::Progress;
use ledger::Task;
pub(crate) use purse::Purse;
use rules::{Settings, report::Report, settings::SeatRole};
pub(crate) use slots::Slots;
pub use submit::Submission;
pub(crate) use submit::{Draft, Via};

use crate::{Actor, Error, Gate, Result};

impl Gate {
    /// Reviews in this process and waits for the verdict, under `settings` or else the stored ones.
    pub async fn review(
        &self,
        submission: Submission,
        settings: Option<Settings>,
        watch: &(dyn Fn(Progress) + Sync),
    ) -> Result<Report> {
        let run = self.review_draft(self.draft_here(submission, settings).await?, watch).await?;
        self.report(&Actor::Local, run).await
    }

    /// Also finds every key, so that a missing one stops the command before any model is called.
    pub(crate) async fn draft_here(&self, submission: Submission, settings: Option<Settings>) -> Result<Draft> {
        let (settings, version) = match settings {
            Some(settings) => (settings, None),
            None => self.ready_settings().await.map(|stored| (stored.settings, Some(stored.version)))?,
        };
        let draft = Draft::new(&Actor::Local, submission, &settings, version)?;
        for seat in draft.policy.seats.iter().filter(|seat| seat.role != SeatRole::Auditor || draft.policy.rule.audit) {
            panel::Endpoint::new(seat, &self.secrets)?;
        }
        Ok(draft)
    }

    pub(crate) async fn review_draft(&self, draft: Draft, watch: &(dyn Fn(Progress) + Sync)) -> Result<rules::RunId> {
        self.sweep_abandoned().await?;
        let (run, job) = self.admit(&Actor::Local, draft, Via::Command).await?;

        let lease = self.leases.hold(job);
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
            () = lease.lost() => Ok(()),
            never = self.keep_leases() => match never {},
        };
        if let Err(error @ (Error::Internal(_) | Error::Diff(_))) = &result {
            self.give_up(&Task::Review(run), error).await?;
        }
        result.map(|()| run)
    }
}
