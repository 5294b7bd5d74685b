//! A merge request, as GitLab describes it.

use jiff::Timestamp;
use serde::Deserialize;

use crate::{
    Pull, PullState, Result, User,
    hosts::{
        same_revision::soon,
        wire::{self, Account},
    },
};

#[derive(Deserialize)]
pub struct MergeRequest {
    pub iid: u64,
    pub project_id: u64,
    /// Absent once a fork is deleted.
    pub source_project_id: Option<u64>,
    pub head_pipeline: Option<Pipeline>,
    /// A number, or a number and `+` if the diff overflowed.
    pub changes_count: Option<String>,
    pub sha: Option<String>,
    pub merged_at: Option<Timestamp>,
    state: String,
    draft: bool,
    title: String,
    description: Option<String>,
    author: Option<Account>,
    merge_user: Option<Account>,
    target_branch: String,
    diff_refs: Option<DiffRefs<Option<String>>>,
    detailed_merge_status: Option<String>,
    web_url: String,
    updated_at: String,
    user_notes_count: u64,
    created_at: Timestamp,
    #[serde(default)]
    labels: Vec<String>,
}

#[derive(Deserialize)]
pub struct DiffRefs<Id> {
    /// The merge base.
    pub base_sha: Id,
    /// The target's tip when the diff was made.
    pub start_sha: Id,
    pub head_sha: Id,
}

#[derive(Deserialize)]
pub struct Pipeline {
    pub id: u64,
    pub project_id: u64,
    pub sha: String,
}

impl MergeRequest {
    /// GitLab moves the time at most once a minute for notes.
    pub fn stamp(&self) -> String {
        let head = self.sha.as_deref().unwrap_or_default();
        format!(
            "{} {head} {} {}",
            self.updated_at, self.target_branch, self.user_notes_count
        )
    }

    /// These are empty at first, and lag behind each push.
    pub fn refs(&self) -> Result<DiffRefs<&str>> {
        match &self.diff_refs {
            Some(DiffRefs {
                base_sha: Some(base_sha),
                start_sha: Some(start_sha),
                head_sha: Some(head_sha),
            }) if self.sha.as_ref() == Some(head_sha) => Ok(DiffRefs {
                base_sha,
                start_sha,
                head_sha,
            }),
            _ => Err(soon("GitLab has not finished preparing the merge request")),
        }
    }

    pub fn is(&self, pull: &Pull) -> bool {
        self.sha
            .as_ref()
            .is_some_and(|head| pull.is_at(head, &self.target_branch))
    }

    pub fn is_from_a_fork(&self) -> bool {
        self.source_project_id != Some(self.project_id)
    }

    pub fn is_merged(&self) -> bool {
        self.state == "merged"
    }

    pub fn obstacle(self) -> Option<String> {
        self.detailed_merge_status
            .filter(|status| status != "mergeable")
            .map(|status| status.replace('_', " "))
    }

    pub fn into_pull(mut self, repo: &str) -> Result<Pull> {
        let state = match self.state.as_str() {
            "merged" => PullState::Merged {
                by: self.merge_user.take().map(User::from),
            },
            "opened" if self.draft => PullState::Draft,
            "opened" => PullState::Open,
            "locked" => return Err(soon("GitLab is merging the merge request")),
            _ => PullState::Closed,
        };
        // Without refs it has no diff, and what is known of it can still withdraw a status.
        let base = match self.refs() {
            Ok(refs) => refs.start_sha.to_owned(),
            Err(error) if self.state == "opened" && self.sha.is_none() => return Err(error),
            Err(_) => String::new(),
        };
        Ok(Pull {
            has_own_branch: !self.is_from_a_fork(),
            repo: repo.into(),
            number: self.iid,
            state,
            stamp: self.stamp(),
            title: self.title,
            description: self.description.unwrap_or_default(),
            author: wire::or_ghost(self.author),
            head: self.sha.unwrap_or_default().into(),
            target: self.target_branch,
            base: base.into(),
            url: self.web_url,
            labels: self.labels,
            created_at: self.created_at,
        })
    }
}
