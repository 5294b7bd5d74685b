//! Gitea's diff, once Gitea has caught up with the last push.
//!
//! A pull request shows its new head at once. The ref and the merge base that its diff is made from
//! follow later.

use serde::Deserialize;

use crate::{
    Pull, PullState, Result,
    hosts::{rest::Resource, same_revision::soon, wire::Object},
};

#[derive(Deserialize)]
struct GitReference {
    object: Object,
}

#[derive(Deserialize)]
struct Stored {
    merge_base: String,
}

#[derive(PartialEq, Deserialize)]
struct GiteaComparison {
    total_commits: u64,
}

pub async fn read(repo: &Resource, pull: &Pull) -> Result<Vec<u8>> {
    if !has_head(repo, pull).await? || !has_merge_base(repo, pull).await? {
        return Err(soon("Gitea has not finished preparing the pull request"));
    }
    Ok(repo
        .at(format!("pulls/{}.diff", pull.number))
        .download_diff()
        .await?
        .success()?
        .body)
}

pub async fn merge_base(repo: &Resource, pull: &Pull) -> Result<String> {
    Ok(repo
        .at("pulls")
        .at(pull.number)
        .get::<Stored>()
        .await?
        .merge_base)
}

async fn has_head(repo: &Resource, pull: &Pull) -> Result<bool> {
    let found: Vec<GitReference> = repo
        .at(format!("git/refs/pull/{}/head", pull.number))
        .get()
        .await?;
    Ok(found
        .iter()
        .any(|reference| pull.head == reference.object.sha))
}

/// Against an older merge base, a change that undoes newer work on the target would not show.
async fn has_merge_base(repo: &Resource, pull: &Pull) -> Result<bool> {
    let merge_base = merge_base(repo, pull).await?;
    if pull.base == merge_base || matches!(pull.state, PullState::Closed | PullState::Merged { .. })
    {
        return Ok(true);
    }
    let since = |commit: &str| {
        repo.at(format!("compare/{commit}...{}", pull.head))
            .query("verification", false)
            .query("files", false)
    };
    Ok(since(&merge_base).get::<GiteaComparison>().await? == since(&pull.base).get().await?)
}
