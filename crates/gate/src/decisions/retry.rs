//! Trying a held run again, so that a spent budget or a wrong key does not force a decision on code
//! that nobody read.

use ledger::Task;
use rules::{RunId, VerdictKind, people::Role};

use crate::{Actor, Decisions, Error, Result, access::why_closed};

impl Decisions {
    /// Returns the new run. It is no second draw: as after an empty commit, every readable answer
    /// is counted again.
    pub async fn retry_hold(&self, actor: &Actor, run: RunId) -> Result<RunId> {
        let (mut tx, row) = self.access.write_run(actor, Role::Operator, run).await?;
        if let Some(refusal) = why_closed(&mut tx, &row).await? {
            return Err(Error::Conflict(refusal));
        }
        if row.verdict != Some(VerdictKind::Hold) {
            return Err(Error::conflict("Only a held run is tried again."));
        }
        if row.latest_run != run {
            return Err(Error::Conflict(format!(
                "It was already tried again, as run {}.",
                row.latest_run
            )));
        }
        tx.request(Task::Retry(run), format!("retry/{run}")).await?;
        tx.commit().await?;

        // The executor may take the job first. Either way, it is done once.
        self.reviews.retry(actor.name(), run).await?;
        let latest = self.access.read_run(actor, run).await?.1.latest_run;
        if latest == run {
            return Err(Error::conflict(
                "Its diff has expired or been purged. Submit the change again.",
            ));
        }
        Ok(latest)
    }
}
