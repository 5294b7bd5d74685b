//! The merge requests that a poll looks at.

use jiff::Timestamp;
use serde::Deserialize;

use super::request::MergeRequest;
use crate::{Result, hosts::rest::Resource};

#[derive(Deserialize)]
struct ListedPipeline {
    id: u64,
    sha: String,
    #[serde(rename = "ref")]
    reference: String,
}

/// Each stamp names the newest pipeline, since a new one changes nothing else that a list shows.
pub async fn open(project: &Resource) -> Result<Vec<(u64, String)>> {
    let requests = project.at("merge_requests");
    let open: Vec<MergeRequest> = requests.clone().query("state", "opened").list().await?;
    // The newest come first. With CI turned off, the list is forbidden.
    let pipelines = project.at("pipelines").page(1).get_if_visible().await?;
    let pipelines: Vec<ListedPipeline> = pipelines.unwrap_or_default();

    let mut stamps = Vec::new();
    for request in open {
        let newest = if request.is_from_a_fork() {
            let whole: MergeRequest = requests.at(request.iid).get().await?;
            whole.head_pipeline.map(|pipeline| pipeline.id)
        } else {
            let own_refs = format!("refs/merge-requests/{}/", request.iid);
            let own = pipelines.iter().filter(|pipeline| {
                request.sha.as_ref() == Some(&pipeline.sha)
                    || pipeline.reference.starts_with(&own_refs)
            });
            own.map(|pipeline| pipeline.id).max()
        };
        stamps.push((
            request.iid,
            format!("{} {}", request.stamp(), newest.unwrap_or_default()),
        ));
    }
    Ok(stamps)
}

pub async fn merged(project: &Resource, since: Timestamp) -> Result<Vec<u64>> {
    let merged = project.at("merge_requests").query("state", "merged");
    let merged: Vec<MergeRequest> = merged.query("updated_after", since).list().await?;
    let recent = merged
        .iter()
        .filter(|request| request.merged_at >= Some(since));
    Ok(recent.map(|request| request.iid).collect())
}
