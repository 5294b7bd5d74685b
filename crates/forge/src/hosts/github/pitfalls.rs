//! What a repository has, or its credential lacks, that would otherwise show only as a wait with no
//! end.

use serde::Deserialize;

use crate::{
    Pitfall, Result,
    hosts::{rest::Resource, wire::Repository},
};

#[derive(Deserialize)]
struct BranchRule {
    #[serde(rename = "type")]
    kind: String,
}

pub async fn find(repo: &Resource, hears_comments: bool) -> Result<Vec<Pitfall>> {
    let Repository {
        default_branch,
        private,
    } = repo.get().await?;
    let rules = repo.at("rules/branches").at(&default_branch).page(1);
    let rules: Vec<BranchRule> = rules.get_if_visible().await?.unwrap_or_default();
    let checks = repo.at("commits").segment(&default_branch).at("check-runs");
    let signs = [
        (
            rules.iter().any(|rule| rule.kind == "merge_queue"),
            Pitfall::MergeQueue,
        ),
        (checks.is_forbidden().await?, Pitfall::UnreadableChecks),
        (
            repo.at("actions/runs").is_forbidden().await?,
            Pitfall::UnreadableWorkflowRuns,
        ),
        (!hears_comments, Pitfall::UnreadableIssues),
        (private == Some(false), Pitfall::Public),
    ];
    let found = signs.into_iter().filter(|(is_there, _)| *is_there);
    Ok(found.map(|(_, pitfall)| pitfall).collect())
}
