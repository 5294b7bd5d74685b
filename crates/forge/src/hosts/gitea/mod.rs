//! Gitea and Forgejo.

mod diff;
mod merge;
mod platform;
mod protection;

use std::collections::HashMap;

use itertools::Itertools;
use jiff::Timestamp;
pub use platform::{GiteaPlatform, runs};
use reqwest::{Method, StatusCode};
use rules::{CommitId, one_line, reading::Side, settings::MergeMethod};
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::json;

use super::{
    ci_files,
    listing::Listing,
    rest::Resource,
    same_revision,
    wire::{self, Account, LinkedCommit, Note, Permission, PullRequest},
};
use crate::{
    CheckState, Comment, Commit, CommitStatus, Edits, Forge, Inline, Merged, Pitfall, Pull, Result,
    Review, STATUS_NAME, Thread, User,
    hosts::wire::{ListedReview, Repository},
};

pub struct Gitea {
    pub api: Resource,
    pub listing: Listing,
}

#[derive(Deserialize)]
struct CountedPull {
    #[serde(flatten)]
    request: PullRequest,
    comments: u64,
}

impl CountedPull {
    fn stamp(&self) -> String {
        format!("{} {}", self.request.stamp(), self.comments)
    }
}

#[derive(Deserialize)]
struct CodeComment {
    #[serde(flatten)]
    note: Note,
    path: String,
    position: u64,
    original_position: u64,
}

#[derive(Deserialize)]
struct GiteaStatus {
    id: u64,
    context: String,
    status: String,
}

#[derive(Deserialize)]
struct TimelineEvent {
    #[serde(rename = "type")]
    kind: String,
    body: String,
}

/// The body of a `pull_push` event. That of a force push names the old head and the new.
#[derive(Deserialize)]
struct Push {
    commit_ids: Vec<CommitId>,
}

impl Gitea {
    fn repo(&self, repo: &str) -> Resource {
        self.api.at("repos").at(repo)
    }

    fn request(&self, pull: &Pull) -> Resource {
        self.repo(&pull.repo).at("pulls").at(pull.number)
    }

    fn statuses(&self, repo: &str, commit: &str) -> Resource {
        // The default order is by the second, which can shuffle statuses between pages.
        self.repo(repo)
            .at("statuses")
            .at(commit)
            .query("sort", "highestindex")
    }
}

#[async_trait::async_trait]
impl Forge for Gitea {
    async fn me(&self, _: &str) -> Result<User> {
        self.api.at("user").get::<Account>().await.map(User::from)
    }

    async fn git_login(&self, _: &str) -> Result<(&'static str, SecretString)> {
        self.api.git_login("oauth2")
    }

    async fn repositories(&self) -> Result<Vec<String>> {
        self.api
            .at("user/repos")
            .list()
            .await
            .map(wire::active_names)
    }

    async fn open_pulls(&self, repo: &str) -> Result<Vec<(u64, String)>> {
        let pulls: Vec<CountedPull> = self
            .repo(repo)
            .at("pulls")
            .query("state", "open")
            .list()
            .await?;
        Ok(pulls
            .iter()
            .map(|pull| (pull.request.number, pull.stamp()))
            .collect())
    }

    async fn merged_since(&self, repo: &str, since: Timestamp) -> Result<Vec<u64>> {
        let pulls = self.repo(repo).at("pulls").query("sort", "recentupdate");
        self.listing.merged(pulls, since).await
    }

    async fn pull(&self, repo: &str, number: u64) -> Result<Pull> {
        let pull: CountedPull = self.repo(repo).at("pulls").at(number).get().await?;
        Ok(Pull {
            stamp: pull.stamp(),
            ..pull.request.into_pull(repo)
        })
    }

    async fn target_tip(&self, pull: &Pull) -> Result<CommitId> {
        Ok(pull.base.clone())
    }

