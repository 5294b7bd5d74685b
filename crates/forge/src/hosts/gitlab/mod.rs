//! GitLab.

mod checks;
mod diff;
mod events;
mod listing;
mod platform;
mod protection;
mod request;

use itertools::Itertools;
use jiff::Timestamp;
pub use platform::GitlabPlatform;
use reqwest::{Method, StatusCode};
use rules::{CommitId, reading::Side, settings::MergeMethod};
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::json;

use self::{checks::Checks, request::MergeRequest};
use super::{
    ci_files,
    rest::Resource,
    same_revision,
    wire::{self, Account},
};
use crate::{
    CheckState, Comment, Commit, CommitStatus, Forge, Inline, Merged, Pitfall, Pull, Result,
    Review, ReviewState, STATUS_NAME, Thread, User,
};

/// The least access level that may push.
const DEVELOPER: u32 = 30;

pub struct Gitlab {
    pub api: Resource,
}

#[derive(Deserialize)]
struct GitlabNote {
    #[serde(flatten)]
    note: wire::Note,
    system: bool,
    #[serde(rename = "type")]
    kind: Option<String>,
}

impl GitlabNote {
    fn is_on_a_line(&self) -> bool {
        self.kind.as_deref() == Some("DiffNote")
    }
}

#[derive(Deserialize)]
struct Discussion {
    id: String,
    notes: Vec<GitlabNote>,
}

#[derive(Deserialize)]
struct Reviewer {
    user: Account,
    state: String,
}

#[derive(Deserialize)]
struct Project {
    default_branch: String,
    #[serde(default)]
    merge_trains_enabled: Option<bool>,
}

#[derive(Deserialize)]
struct Member {
    access_level: u32,
}

#[derive(Deserialize)]
struct DiffVersion {
    head_commit_sha: Option<String>,
}

#[derive(Deserialize)]
struct GitlabBranch {
    commit: GitlabTip,
}

#[derive(Deserialize)]
struct GitlabTip {
    id: CommitId,
}

#[derive(Deserialize)]
struct GitlabCommit {
    id: CommitId,
    message: String,
    author_name: Option<String>,
    author_email: Option<String>,
    committer_name: Option<String>,
    committer_email: Option<String>,
}

impl From<GitlabCommit> for Commit {
    fn from(commit: GitlabCommit) -> Self {
        Self {
            id: commit.id,
            message: commit.message,
            emails: [commit.author_email, commit.committer_email]
                .into_iter()
                .flatten()
                .dedup()
                .collect(),
            names: [commit.author_name, commit.committer_name]
                .into_iter()
                .flatten()
                .dedup()
                .collect(),
            users: Vec::new(),
        }
    }
}

impl Gitlab {
    fn project(&self, repo: &str) -> Resource {
        self.api.at("projects").segment(repo)
    }

    fn request(&self, pull: &Pull) -> Resource {
        self.project(&pull.repo)
            .at("merge_requests")
            .at(pull.number)
    }

    async fn checks(&self, pull: &Pull) -> Result<Checks<'_>> {
        let request = self.request(pull).get().await?;
        Ok(Checks {
            api: &self.api,
            request,
        })
    }
}

#[async_trait::async_trait]
impl Forge for Gitlab {
    async fn me(&self, _: &str) -> Result<User> {
        self.api.at("user").get::<Account>().await.map(User::from)
    }

    async fn git_login(&self, _: &str) -> Result<(&'static str, SecretString)> {
        self.api.git_login("oauth2")
    }

    async fn repositories(&self) -> Result<Vec<String>> {
        self.api
            .at("projects")
            .query("membership", true)
            .list()
            .await
            .map(wire::active_names)
    }

    async fn open_pulls(&self, repo: &str) -> Result<Vec<(u64, String)>> {
        listing::open(&self.project(repo)).await
    }

    async fn merged_since(&self, repo: &str, since: Timestamp) -> Result<Vec<u64>> {
        listing::merged(&self.project(repo), since).await
    }

    async fn pull(&self, repo: &str, number: u64) -> Result<Pull> {
        self.project(repo)
            .at("merge_requests")
            .at(number)
            .get::<MergeRequest>()
            .await?
            .into_pull(repo)
    }

    async fn target_tip(&self, pull: &Pull) -> Result<CommitId> {
        let branch = self
            .project(&pull.repo)
            .at("repository/branches")
            .segment(&pull.target);
        Ok(branch.get::<GitlabBranch>().await?.commit.id)
    }

    async fn diff(&self, pull: &Pull) -> Result<Vec<u8>> {
        let (project, request) = (self.project(&pull.repo), self.request(pull));
        same_revision::diff(
            self,
            pull,
            diff::read(&project, &request),
            diff::merge_base(&request),
        )
        .await
    }

