//! The commits that a backtest reviews.

use anyhow::{Result, ensure};
use gate::PastCommit;
use rules::{
    backtest::{LaterFix, fixed_spans},
    change::diff::Diff,
};
use serde::Serialize;
use source::checkout::{Checkout, GitError, Regression};

use super::BacktestCommand;
use crate::cli::{
    local_change::{checkout, submission},
    terminal,
};

#[derive(Serialize)]
pub struct Skipped {
    commit: String,
    why: String,
}

pub fn gather(wanted: &BacktestCommand) -> Result<(Vec<PastCommit>, Vec<Skipped>)> {
    let (checkout, mut found) = (checkout(), FoundCommits::default());
    if let Some(count) = wanted.last {
        for commit in checkout.latest_commits(&wanted.branch, count)? {
            found.add(&commit, past(&checkout, &commit))?;
        }
    }
    if let Some(count) = wanted.regressions {
        let (mut regressions, before) = (
            checkout.regressions(&wanted.branch)?.into_iter(),
            found.commits.len(),
        );
        while found.commits.len() < before + count as usize
            && let Some(regression) = regressions.next()
        {
            found.add(&regression.commit, defective(&checkout, &regression))?;
        }
        if found.commits.len() == before {
            terminal::note(
                "note: no commit here is reverted, or named by `Fixes:`, \"regression in\", \"introduced in\" or \"broken by\"",
            );
        }
    }
    if checkout.is_shallow() {
        terminal::note(
            "note: this is a shallow clone; `git fetch --unshallow` brings the rest of its history",
        );
    }
    ensure!(!found.commits.is_empty(), "there is no commit to review");
    if let Some(repo) = &wanted.repo {
        for past in &mut found.commits {
            past.submission.repo.clone_from(repo);
        }
    }
    Ok((found.commits, found.skipped))
}

#[derive(Default)]
struct FoundCommits {
    commits: Vec<PastCommit>,
    skipped: Vec<Skipped>,
}

impl FoundCommits {
    /// One commit that cannot be reviewed does not stop the rest.
    fn add(&mut self, commit: &str, read: Result<PastCommit, GitError>) -> Result<(), GitError> {
        let why = match read {
            Ok(past) => {
                self.commits.push(past);
                return Ok(());
            }
            Err(GitError::Unchanged(_)) => "it changes nothing".to_owned(),
            Err(error @ (GitError::NoParent | GitError::Diff(_))) => error.to_string(),
            Err(error) => return Err(error),
        };
        terminal::note(format!("note: {commit:.10} is skipped: {why}"));
        self.skipped.push(Skipped {
            commit: commit.to_owned(),
            why,
        });
        Ok(())
    }
}

fn past(checkout: &Checkout, commit: &str) -> Result<PastCommit, GitError> {
    Ok(PastCommit {
        commit: commit.to_owned(),
        submission: submission(checkout.commit(commit)?),
        fix: None,
    })
}

fn defective(
    checkout: &Checkout,
    Regression { commit, fixed_by }: &Regression,
) -> Result<PastCommit, GitError> {
    let culprit = past(checkout, commit)?;
    let spans = fixed_spans(
        &Diff::parse(&culprit.submission.diff)?,
        &Diff::parse(&checkout.commit(fixed_by)?.diff)?,
    );
    Ok(PastCommit {
        fix: Some(LaterFix {
            commit: fixed_by.clone(),
            spans,
        }),
        ..culprit
    })
}
