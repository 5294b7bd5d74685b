//! Commit statuses, which GitLab keeps as jobs of a pipeline. Only the merge request's head
//! pipeline stands in the way of a merge.

use reqwest::{Method, StatusCode};
use rules::one_line;
use serde::Deserialize;
use serde_json::json;

use super::request::{MergeRequest, Pipeline};
use crate::{
    CheckState, CommitStatus, ForgeError, Result, STATUS_NAME,
    hosts::{rest::Resource, same_revision::soon, wire},
};

const FIELD_CHARS: usize = 255;

pub struct Checks<'a> {
    pub api: &'a Resource,
    pub request: MergeRequest,
}

#[derive(Deserialize)]
struct PipelineJob {
    name: String,
    status: String,
    #[serde(default)]
    allow_failure: bool,
}

#[derive(Deserialize)]
struct Parents {
    parent_ids: Vec<String>,
}

/// How the head pipeline bears on a commit.
enum Head<'a> {
    /// It runs on the commit or, as with merged results and merge trains, on a merge of it.
    Tests(&'a Pipeline),
    /// It runs on a commit that the token cannot read, such as a merge in a private fork.
    Unreadable(&'a Pipeline),
    /// There is none, or it is another head's and must not get this one's verdict.
    Unrelated,
}

/// Where statuses are kept.
struct StatusPlace<'a> {
    project: Resource,
    commit: &'a str,
    pipeline: Option<u64>,
}

impl Checks<'_> {
    /// The pipeline that decides whether `commit` can be merged.
    pub async fn gating(&self, commit: &str) -> Result<Option<u64>> {
        Ok(match self.head(commit).await? {
            Head::Tests(pipeline) | Head::Unreadable(pipeline) => Some(pipeline.id),
            Head::Unrelated => None,
        })
    }

    async fn head(&self, commit: &str) -> Result<Head<'_>> {
        let pipeline = self.request.head_pipeline.as_ref();
        let Some(pipeline) = pipeline.filter(|_| self.is_head(commit)) else {
            return Ok(Head::Unrelated);
        };
        if pipeline.sha == commit {
            return Ok(Head::Tests(pipeline));
        }
        let tested = self
            .project(pipeline.project_id)
            .at("repository/commits")
            .at(&pipeline.sha);
        let Some(Parents { parent_ids }) = tested.get_if_visible().await? else {
            return Ok(Head::Unreadable(pipeline));
        };
        // The first parent is the target. A head that was pushed and taken back has `commit` there.
        if parent_ids.iter().skip(1).any(|parent| parent == commit) {
            return Ok(Head::Tests(pipeline));
        }
        Ok(Head::Unrelated)
    }

    pub async fn set(&self, commit: &str, status: &CommitStatus) -> Result<()> {
        match self.head(commit).await? {
            Head::Tests(pipeline) => self.in_pipeline(pipeline).set(status).await,
            Head::Unrelated => self.on_commit(commit).set(status).await,
            Head::Unreadable(Pipeline { id, .. }) => {
                // It gates nothing there, but an earlier status must not stand.
                self.on_commit(commit).set_if_changed(status).await?;
                Err(ForgeError::Refused(format!(
                    "the head pipeline, {id}, runs on a commit that the token cannot read"
                )))
            }
        }
    }

    pub async fn others(&self, commit: &str) -> Result<Option<CheckState>> {
        let jobs = match self.head(commit).await? {
            Head::Tests(pipeline) if pipeline.sha == commit => {
                self.in_pipeline(pipeline).jobs().await?
            }
            // Outside services report on the commit itself.
            Head::Tests(merged) => [
                self.in_pipeline(merged).jobs().await?,
                self.on_commit(commit).jobs().await?,
            ]
            .concat(),
            // The head pipeline is still an earlier head's, or may be.
            _ if self.is_head(commit) && self.request.head_pipeline.is_some() => {
                return Ok(Some(CheckState::Pending));
            }
            _ => self.on_commit(commit).jobs().await?,
        };
        Ok(wire::strictest(jobs))
    }

    fn is_head(&self, commit: &str) -> bool {
        self.request.sha.as_deref() == Some(commit)
    }

    fn project(&self, id: u64) -> Resource {
        self.api.at("projects").at(id)
    }

    fn in_pipeline<'a>(&self, pipeline: &'a Pipeline) -> StatusPlace<'a> {
        StatusPlace {
            project: self.project(pipeline.project_id),
            commit: &pipeline.sha,
            pipeline: Some(pipeline.id),
        }
    }

    /// The head's statuses are in the project of its branch, which may be a fork.
    fn on_commit<'a>(&self, commit: &'a str) -> StatusPlace<'a> {
        let source = self
            .request
            .source_project_id
            .filter(|_| self.is_head(commit));
        StatusPlace {
            project: self.project(source.unwrap_or(self.request.project_id)),
            commit,
            pipeline: None,
        }
    }
}

impl StatusPlace<'_> {
    async fn set(&self, status: &CommitStatus) -> Result<()> {
        let mut body = json!({
            "name": STATUS_NAME,
            "state": if status.state == CheckState::Failure { "failed" } else { status.state.word() },
            "description": one_line(&status.description, FIELD_CHARS),
        });
        if let Some(link) = status
            .link
            .as_deref()
            .filter(|link| link.len() <= FIELD_CHARS)
        {
            body["target_url"] = link.into();
        }
        if let Some(pipeline) = self.pipeline {
            body["pipeline_id"] = pipeline.into();
        }
        let statuses = self.project.at("statuses").at(self.commit);
        let reply = statuses.send(Method::POST, body).await?;
        match reply.status {
            // It is pending or running already.
            StatusCode::BAD_REQUEST
                if status.state == CheckState::Pending
                    && reply.says("cannot transition status") =>
            {
                Ok(())
            }
            StatusCode::CONFLICT => Err(soon("another status was being set on the same commit")),
            _ => reply.success().map(drop),
        }
    }

    /// A status ends its pipeline anew, and the webhook for that would ask for the status again.
    async fn set_if_changed(&self, status: &CommitStatus) -> Result<()> {
        let jobs = self.jobs().await?;
        match jobs.iter().rfind(|(name, _)| name == STATUS_NAME) {
            Some((_, state)) if *state == status.state => Ok(()),
            _ => self.set(status).await,
        }
    }

    async fn jobs(&self) -> Result<Vec<(String, CheckState)>> {
        let mut jobs = self
            .project
            .at(format!("repository/commits/{}/statuses", self.commit));
        if let Some(pipeline) = self.pipeline {
            jobs = jobs.query("pipeline_id", pipeline);
        }
        let jobs = jobs.list::<PipelineJob>().await?.into_iter();
        Ok(jobs.map(|job| (job.name.clone(), job.state())).collect())
    }
}

impl PipelineJob {
    fn state(&self) -> CheckState {
        match self.status.as_str() {
            _ if self.allow_failure => CheckState::Success,
            "created"
            | "waiting_for_resource"
            | "preparing"
            | "running"
            | "scheduled"
            | "manual" => CheckState::Pending,
            other => CheckState::from_word(other),
        }
    }
}