    async fn file_start(
        &self,
        repo: &str,
        commit: &str,
        path: &str,
        limit: usize,
    ) -> Result<Option<Vec<u8>>> {
        let file = self
            .project(repo)
            .at("repository/files")
            .segment(path)
            .at("raw")
            .query("ref", commit);
        Ok(file.file_start(limit).await?.map(|reply| reply.body))
    }

    async fn can_write(&self, repo: &str, user: &User) -> Result<bool> {
        let member = self.project(repo).at("members/all").at(user.id);
        let member = member.get_if_visible::<Member>().await?;
        Ok(member.is_some_and(|member| member.access_level >= DEVELOPER))
    }

    /// With merged results, a status is on the pipeline's own commit and not on the head.
    async fn earlier_heads(&self, pull: &Pull) -> Result<Vec<CommitId>> {
        let request = self.request(pull);
        let versions = request.at("versions").list::<DiffVersion>().await?;
        let pipelines = request.at("pipelines").list::<wire::Object>().await?;
        let heads = versions
            .into_iter()
            .filter_map(|version| version.head_commit_sha);
        Ok(heads
            .chain(pipelines.into_iter().map(|pipeline| pipeline.sha))
            .map(CommitId::from)
            .collect())
    }

    async fn own_statuses(&self, pull: &Pull, commit: &str) -> Result<Vec<CommitStatus>> {
        let commit = self.project(&pull.repo).at("repository/commits").at(commit);
        let history = commit
            .at("statuses")
            .query("name", STATUS_NAME)
            .query("all", true);
        history.list().await.map(wire::own_statuses)
    }

    async fn commits(&self, pull: &Pull) -> Result<Vec<Commit>> {
        same_revision::commits(
            pull,
            self.request(pull)
                .at("commits")
                .list::<GitlabCommit>()
                .await?
                .into_iter()
                .rev(),
        )
    }

    async fn comments(&self, pull: &Pull) -> Result<Vec<Comment>> {
        // Oldest first, so that a new note does not shift the pages.
        let notes = self
            .request(pull)
            .at("notes")
            .query("order_by", "created_at")
            .query("sort", "asc");
        let notes = notes.list::<GitlabNote>().await?.into_iter();
        let written = notes.filter(|note| !note.system && !note.is_on_a_line());
        let mut comments = wire::comments(written.map(|note| note.note));
        comments.iter_mut().for_each(doubt_edits);
        Ok(comments)
    }

    async fn threads(&self, pull: &Pull) -> Result<Vec<Thread>> {
        let discussions = self
            .request(pull)
            .at("discussions")
            .list::<Discussion>()
            .await?;
        let notes = discussions
            .into_iter()
            .flat_map(|Discussion { id, notes }| {
                let written = notes
                    .into_iter()
                    .filter(|note| !note.system && note.is_on_a_line());
                written.map(move |note| (id.clone(), note.note))
            });
        let mut threads = wire::threads(notes);
        threads
            .iter_mut()
            .flat_map(|thread| &mut thread.comments)
            .for_each(doubt_edits);
        Ok(threads)
    }

    /// GitLab keeps each reviewer's state, and not the head that it is of. A review's words are a note.
    async fn reviews(&self, pull: &Pull) -> Result<Vec<Review>> {
        let reviewers = self
            .request(pull)
            .at("reviewers")
            .get::<Vec<Reviewer>>()
            .await?;
        let review = |Reviewer { user, state }| Review {
            author: user.into(),
            state: match state.as_str() {
                "approved" => ReviewState::Approved,
                "requested_changes" => ReviewState::ChangesRequested,
                _ => ReviewState::Commented,
            },
            commit: None,
            comment: None,
        };
        Ok(reviewers.into_iter().map(review).collect())
    }

    async fn default_branch(&self, repo: &str) -> Result<String> {
        Ok(self.project(repo).get::<Project>().await?.default_branch)
    }

    async fn standing_status(
        &self,
        repo: &str,
        number: u64,
        _: &str,
    ) -> Result<Option<CheckState>> {
        let request: MergeRequest = self
            .project(repo)
            .at("merge_requests")
            .at(number)
            .get()
            .await?;
        let Some(pipeline) = request.head_pipeline else {
            return Ok(None);
        };
        let statuses = self.api.at(format!(
            "projects/{}/repository/commits/{}/statuses",
            pipeline.project_id, pipeline.sha
        ));
        let statuses = statuses
            .query("name", STATUS_NAME)
            .query("pipeline_id", pipeline.id);
        Ok(statuses
            .get_if_visible()
            .await?
            .and_then(wire::latest_own_state))
    }

    /// A line that starts with a slash would be escaped, and so applied wrongly.
    fn suggestion_tag(&self, lines_above: u32, replacement: &str) -> Option<String> {
        (inert(replacement) == replacement).then(|| format!("suggestion:-{lines_above}+0"))
    }

    async fn edit_inline(&self, pull: &Pull, id: u64, body: &str) -> Result<()> {
        self.write_comment(pull, Some(id), body).await
    }

