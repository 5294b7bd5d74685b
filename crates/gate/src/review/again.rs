//! Submits an earlier run again as a new one: after an outage, once a budget has room, or after an
//! upgrade.

use ledger::{Event, RunRow, Task, Texts, event::Failed};
use rules::RunId;

use super::{Draft, Reviews, Via};
use crate::{
    Result,
    calls::{pack_of, until_tomorrow},
    queue::Again,
    stored,
    system::blocking,
};

impl Reviews {
    /// Submits a held run again, unless the change has moved on or a person has stepped in.
    pub(crate) async fn retry(&self, by: Option<&str>, held: RunId) -> Result<()> {
        let draft = self.redraft(held).await?;
        self.reopen(by, held, Task::Retry(held), draft).await
    }

    /// Submits a run again that a budget held, or says how long to wait for room.
    pub(crate) async fn resume(&self, held: RunId) -> Result<Again> {
        let row = stored::run(&mut *self.ledger.read().await?, held).await?;
        if !still_waits(&row) {
            return Ok(None);
        }
        let Some(mut draft) = self.redraft(held).await? else {
            return Ok(None);
        };
        // Waiting for a budget uses up none of the tries that an outage gets.
        if let Some(retry) = &mut draft.opened.retry {
            retry.number = 0;
        }
        let (draft, pack) = blocking(move || {
            let pack = pack_of(&draft.opened, draft.policy.context_tokens());
            (draft, pack)
        })
        .await?;
        if !self
            .calls
            .can_afford_a_ballot(&row, &draft.policy, &pack?)
            .await?
        {
            return Ok(Some(until_tomorrow(self.ledger.now())));
        }
        self.reopen(None, held, Task::Resume(held), Some(draft))
            .await?;
        Ok(None)
    }

    /// Starts an unfinished run again if it was opened under other prompts, and says whether it did.
    /// What it had raised stays open.
    pub(crate) async fn restart_if_outdated(&self, run: RunId) -> Result<bool> {
        let row = stored::run(&mut *self.ledger.read().await?, run).await?;
        if row.prompt_version == panel::prompt::VERSION {
            return Ok(false);
        }
        let Some(mut draft) = self.redraft(run).await? else {
            return Ok(false);
        };
        draft.opened.retry = None;
        let new = draft.into_new_run(&self.ledger).await?;
        let mut tx = self.ledger.write().await?;
        let was_queued = !tx.dismiss(&Task::Review(run)).await?.is_empty();
        if was_queued {
            tx.append(Some(run), None, Event::Failed(Failed::Restarted))
                .await?;
            self.open(tx, None, new, Via::Executor).await?;
        }
        Ok(true)
    }

    /// The run's submission under the settings of today. Returns None if its diff has expired or
    /// been purged.
    async fn redraft(&self, run: RunId) -> Result<Option<Draft>> {
        let stored = stored::ready_settings(&self.ledger).await?;
        let opened = self.ledger.read().await?.opened(run, Texts::Load).await?;
        blocking(move || Draft::again(run, opened, &stored)).await?
    }

    /// Opens `draft` and ends `task` in one transaction, so that it is done once.
    async fn reopen(
        &self,
        by: Option<&str>,
        held: RunId,
        task: Task,
        draft: Option<Draft>,
    ) -> Result<()> {
        let new = match draft {
            Some(draft) => Some(draft.into_new_run(&self.ledger).await?),
            None => None,
        };
        let mut tx = self.ledger.write().await?;
        let was_queued = !tx.dismiss(&task).await?.is_empty();
        let row = stored::run(&mut tx, held).await?;
        match new {
            Some(new) if was_queued && still_waits(&row) => {
                self.open(tx, by, new, Via::Executor).await.map(drop)
            }
            _ => Ok(tx.commit().await?),
        }
    }
}

fn still_waits(held: &RunRow) -> bool {
    held.latest_run == held.id && held.decision.is_none() && !held.has_ended
}
