//! Replay: recorded runs again, free under other rule values, or live under other seats or prompts.

use std::{collections::HashMap, sync::Arc};

use futures_util::{StreamExt, TryStreamExt, stream};
use ledger::{Event, Ledger, RunRow};
use panel::Prompts;
use rules::{
    RunId, VerdictKind,
    change::diff::Diff,
    people::Role,
    reading::Charge,
    scoreboard::{Truth, replay::Errors},
    settings::Settings,
    verdict::HoldCause,
};
use serde::Serialize;
use tokio::sync::Mutex;

use super::{
    cases::{CASES_REPO, with_all_that_was_read},
    recount, require_allowed_seats,
};
use crate::{
    Actor, Error, Result, Reviews, Study, Submission, calls::left_for_today, queue::Queue, stored,
    system::blocking,
};

const LIVE_AT_ONCE: usize = 4;

#[derive(Debug, Clone, Serialize)]
pub struct Replayed {
    /// Absent for an imported case that has never been reviewed.
    pub run: Option<RunId>,
    pub title: String,
    pub truth: Option<Truth>,
    pub before: Option<VerdictKind>,
    /// Absent if it would need more calls.
    pub after: Option<VerdictKind>,
}

#[derive(Debug, Serialize)]
pub struct Replay {
    /// Both are of the labelled runs that have a verdict both before and after.
    pub before: Errors,
    pub after: Errors,
    /// Of the cases that have no verdict from before.
    pub new_cases: Errors,
    pub is_regression: bool,
    pub runs: Vec<Replayed>,
}

/// Something with a known answer, ready to be reviewed again.
pub struct LabelledChange {
    known: Replayed,
    submission: Submission,
}

impl Replayed {
    fn of(run: &RunRow, truth: Option<Truth>, after: Option<VerdictKind>) -> Self {
        Self {
            run: Some(run.id),
            title: run.title.to_string(),
            truth,
            before: run.verdict,
            after,
        }
    }
}

impl Replay {
    fn of(runs: Vec<Replayed>) -> Self {
        let labelled = runs.iter().filter_map(|run| Some((run.truth?, run)));
        let (old, new): (Vec<_>, Vec<_>) = labelled.partition(|(_, run)| run.before.is_some());
        let compared = old.iter().filter(|(_, run)| run.after.is_some());
        let before = Errors::of(compared.map(|(truth, run)| (*truth, run.before)));
        let [after, new_cases] =
            [old, new].map(|runs| Errors::of(runs.iter().map(|(truth, run)| (*truth, run.after))));
        Self {
            is_regression: after.is_worse_than(&before),
            before,
            after,
            new_cases,
            runs,
        }
    }
}

impl Study {
    /// Recounts the latest `limit` runs, and every labelled one, under the rule of `settings`. No
    /// model is called.
    pub async fn replay(
        &self,
        actor: &Actor,
        settings: &Settings,
        repo: Option<&str>,
        limit: u32,
    ) -> Result<Replay> {
        let mut view = self.access.read(actor, Role::Admin).await?;
        let labelled = view.truths(repo, u32::MAX).await?;
        let truths: HashMap<_, _> = labelled
            .iter()
            .map(|(run, truth)| (run.id, *truth))
            .collect();
        let latest = recount::latest(&mut view, repo, limit).await?;
        let runs = recount::distinct(labelled.into_iter().map(|(run, _)| run).chain(latest));
        let verdicts = recount::verdicts(&mut view, &runs, [settings]).await?;
        let replayed = runs.iter().zip(verdicts).map(|(run, [after])| {
            Replayed::of(
                run,
                truths.get(&run.id).copied(),
                after.map(|verdict| verdict.kind()),
            )
        });
        Ok(Replay::of(replayed.collect()))
    }

