//! Reviews past commits, to show what a panel would have done.
//!
//! Invariant: a seat is shown the commit and its tree, and nothing that came after it.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicBool, Ordering},
};

use futures_util::{StreamExt, TryStreamExt, stream};
use ledger::{Event, Phase, Texts, View, event::RunKind};
use rules::{
    Digest, RunId,
    backtest::{Backtest, LaterFix, Tested},
    reading::FailureCause,
    settings::{Policy, SeatRole, Settings},
};

use super::require_allowed_seats;
use crate::{Error, Estimate, Result, Study, Submission, stored};

const AT_ONCE: usize = 4;

pub struct PastCommit {
    pub commit: String,
    pub submission: Submission,
    /// Present for a regression.
    pub fix: Option<LaterFix>,
}

/// What became of one commit.
enum CommitResult {
    Reviewed(RunId),
    /// The backtest stops here, for this cause.
    Unanswered(String),
    /// It had stopped already.
    NotReached,
}

/// Whether the run shows what the panel would do. One that met an outage or a budget does not,
/// whatever its verdict.
async fn is_fully_answered(view: &mut View, run: RunId) -> Result<bool> {
    let Some(concluded) = view.concluded(run, Texts::Omit).await? else {
        return Ok(false);
    };
    let row = stored::run(view, run).await?;
    let is_worth_retrying = stored::report(view, &row).await?.is_worth_retrying();
    Ok(!is_worth_retrying
        && !concluded
            .body
            .outcome
            .failed_calls()
            .any(FailureCause::is_outage))
}

impl PastCommit {
    /// The change key of its runs, which names all that can change an answer. A key, an address or a budget may be mended, and what
    /// was done still stands.
    fn key(&self, settings: &Settings) -> Result<String> {
        let Policy { rule, seats, .. } = settings.policy_for(&self.submission.repo)?;
        let seats = Vec::from_iter(seats.iter().map(|seat| {
            (
                &seat.model,
                seat.role,
                seat.context_tokens,
                &seat.reasoning_effort,
                seat.reply_tokens,
                seat.reply_format,
            )
        }));
        let panel = Digest::of(serde_json::to_vec(&(rule, seats)).map_err(Error::internal)?);
        Ok(format!(
            "backtest-{:.12}-{:.8}",
            self.commit,
            panel.to_string()
        ))
    }

    /// The run that has reviewed it under these settings, unless that lacks answers.
    async fn done(&self, view: &mut View, settings: &Settings) -> Result<Option<RunId>> {
        let Some(run) = view
            .backtested(
                &self.submission.repo,
                &self.key(settings)?,
                panel::prompt::VERSION,
            )
            .await?
        else {
            return Ok(None);
        };
        Ok(is_fully_answered(view, run).await?.then_some(run))
    }

    async fn tested(&self, view: &mut View, run: RunId) -> Result<Tested> {
        let row = stored::run(view, run).await?;
        let Phase::Done { started, concluded } = view.phase(&row).await? else {
            return Err(Error::internal(format!("run {run} ended with no verdict")));
        };
        let reused = view
            .calls(run, &started)
            .await?
            .into_iter()
            .filter(|call| call.run != Some(run));
        let usage = reused.fold(row.usage, |usage, call| usage + call.body.receipt.usage);
        let ballots = stored::report(view, &row).await?.ballots.into_iter();
        let silent = ballots
            .filter(|ballot| ballot.vote.is_none())
            .map(|ballot| ballot.model.as_str().into());
        Ok(Tested {
            no_vote_from: silent.collect(),
            ..Tested::new(
                run,
                &self.commit,
                self.fix.as_ref(),
                &concluded.body.outcome,
                usage,
            )
        })
    }
}

impl Study {
    /// How many of `commits` are still to be reviewed, and what their ballots will cost.
    pub async fn estimate_backtest(
        &self,
        commits: &[PastCommit],
        settings: &Settings,
    ) -> Result<(usize, Estimate)> {
        let mut view = self.ledger.read().await?;
        let stored = stored::settings_in(&mut view).await?;
        let mut due = BTreeMap::new();
        for commit in commits {
            require_allowed_seats(&stored, settings, &commit.submission.repo)?;
            if commit.done(&mut view, settings).await?.is_none() {
                due.insert(&commit.commit, &commit.submission);
            }
        }
        Ok((
            due.len(),
            Estimate::of(due.into_values(), settings, &[SeatRole::Voter])?,
        ))
    }