    async fn resolve(&self, pull: &Pull, thread: &Thread, is_resolved: bool) -> Result<()> {
        let discussion = self.request(pull).at("discussions").segment(&thread.id);
        discussion
            .write(Method::PUT, json!({ "resolved": is_resolved }))
            .await
    }

    /// GitLab takes a million. Escaping can add one character to every two.
    fn comment_limit(&self) -> usize {
        600_000
    }

    async fn write_comment(&self, pull: &Pull, existing: Option<u64>, body: &str) -> Result<()> {
        let (notes, note) = (
            self.request(pull).at("notes"),
            json!({ "body": inert(body) }),
        );
        match existing {
            Some(id) => notes.at(id).write(Method::PUT, note).await,
            None => notes.write(Method::POST, note).await,
        }
    }

    async fn write_inline(&self, pull: &Pull, inline: &Inline) -> Result<()> {
        let request: MergeRequest = self.request(pull).get().await?;
        let refs = request.refs()?;
        if pull.head != refs.head_sha {
            return Err(same_revision::soon("the merge request has a newer head"));
        }
        let (old_line, new_line) = match inline.side {
            Side::Old => (Some(inline.line), None),
            Side::New => (inline.unchanged_from, Some(inline.line)),
        };
        let position = json!({
            "position_type": "text",
            "base_sha": refs.base_sha,
            "start_sha": refs.start_sha,
            "head_sha": refs.head_sha,
            "old_path": inline.old_path,
            "new_path": inline.path,
            "old_line": old_line,
            "new_line": new_line,
        });
        let discussion = json!({ "body": inert(&inline.body), "position": position });
        self.request(pull)
            .at("discussions")
            .write(Method::POST, discussion)
            .await
    }

    async fn set_status(&self, pull: &Pull, commit: &str, status: &CommitStatus) -> Result<()> {
        self.checks(pull).await?.set(commit, status).await
    }

    async fn may_set_statuses(&self, repo: &str) -> Result<bool> {
        let statuses = self.project(repo).at("statuses").at(wire::NO_COMMIT);
        statuses
            .lets_us_post(
                json!({ "state": "pending" }),
                reqwest::StatusCode::NOT_FOUND,
            )
            .await
    }

    async fn gating_pipeline(&self, pull: &Pull) -> Result<Option<u64>> {
        self.checks(pull).await?.gating(&pull.head).await
    }

    async fn checks_on(&self, pull: &Pull, commit: &str) -> Result<Option<CheckState>> {
        self.checks(pull).await?.others(commit).await
    }

    async fn has_ci_files(&self, repo: &str, commit: &str) -> Result<bool> {
        let files = self
            .project(repo)
            .at("repository/files")
            .query("ref", commit);
        ci_files::any(&[".gitlab-ci.yml"], |path| {
            files.clone().segment(path).at("raw")
        })
        .await
    }

    async fn merge(&self, pull: &Pull, method: MergeMethod) -> Result<Merged> {
        let request = self.request(pull);
        if !request.get::<MergeRequest>().await?.is(pull) {
            return Ok(Merged::HeadMoved);
        }
        let mut order = json!({ "sha": pull.head, "squash": method == MergeMethod::Squash });
        // Without this, the call goes around the merge train.
        if self
            .project(&pull.repo)
            .get::<Project>()
            .await?
            .merge_trains_enabled
            == Some(true)
        {
            order["auto_merge"] = json!(true);
        }
        let reply = request.at("merge").send(Method::PUT, order).await?;
        match reply.status {
            StatusCode::CONFLICT => Ok(Merged::HeadMoved),
            StatusCode::METHOD_NOT_ALLOWED
            | StatusCode::NOT_ACCEPTABLE
            | StatusCode::UNPROCESSABLE_ENTITY => {
                // The reply says no more than its status does.
                Ok(Merged::NotYet(
                    request
                        .get::<MergeRequest>()
                        .await?
                        .obstacle()
                        .unwrap_or(reply.message),
                ))
            }
            _ if reply.json::<MergeRequest>()?.is_merged() => Ok(Merged::Done),
            _ => Ok(Merged::Queued),
        }
    }

    async fn weaknesses(&self, repo: &str) -> Result<Vec<String>> {
        protection::weaknesses(&self.project(repo), &self.me(repo).await?).await
    }

    async fn pitfalls(&self, _: &str) -> Result<Vec<Pitfall>> {
        Ok(vec![Pitfall::Pipelines])
    }
}

/// GitLab deletes carriage returns, then runs each line such as `/merge` with our rights. Nothing
/// may follow this step.
fn inert(body: &str) -> String {
    let escape = |line: &str| format!("{}{line}", if line.starts_with('/') { "\\" } else { "" });
    body.replace('\r', "").split('\n').map(escape).join("\n")
}

/// An emoji, or resolving a note, moves its time as an edit does.
fn doubt_edits(comment: &mut Comment) {
    if comment.edits == crate::Edits::Some {
        comment.edits = crate::Edits::Unknown;
    }
}
