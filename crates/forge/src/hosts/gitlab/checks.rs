//! Commit statuses, which GitLab keeps as jobs of a pipeline.

use reqwest::{Method, StatusCode};
use rules::one_line;
use serde::Deserialize;
use serde_json::json;

use super::request::{MergeRequest, Pipeline};
use crate::{
    Result, STATUS_NAME, State, Status,
    hosts::{rest::Resource, same_revision::soon, wire},
};

const FIELD_CHARS: usize = 255;

#[derive(Deserialize)]
struct Job {
    name: String,
    status: String,
    #[serde(default)]
    allow_failure: bool,
}

pub async fn set(
    api: &Resource,
    request: &MergeRequest,
    commit: &str,
    status: &Status,
) -> Result<()> {
    let mut body = json!({
        "name": STATUS_NAME,
        "state": if status.state == State::Failure { "failed" } else { status.state.word() },
        "description": one_line(&status.description, FIELD_CHARS),
    });
    if let Some(link) = status
        .link
        .as_deref()
        .filter(|link| link.len() <= FIELD_CHARS)
    {
        body["target_url"] = link.into();
    }
    // Only a job of the head pipeline stands in the way of a merge.
    if let Some(pipeline) = pipeline_on(request, commit) {
        body["pipeline_id"] = pipeline.id.into();
    }
    let reply = home(api, request, commit)
        .at("statuses")
        .at(commit)
        .send(Method::POST, body)
        .await?;
    match reply.status {
        // It is pending or running already.
        StatusCode::BAD_REQUEST
            if status.state == State::Pending && reply.says("cannot transition status") =>
        {
            Ok(())
        }
        StatusCode::CONFLICT => Err(soon("another status was being set on the same commit")),
        _ => reply.success().map(drop),
    }
}

pub async fn others(api: &Resource, request: &MergeRequest, head: &str) -> Result<State> {
    let jobs: Vec<Job> = home(api, request, head)
        .at(format!("repository/commits/{head}/statuses"))
        .list()
        .await?;
    let jobs = jobs
        .into_iter()
        .filter(|job| !job.allow_failure)
        .map(|job| (job.name, state(&job.status)));
    // A merged-results pipeline runs on a commit of its own.
    let elsewhere = request
        .head_pipeline
        .as_ref()
        .filter(|pipeline| pipeline.sha != head);
    Ok(wire::strictest(jobs)
        .min(elsewhere.map_or(State::Success, |pipeline| state(&pipeline.status))))
}

fn pipeline_on<'a>(request: &'a MergeRequest, commit: &str) -> Option<&'a Pipeline> {
    request
        .head_pipeline
        .as_ref()
        .filter(|pipeline| pipeline.sha == commit)
}

/// The project that keeps the statuses of `commit`, which may be a fork.
fn home(api: &Resource, request: &MergeRequest, commit: &str) -> Resource {
    let owner = pipeline_on(request, commit).map(|pipeline| pipeline.project_id);
    api.at("projects").at(owner
        .or(request.source_project_id)
        .unwrap_or(request.project_id))
}

fn state(status: &str) -> State {
    match status {
        "created" | "waiting_for_resource" | "preparing" | "running" | "scheduled" | "manual" => {
            State::Pending
        }
        other => State::from_word(other),
    }
}