    /// It stops at the first commit that an outage or a budget leaves unanswered, since a hold for
    /// that says nothing of the panel. What was done is recorded, and given with its number.
    pub async fn backtest(
        &self,
        commits: &[PastCommit],
        settings: &Settings,
        watch: &(dyn Fn(std::result::Result<&Tested, &str>) + Sync),
    ) -> Result<(i64, Backtest)> {
        let repo = commits
            .first()
            .map(|first| first.submission.repo.clone())
            .ok_or_else(|| Error::conflict("There is no commit to review."))?;
        require_allowed_seats(&stored::settings(&self.ledger).await?, settings, &repo)?;
        let has_stopped = &AtomicBool::new(false);
        let reviews = commits.iter().map(|commit| async move {
            let tested = match self.review_past(commit, settings, has_stopped).await? {
                CommitResult::Reviewed(run) => {
                    commit.tested(&mut self.ledger.read().await?, run).await?
                }
                CommitResult::Unanswered(why) if !has_stopped.swap(true, Ordering::Relaxed) => {
                    watch(Err(&why));
                    return Ok(None);
                }
                CommitResult::Unanswered(_) | CommitResult::NotReached => {
                    return Ok::<_, Error>(None);
                }
            };
            watch(Ok(&tested));
            Ok(Some(tested))
        });
        let runs: Vec<_> = stream::iter(reviews)
            .buffered(AT_ONCE)
            .try_collect()
            .await?;
        let runs: Vec<_> = runs.into_iter().flatten().collect();
        let voters = settings
            .policy_for(&repo)?
            .seated(SeatRole::Voter)
            .map(|seat| seat.model.clone())
            .collect();
        let backtest = Backtest {
            repo,
            voters,
            unfinished: commits.len() - runs.len(),
            runs,
        };

        let mut tx = self.ledger.write().await?;
        tx.append(None, None, Event::Backtested(backtest.clone()))
            .await?;
        let id = tx
            .backtests(None, 1)
            .await?
            .first()
            .map_or(0, |(id, _)| *id);
        tx.commit().await?;
        Ok((id, backtest))
    }

    async fn review_past(
        &self,
        commit: &PastCommit,
        settings: &Settings,
        has_stopped: &AtomicBool,
    ) -> Result<CommitResult> {
        if let Some(run) = commit
            .done(&mut self.ledger.read().await?, settings)
            .await?
        {
            return Ok(CommitResult::Reviewed(run));
        }
        if has_stopped.load(Ordering::Relaxed) {
            return Ok(CommitResult::NotReached);
        }
        // Its cost is no past author's, and a file lifts no stored limit.
        let submission = Submission {
            change: Some(commit.key(settings)?),
            author: Some("backtest".to_owned()),
            author_emails: Vec::new(),
            kind: RunKind::Backtest,
            ..commit.submission.clone()
        };
        let stored_budget = stored::settings(&self.ledger).await?.budget;
        let settings = Settings {
            budget: settings.budget.within(stored_budget).halved(),
            ..settings.clone()
        };
        let report = self
            .reviews
            .review(submission, Some(settings), &|_| {})
            .await?;
        if is_fully_answered(&mut self.ledger.read().await?, report.id).await? {
            return Ok(CommitResult::Reviewed(report.id));
        }

        let failed = report
            .ballots
            .iter()
            .find(|ballot| ballot.non_vote.is_some());
        let detail = failed.map(|ballot| {
            format!(
                " {}: {}",
                ballot.model,
                rules::one_line(&ballot.reason, 300)
            )
        });
        Ok(CommitResult::Unanswered(format!(
            "Run {}. {}.{}",
            report.id,
            report.headline(),
            detail.unwrap_or_default()
        )))
    }
}
