//! Trying a held run again, so that a spent budget or a wrong key does not force a decision on code
//! that nobody read.

use ledger::{RunRow, Task, Tx};
use rules::{RunId, VerdictKind, people::Role};

use crate::{Actor, Decisions, Error, Result, access::why_closed};

impl Decisions {
    /// Returns the new run. It is no second draw: as after an empty commit, every readable answer
    /// is counted again.
    pub async fn retry_hold(&self, actor: &Actor, run: RunId) -> Result<RunId> {
        let (mut tx, row) = self.access.write_run(actor, Role::Member, run).await?;
        request_retry(&mut tx, &row).await?;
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

/// Queues the job that submits a held run again.
pub(crate) async fn request_retry(tx: &mut Tx, run: &RunRow) -> Result<()> {
    if let Some(refusal) = why_closed(tx, run).await? {
        return Err(Error::Conflict(refusal));
    }
    if run.verdict != Some(VerdictKind::Hold) {
        return Err(Error::conflict("Only a held run is tried again."));
    }
    if run.latest_run != run.id {
        return Err(Error::Conflict(format!(
            "It was already tried again, as run {}.",
            run.latest_run
        )));
    }
    Ok(tx
        .request(Task::Retry(run.id), format!("retry/{}", run.id))
        .await?)
}
