//! Ends a run: its verdict, its page of the notebook and whatever must follow, in one transaction.

use std::time::Duration;

use ledger::{
    Event, NewJob, Notice, Task, Tx,
    event::{Concluded, Failed},
};
use rules::{RunId, VerdictKind, notebook::Page};

use super::driver::Sitting;
use crate::{Error, Gate, Result};

/// The waits before a run that an outage held is submitted again.
const RETRY_AFTER_SECS: [u64; 6] = [15, 60, 240, 960, 3_600, 14_400];

const STUDY_LANES: i64 = 4;

impl Gate {
    pub(super) async fn conclude(&self, sitting: Sitting, concluded: Concluded) -> Result<()> {
        let Sitting { row, job, case, sketch, retry, policy, .. } = sitting;
        let outcome = &concluded.outcome;
        let (verdict, is_outage) = (outcome.verdict.kind(), outcome.is_held_by_outage());
        let page = Page::write(&case, outcome, row.subject.content, sketch);
        let is_news = !concluded.reused && row.decision.is_none() && !(is_outage && retry.is_some());
        let notice = [(verdict == VerdictKind::Hold, Notice::Held), (outcome.stuck, Notice::Stuck)]
            .into_iter()
            .find(|(is, _)| *is && is_news);

        let _turn = self.backlog.lock().await;
        let mut tx = self.ledger.write().await?;
        if !tx.holds(self.leases.holder(), job).await? {
            return Ok(());
        }
        let is_attended = tx.is_attended(job).await?;
        tx.dismiss(&Task::Review(row.id)).await?;
        if let Some(page) = page {
            tx.append(Some(row.id), None, Event::Noted(Box::new(page))).await?;
        }
        tx.append(Some(row.id), None, Event::Concluded(Box::new(concluded))).await?;
        // A person at the command line has the verdict in front of them, and decides for themselves what follows.
        if !is_attended {
            crate::pulls::republish(&mut tx, &row).await?;
            if let Some(seconds) =
                RETRY_AFTER_SECS.get(retry.map_or(0, |retry| retry.number as usize)).filter(|_| is_outage)
            {
                follow_up(&mut tx, Task::Retry(row.id), Duration::from_secs(*seconds)).await?;
            }
            if crate::study::is_due(&mut tx, row.id, &policy).await? {
                // A few at a time, so that they never fill the executor.
                let lane = format!("study/{}", row.id.0 % STUDY_LANES);
                tx.enqueue(NewJob { task: Task::Study(row.id), lane, delay: Duration::ZERO, attendant: None }).await?;
            }
            if let Some((_, notice)) = notice {
                self.announce_later(&mut tx, row.id, notice).await?;
            }
        }
        tx.commit().await?;
        tracing::info!(run = %row.id, repo = row.subject.repo, change = row.subject.change, %verdict, "review finished");
        Ok(())
    }

    pub(crate) async fn announce_later(&self, tx: &mut Tx, run: RunId, notice: Notice) -> Result<()> {
        if crate::settings::current(tx).await?.settings.server.notify_url_env.is_some() {
            follow_up(tx, Task::Announce(run, notice), Duration::ZERO).await?;
        }
        Ok(())
    }

    /// Drops a task that cannot be done. A review ends with no verdict, which lets nothing through.
    pub(crate) async fn give_up(&self, task: &Task, error: &Error) -> Result<()> {
        let mut tx = self.ledger.write().await?;
        if let Task::Sync(pull) = task {
            tx.unwatch(pull).await?;
        }
        end(&mut tx, task, Failed::Broken { problem: error.to_string() }).await?;
        Ok(tx.commit().await?)
    }

    pub(crate) async fn sweep_abandoned(&self) -> Result<()> {
        let mut tx = self.ledger.write().await?;
        for job in tx.abandoned().await? {
            end(&mut tx, &job.task, Failed::Abandoned).await?;
        }
        Ok(tx.commit().await?)
    }
}

async fn follow_up(tx: &mut Tx, task: Task, delay: Duration) -> Result<()> {
    tx.enqueue(NewJob { lane: format!("{task:?}"), task, delay, attendant: None }).await?;
    Ok(())
}

async fn end(tx: &mut Tx, task: &Task, failure: Failed) -> Result<()> {
    if let (false, Task::Review(run)) = (tx.dismiss(task).await?.is_empty(), task) {
        tx.append(Some(*run), None, Event::Failed(failure)).await?;
        let row = crate::runs::find(tx, *run).await?;
        crate::pulls::republish(tx, &row).await?;
    }
    Ok(())
}
