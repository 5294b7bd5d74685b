//! Ends a run: its verdict, its page of the notebook and whatever must follow, in one transaction.

use std::time::Duration;

use ledger::{
    Event, JobId, Notice, RunRow, Task,
    event::{Concluded, Retry, Started},
};
use rules::{VerdictKind, notebook::NotebookPage, settings::Policy};

use crate::{Result, Reviews, alarms, queue::tasks};

/// The waits before a run that an outage held is submitted again.
const RETRY_AFTER_SECS: [u64; 6] = [15, 60, 240, 960, 3_600, 14_400];

pub(super) struct Conclusion {
    /// What the verdict was counted from, if that is not what the run started with.
    pub restarted: Option<Started>,
    pub page: NotebookPage,
    pub concluded: Concluded,
    pub retry: Option<Retry>,
}

impl Reviews {
    pub(super) async fn conclude(
        &self,
        row: &RunRow,
        policy: &Policy,
        job: JobId,
        conclusion: Conclusion,
    ) -> Result<()> {
        let Conclusion {
            restarted,
            page,
            concluded,
            retry,
        } = conclusion;
        let outcome = &concluded.outcome;
        let (verdict, is_outage) = (outcome.verdict.kind(), outcome.is_held_by_outage());
        let is_news =
            !concluded.reused && row.decision.is_none() && !(is_outage && retry.is_some());
        let notice = match verdict {
            VerdictKind::Hold if is_news => Some(Notice::Held),
            _ if is_news && outcome.stuck => Some(Notice::Stuck),
            _ => None,
        };

        let restarted = restarted.map(|started| Event::Started(started.into()));
        let page = (!row.is_backtest).then(|| Event::NotebookWritten(page.into()));
        let ending = page.into_iter().chain([Event::Concluded(concluded.into())]);
        let mut entries = Vec::new();
        for event in restarted.into_iter().chain(ending) {
            entries.push(self.ledger.prepare(event).await?);
        }

        let _turn = self.queue.backlog.lock().await;
        let mut tx = self.ledger.write().await?;
        if !tx.holds(&self.queue.holder, job).await? {
            return Ok(());
        }
        let is_attended = tx.is_attended(job).await?;
        tx.dismiss(&Task::Review(row.id)).await?;
        for entry in entries {
            tx.append_prepared(Some(row.id), None, entry).await?;
        }
        // A person at the command line has the verdict in front of them, and decides for themselves
        // what follows.
        if !is_attended {
            tasks::republish(&mut tx, row).await?;
            let tries = retry.map_or(0, |retry| retry.number as usize);
            if is_outage && let Some(seconds) = RETRY_AFTER_SECS.get(tries) {
                tasks::follow_up(&mut tx, Task::Retry(row.id), Duration::from_secs(*seconds))
                    .await?;
            }
            tasks::study(&mut tx, row.id, policy).await?;
            alarms::announce(&mut tx).await?;
            if let Some(notice) = notice {
                tasks::announce(&mut tx, row.id, notice).await?;
            }
        }
        tx.commit().await?;
        tracing::info!(run = %row.id, repo = row.subject.repo, change = row.subject.change, %verdict, "review finished");
        Ok(())
    }
}
