//! Reading the backtests that have been run.

use std::collections::HashMap;

use ledger::{Entry, RunRow};
use rules::{RunId, backtest::Backtest, people::Role, scoreboard::Truth};

use crate::{Actor, Result, Study};

/// How many of the latest backtests are offered to choose from.
const OFFERED: u32 = 20;
const PATHS_READ: u32 = 100;

/// What a person needs to recognise one of a backtest's commits.
pub struct TestedCommit {
    /// Its title is the commit's subject.
    pub row: RunRow,
    /// Only the first, of a large commit. Empty for one that the page does not list.
    pub paths: Vec<String>,
    /// As far as people have labelled it.
    pub truth: Option<Truth>,
}

impl Study {
    /// Each with its number, from `newest` down.
    pub async fn backtests(
        &self,
        actor: &Actor,
        newest: Option<i64>,
        limit: u32,
    ) -> Result<Vec<(i64, Entry<Backtest>)>> {
        Ok(self
            .access
            .read(actor, Role::Service)
            .await?
            .backtests(newest, limit)
            .await?)
    }

    /// The latest backtests of `repo`, which may be a pattern, or of any repository.
    pub async fn backtests_of(
        &self,
        actor: &Actor,
        repo: Option<&str>,
    ) -> Result<Vec<(i64, Entry<Backtest>)>> {
        let mut view = self.access.read(actor, Role::Service).await?;
        if let Some(repo) = repo {
            view.confine_to_covered(repo).await?;
        }
        Ok(view.backtests(None, OFFERED).await?)
    }

    pub async fn tested_commits(
        &self,
        actor: &Actor,
        backtest: &Backtest,
    ) -> Result<HashMap<RunId, TestedCommit>> {
        let mut view = self.access.read(actor, Role::Service).await?;
        let mut commits = HashMap::new();
        for row in view.runs_of(backtest).await? {
            commits.insert(
                row.id,
                TestedCommit {
                    row,
                    paths: Vec::new(),
                    truth: None,
                },
            );
        }
        for run in backtest.notable_runs() {
            if let Some(commit) = commits.get_mut(&run.id) {
                commit.paths = view.paths_in(&[run.id], PATHS_READ).await?;
                commit.truth = view.card(run.id).await?.truth;
            }
        }
        Ok(commits)
    }
}
