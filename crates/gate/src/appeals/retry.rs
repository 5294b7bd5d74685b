//! Trying a held run again, so that a spent budget or a wrong key does not force a decision on code that nobody read.

use ledger::Task;
use rules::{RunId, VerdictKind, people::Role};

use super::eligibility::why_closed;
use crate::{Actor, Error, Gate, Result, runs};

impl Gate {
    /// Returns the new run. It is no second draw: as after an empty commit, every readable answer is counted again.
    pub async fn retry_hold(&self, actor: &Actor, run: RunId) -> Result<RunId> {
        actor.require(Role::Operator)?;
        let mut tx = self.ledger.write().await?;
        let row = runs::find(&mut tx, run).await?;
        let refusal = match why_closed(&mut tx, &row).await? {
            None if row.verdict != Some(VerdictKind::Hold) => Some("Only a held run is tried again.".to_owned()),
            None if row.latest_run != run => Some(format!("It was already tried again, as run {}.", row.latest_run)),
            closed => closed,
        };
        if let Some(refusal) = refusal {
            return Err(Error::Conflict(refusal));
        }
        tx.request(Task::Retry(run), format!("retry/{run}")).await?;
        tx.commit().await?;

        // The executor may take the job first. Either way, it is done once.
        self.retry(actor.name(), run).await?;
        self.leases.announce_work();
        let latest = runs::find(&mut self.ledger.read().await?, run).await?.latest_run;
        let gone = || Error::Conflict("Its diff has expired or been purged. Submit the change again.".to_owned());
        Some(latest).filter(|latest| *latest != run).ok_or_else(gone)
    }
}