    /// The labelled runs whose diffs are kept, and the imported cases that are not among them.
    pub async fn changes(
        &self,
        actor: &Actor,
        repo: Option<&str>,
        limit: u32,
    ) -> Result<Vec<LabelledChange>> {
        let mut cases = Vec::new();
        for case in self
            .cases(actor)
            .await?
            .into_iter()
            .filter(|_| repo.is_none_or(|repo| repo == CASES_REPO))
        {
            cases.push(
                blocking(move || {
                    Diff::parse(case.case.diff.as_bytes()).map(|diff| (diff.content, case))
                })
                .await??,
            );
        }
        let mut view = self.ledger.read().await?;
        let mut changes = Vec::new();
        for (run, truth) in recount::labelled(&mut view, repo, u32::MAX)
            .await?
            .into_iter()
            .take(limit as usize)
        {
            let opened = with_all_that_was_read(&mut view, &run).await?;
            let Some(diff) = opened.diff.text.get() else {
                continue;
            };
            cases.retain(|(content, _)| *content != run.subject.content);
            let (known, background) = (Replayed::of(&run, Some(truth), None), opened.background);
            let submission = Submission {
                repo: run.subject.repo.to_string(),
                diff: diff.into(),
                background,
                ..Default::default()
            };
            changes.push(LabelledChange { known, submission });
        }
        for (_, named) in cases {
            let (submission, truth) = (named.submission(), Some(named.case.truth()));
            // Its origin's seats are the only ones that may see it.
            let submission = Submission {
                repo: named.case.repo.unwrap_or(submission.repo),
                ..submission
            };
            let known = Replayed {
                run: None,
                title: named.name,
                truth,
                before: None,
                after: None,
            };
            changes.push(LabelledChange { known, submission });
        }
        changes.truncate(limit as usize);
        Ok(changes)
    }

    /// Reviews each afresh in a ledger that is thrown away, so that nothing is reused. Only what it
    /// spends is recorded here, and it stops at half of the stored budget.
    pub async fn replay_live(
        &self,
        changes: Vec<LabelledChange>,
        settings: &Settings,
        prompts: Prompts,
        done: &(dyn Fn(&Replayed) + Sync),
    ) -> Result<Replay> {
        let stored = stored::settings(&self.ledger).await?;
        for LabelledChange { submission, .. } in &changes {
            require_allowed_seats(&stored, settings, &submission.repo)?;
        }
        let budget = settings.budget.within(stored.budget).halved();
        let budget = left_for_today(&self.ledger, budget).await?;
        let folder = tempfile::tempdir().map_err(Error::internal)?;
        let queue = Arc::new(Queue::new(Ledger::open(folder.path()).await?)?);
        let today = self.ledger.read().await?.spent_today("").await?.all;
        record_spending(&queue.ledger, today).await?;
        let (recorded, scratch_ledger) = (&Mutex::new(today), &queue.ledger);
        let scratch = &Reviews::new(
            queue.clone(),
            Arc::new(self.calls.for_replay(queue.clone(), prompts)),
            self.sources.clone(),
        );
        let reviews = changes.into_iter().enumerate().map(
            |(index, LabelledChange { known, submission })| async move {
                // Each has a repository of its own, or one's blocking finding would follow its line
                // into another.
                let alone = Settings {
                    budget,
                    ..settings.only_for(&submission.repo)
                };
                let submission = Submission {
                    repo: index.to_string(),
                    ..submission
                };
                let report = scratch.review(submission, Some(alone), &|_| {}).await;
                // Here, and not between the stream's items: the other reviews would then be paused,
                // perhaps with every connection to the ledger in their hands.
                self.take_over_spending(scratch_ledger, recorded).await?;
                let report = report?;
                let replayed = Replayed {
                    // A hold for want of money says nothing of the settings on trial.
                    after: report
                        .verdict
                        .filter(|_| report.hold_cause != Some(HoldCause::Budget)),
                    ..known
                };
                done(&replayed);
                Ok::<_, Error>(replayed)
            },
        );
        let runs = stream::iter(reviews)
            .buffered(LIVE_AT_ONCE)
            .try_collect()
            .await?;
        queue.ledger.close().await;
        Ok(Replay::of(runs))
    }

    /// Records here what `scratch` has spent beyond `recorded`.
    async fn take_over_spending(&self, scratch: &Ledger, recorded: &Mutex<Charge>) -> Result<()> {
        let mut recorded = recorded.lock().await;
        let spent = scratch.read().await?.spent_ever().await?;
        let more = Charge {
            tokens: spent.tokens - recorded.tokens,
            usd: spent.usd - recorded.usd,
        };
        record_spending(&self.ledger, more).await?;
        *recorded = spent;
        Ok(())
    }
}

async fn record_spending(ledger: &Ledger, spent: Charge) -> Result<()> {
    if spent.tokens == 0 {
        return Ok(());
    }
    let mut tx = ledger.write().await?;
    tx.append(None, None, Event::Spent(spent)).await?;
    Ok(tx.commit().await?)
}

impl LabelledChange {
    pub fn submission(&self) -> &Submission {
        &self.submission
    }
}