    async fn diff(&self, pull: &Pull) -> Result<Vec<u8>> {
        let repo = self.repo(&pull.repo);
        same_revision::diff(
            self,
            pull,
            diff::read(&repo, pull),
            diff::merge_base(&repo, pull),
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
        Ok(self
            .repo(repo)
            .at("raw")
            .at(path)
            .query("ref", commit)
            .file_start(limit)
            .await?
            .map(|reply| reply.body))
    }

    async fn can_write(&self, repo: &str, user: &User) -> Result<bool> {
        // Only an admin of the repository may ask this of someone else.
        let permission = self
            .repo(repo)
            .at("collaborators")
            .segment(&user.login)
            .at("permission");
        let permission = permission.get_if_visible::<Permission>().await?;
        if let Some(permission) = permission {
            return Ok(permission.allows_writing());
        }
        // Anyone may list the assignees. They are just the writers, unless an organisation owns the
        // repository, whose teams of readers are among them too.
        let has_no_teams =
            self.repo(repo).at("teams").fetch().await?.status == StatusCode::METHOD_NOT_ALLOWED;
        if !has_no_teams {
            return Ok(false);
        }
        let assignees = self
            .repo(repo)
            .at("assignees")
            .get_if_visible::<Vec<Account>>()
            .await?;
        Ok(assignees
            .into_iter()
            .flatten()
            .any(|account| User::from(account).id == user.id))
    }

    async fn earlier_heads(&self, pull: &Pull) -> Result<Vec<CommitId>> {
        // Asked for with no page, this list is whole.
        let timeline = self
            .repo(&pull.repo)
            .at(format!("issues/{}/timeline", pull.number));
        let events = timeline.get::<Option<Vec<TimelineEvent>>>().await?;
        let pushes = events
            .into_iter()
            .flatten()
            .filter(|event| event.kind == "pull_push");
        let pushes = pushes.filter_map(|event| serde_json::from_str::<Push>(&event.body).ok());
        Ok(pushes.flat_map(|push| push.commit_ids).collect())
    }

    async fn own_statuses(&self, pull: &Pull, commit: &str) -> Result<Vec<CommitStatus>> {
        self.statuses(&pull.repo, commit)
            .list()
            .await
            .map(wire::own_statuses)
    }

    async fn commits(&self, pull: &Pull) -> Result<Vec<Commit>> {
        let commits = self
            .request(pull)
            .at("commits")
            .query("verification", false)
            .query("files", false);
        same_revision::commits(
            pull,
            commits.list::<LinkedCommit>().await?.into_iter().rev(),
        )
    }

    async fn comments(&self, pull: &Pull) -> Result<Vec<Comment>> {
        // This list has no pages: each would repeat the whole.
        let comments = self
            .repo(&pull.repo)
            .at(format!("issues/{}/comments", pull.number));
        Ok(wire::comments(comments.get::<Vec<Note>>().await?))
    }

    /// Gitea has no replies as such: it shows the comments on one line as one conversation.
    async fn threads(&self, pull: &Pull) -> Result<Vec<Thread>> {
        let reviews = self.request(pull).at("reviews");
        let mut notes = Vec::new();
        for review in reviews.list::<ListedReview>().await? {
            if review.comments_count > 0 {
                notes.extend(
                    reviews
                        .at(review.id)
                        .at("comments")
                        .get::<Vec<CodeComment>>()
                        .await?,
                );
            }
        }
        let placed = |it: CodeComment| {
            (
                format!("{}:{}:{}", it.path, it.original_position, it.position),
                it.note,
            )
        };
        Ok(wire::threads(notes.into_iter().map(placed)))
    }

    /// Editing a review changes only its copy in the conversation, so these are the reviewer's own words.
    async fn reviews(&self, pull: &Pull) -> Result<Vec<Review>> {
        Ok(wire::reviews(
            self.request(pull).at("reviews").list().await?,
            Edits::None,
        ))
    }

    async fn default_branch(&self, repo: &str) -> Result<String> {
        Ok(self.repo(repo).get::<Repository>().await?.default_branch)
    }

    async fn standing_status(&self, repo: &str, _: u64, head: &str) -> Result<Option<CheckState>> {
        self.statuses(repo, head)
            .list()
            .await
            .map(wire::latest_own_state)
    }

    fn suggestion_tag(&self, _: u32, _: &str) -> Option<String> {
        None
    }

    async fn edit_inline(&self, pull: &Pull, id: u64, body: &str) -> Result<()> {
        self.write_comment(pull, Some(id), body).await
    }

    /// Gitea can from 1.26.
    async fn resolve(&self, pull: &Pull, thread: &Thread, is_resolved: bool) -> Result<()> {
        let first = thread.comments.first().map_or(0, |first| first.id);
        let action = if is_resolved { "resolve" } else { "unresolve" };
        self.repo(&pull.repo)
            .at(format!("pulls/comments/{first}/{action}"))
            .write(Method::POST, json!({}))
            .await
    }

    /// Gitea has no limit of its own, so this is GitHub's.
    fn comment_limit(&self) -> usize {
        65_536
    }

    async fn write_comment(&self, pull: &Pull, existing: Option<u64>, body: &str) -> Result<()> {
        let (method, path) = match existing {
            Some(id) => (Method::PATCH, format!("issues/comments/{id}")),
            None => (Method::POST, format!("issues/{}/comments", pull.number)),
        };
        self.repo(&pull.repo)
            .at(path)
            .write(method, json!({ "body": body }))
            .await
    }

    async fn write_inline(&self, pull: &Pull, inline: &Inline) -> Result<()> {
        let position = if inline.side == Side::Old {
            "old_position"
        } else {
            "new_position"
        };
        let comment = json!({ "path": inline.path, position: inline.line, "body": inline.body });
        let review = json!({ "event": "COMMENT", "commit_id": pull.head, "comments": [comment] });
        self.request(pull)
            .at("reviews")
            .write(Method::POST, review)
            .await
    }

    async fn set_status(&self, pull: &Pull, commit: &str, status: &CommitStatus) -> Result<()> {
        let status = json!({
            "context": STATUS_NAME,
            "state": status.state.word(),
            "description": one_line(&status.description, 255),
            "target_url": status.link,
        });
        self.repo(&pull.repo)
            .at("statuses")
            .at(commit)
            .write(Method::POST, status)
            .await
    }

    async fn may_set_statuses(&self, repo: &str) -> Result<bool> {
        // Gitea fails on a commit that it does not know, so the body is malformed instead.
        let statuses = self.repo(repo).at("statuses").at(wire::NO_COMMIT);
        statuses
            .lets_us_post(json!({ "state": 0 }), StatusCode::UNPROCESSABLE_ENTITY)
            .await
    }

    async fn gating_pipeline(&self, _: &Pull) -> Result<Option<u64>> {
        Ok(None)
    }

    async fn pitfalls(&self, _: &str) -> Result<Vec<Pitfall>> {
        Ok(Vec::new())
    }

    async fn checks_on(&self, pull: &Pull, commit: &str) -> Result<Option<CheckState>> {
        let history = self
            .statuses(&pull.repo, commit)
            .list::<GiteaStatus>()
            .await?
            .into_iter()
            .sorted_by_key(|status| status.id);
        let latest: HashMap<_, _> = history
            .map(|status| (status.context, CheckState::from_word(&status.status)))
            .collect();
        Ok(wire::strictest(latest))
    }

    async fn has_ci_files(&self, repo: &str, commit: &str) -> Result<bool> {
        let own = [
            ".gitea/workflows",
            ".forgejo/workflows",
            ".github/workflows",
            ".woodpecker",
        ];
        let contents = self.repo(repo).at("contents").query("ref", commit);
        ci_files::any(&own, |path| contents.at(path)).await
    }

    async fn merge(&self, pull: &Pull, method: MergeMethod) -> Result<Merged> {
        merge::merge(&self.request(pull), pull, method).await
    }

    async fn weaknesses(&self, repo: &str) -> Result<Vec<String>> {
        protection::weaknesses(&self.repo(repo), &self.me(repo).await?).await
    }
}
