//! The other checks on a commit. GitHub keeps those that were cancelled or run again, so only the
//! newest of each is judged.

use std::collections::HashMap;

use itertools::Itertools;
use serde::Deserialize;

use crate::{
    CheckState, Result,
    hosts::{rest::Resource, wire},
};

#[derive(Deserialize)]
struct Statuses {
    statuses: Vec<ListedStatus>,
}

#[derive(Deserialize)]
struct ListedStatus {
    context: String,
    state: String,
}

#[derive(Deserialize)]
struct CheckRuns {
    check_runs: Vec<CheckRun>,
}

#[derive(Deserialize)]
struct CheckRun {
    id: u64,
    name: String,
    conclusion: Option<String>,
    check_suite: Option<Suite>,
}

#[derive(Deserialize)]
struct Suite {
    id: u64,
}

#[derive(Deserialize)]
struct WorkflowRuns {
    workflow_runs: Vec<WorkflowRun>,
}

#[derive(Deserialize)]
struct WorkflowRun {
    id: u64,
    check_suite_id: Option<u64>,
    workflow_id: u64,
    event: String,
    conclusion: Option<String>,
}

/// Within which a newer check replaces an older one of its name. By name alone, one workflow could
/// hide another's failure.
#[derive(PartialEq, Eq, Hash)]
enum Series<'a> {
    Workflow(u64, &'a str),
    Suite(Option<u64>),
}

pub async fn others(repo: &Resource, commit: &str) -> Result<Option<CheckState>> {
    let of_commit = repo.at("commits").at(commit);
    let (statuses, checks) = (of_commit.at("status"), of_commit.at("check-runs"));
    let statuses = statuses.list_in(|page: Statuses| page.statuses).await?;
    let checks = checks.list_in(|page: CheckRuns| page.check_runs).await?;
    let workflows = workflow_runs(repo, commit).await?;

    let newest: HashMap<_, _> = workflows
        .iter()
        .sorted_by_key(|run| run.id)
        .map(|run| (run.series(), run))
        .collect();
    let mut judged = HashMap::new();
    for check in checks.into_iter().sorted_by_key(|check| check.id) {
        let suite = check.check_suite.map(|suite| suite.id);
        let workflow = workflows
            .iter()
            .find(|run| suite.is_some() && run.check_suite_id == suite);
        // A job that was cancelled before its matrix was expanded has a name that never recurs.
        let is_superseded = workflow.is_some_and(|run| newest[&run.series()].id != run.id);
        if !(is_superseded && check.conclusion.as_deref() == Some("cancelled")) {
            let series = workflow.map_or(Series::Suite(suite), WorkflowRun::series);
            judged.insert((series, check.name), state(check.conclusion.as_deref()));
        }
    }

    let statuses = statuses
        .into_iter()
        .map(|status| (status.context, CheckState::from_word(&status.state)));
    let checks = judged.into_iter().map(|((_, name), state)| (name, state));
    // A workflow has no check for a job that it has not started.
    let workflows = newest
        .values()
        .map(|run| (String::new(), state(run.conclusion.as_deref())));
    Ok(wire::strictest(statuses.chain(checks).chain(workflows)))
}

/// None if the token may not read them. Every suite then counts, which is the stricter.
async fn workflow_runs(repo: &Resource, commit: &str) -> Result<Vec<WorkflowRun>> {
    let runs = repo.at("actions/runs").query("head_sha", commit);
    let first = runs.page(1).fetch().await?;
    match first.json_if_visible::<WorkflowRuns>()? {
        Some(_) if first.has_next_link() => {
            runs.list_in(|page: WorkflowRuns| page.workflow_runs).await
        }
        only => Ok(only.map(|page| page.workflow_runs).unwrap_or_default()),
    }
}

impl WorkflowRun {
    fn series(&self) -> Series<'_> {
        Series::Workflow(self.workflow_id, &self.event)
    }
}

fn state(conclusion: Option<&str>) -> CheckState {
    conclusion.map_or(CheckState::Pending, CheckState::from_word)
}
