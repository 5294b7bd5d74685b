//! Ends a run: its verdict, its page of the notebook and whatever must follow, in one transaction.

use std::time::Duration;

use ledger::{
    Event, JobId, Notice, RunRow, Task, Tx,
    event::{Concluded, Retry, Started},
};
use rules::{RunId, VerdictKind, notebook::NotebookPage, settings::Policy, verdict::HoldCause};

use crate::{Result, Reviews, alarms, calls::until_tomorrow, queue::tasks};

/// The waits before a run that an outage held is submitted again.
const RETRY_AFTER_SECS: [u64; 6] = [15, 60, 240, 960, 3_600, 14_400];

pub(super) struct Conclusion {
    /// What the verdict was counted from, if that is not what the run started with.
    pub restarted: Option<Started>,
    pub page: NotebookPage,
    pub concluded: Concluded,
    pub hold_cause: Option<HoldCause>,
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
            hold_cause,
            retry,
        } = conclusion;
        let outcome = &concluded.outcome;
        let verdict = outcome.verdict.kind();
        let is_still_waiting =
            retry.is_some() && matches!(hold_cause, Some(HoldCause::Outage | HoldCause::Budget));
        let is_news = !concluded.reused && row.decision.is_none() && !is_still_waiting;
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
            self.plan_another_try(&mut tx, row.id, hold_cause, retry)
                .await?;
            tasks::study(&mut tx, row.id, policy).await?;
            alarms::announce(&mut tx).await?;
            if let Some(notice) = notice {
                tasks::announce(&mut tx, row.id, notice).await?;
            }
        }
        tx.commit().await?;
        tracing::info!(run = %row.id, repo = %row.subject.repo, change = %row.subject.change, %verdict, "review finished");
        Ok(())
    }

    /// Queues the job that ends a hold which waiting can mend.
    async fn plan_another_try(
        &self,
        tx: &mut Tx,
        run: RunId,
        cause: Option<HoldCause>,
        retry: Option<Retry>,
    ) -> Result<()> {
        let tries = retry.map_or(0, |retry| retry.number as usize);
        match (cause, RETRY_AFTER_SECS.get(tries)) {
            (Some(HoldCause::Outage), Some(seconds)) => {
                tasks::follow_up(tx, Task::Retry(run), Duration::from_secs(*seconds)).await
            }
            (Some(HoldCause::Budget), _) => {
                tasks::resume_later(tx, run, until_tomorrow(self.ledger.now())).await
            }
            _ => Ok(()),
        }
    }
}
