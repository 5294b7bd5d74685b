//! GitHub, on github.com or an Enterprise server.

pub mod actions;
mod auth;
mod checks;
mod diff;
pub mod events;
mod force_pushes;
mod merge;
mod pitfalls;
mod platform;
mod protection;
mod threads;

use jiff::Timestamp;
pub use platform::GithubPlatform;
use reqwest::Method;
use rules::{CommitId, one_line, reading::Side, settings::MergeMethod};
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::{Value, json};

use self::auth::Auth;
use super::{
    Credential, ci_files,
    listing::Listing,
    rest::{Reply, Resource},
    same_revision,
    wire::{self, LinkedCommit, Object, Permission, PullRequest},
};
use crate::{
    CheckState, Comment, Commit, CommitStatus, Edits, Forge, Inline, Merged, Pitfall, Pull, Result,
    Review, STATUS_NAME, Thread, User,
    hosts::wire::{Note, Repository},
};

pub struct Github {
    auth: Auth,
    listing: Listing,
}

#[derive(Deserialize)]
struct ComparedCommits {
    commits: Vec<LinkedCommit>,
}

#[derive(Deserialize)]
struct GithubBranch {
    commit: Object,
}

#[derive(Deserialize)]
struct ReviewComment {
    #[serde(flatten)]
    note: Note,
    in_reply_to_id: Option<u64>,
}

impl Github {
    pub fn new(api: Resource, credential: Credential) -> Result<Self> {
        Ok(Self {
            auth: Auth::new(api, credential)?,
            listing: Listing::default(),
        })
    }

    async fn repo(&self, repo: &str) -> Result<Resource> {
        Ok(self.auth.api_for(repo).await?.at("repos").at(repo))
    }

    async fn at(&self, pull: &Pull, path: String) -> Result<Resource> {
        Ok(self.repo(&pull.repo).await?.at(path))
    }
}

#[async_trait::async_trait]
impl Forge for Github {
    async fn me(&self, repo: &str) -> Result<User> {
        self.auth.me(repo).await
    }

    async fn git_login(&self, repo: &str) -> Result<(&'static str, SecretString)> {
        self.auth.api_for(repo).await?.git_login("x-access-token")
    }

    async fn repositories(&self) -> Result<Vec<String>> {
        self.auth.repositories().await.map(wire::active_names)
    }

    async fn open_pulls(&self, repo: &str) -> Result<Vec<(u64, String)>> {
        self.listing.open(self.repo(repo).await?.at("pulls")).await
    }

    async fn merged_since(&self, repo: &str, since: Timestamp) -> Result<Vec<u64>> {
        let pulls = self.repo(repo).await?.at("pulls");
        let pulls = pulls.query("sort", "updated").query("direction", "desc");
        self.listing.merged(pulls, since).await
    }

    async fn pull(&self, repo: &str, number: u64) -> Result<Pull> {
        let request = self.repo(repo).await?.at("pulls").at(number);
        let mut pull = request.get::<PullRequest>().await?.into_pull(repo);
        // GitHub's `base.sha` does not follow the target. A diff from it would hide what the change undoes there.
        if matches!(pull.state, crate::PullState::Open | crate::PullState::Draft) {
            pull.base = self.target_tip(&pull).await?;
        }
        Ok(pull)
    }

    async fn target_tip(&self, pull: &Pull) -> Result<CommitId> {
        let branch = self.at(pull, format!("branches/{}", pull.target)).await?;
        Ok(branch.get::<GithubBranch>().await?.commit.sha.into())
    }

    async fn diff(&self, pull: &Pull) -> Result<Vec<u8>> {
        let repo = self.repo(&pull.repo).await?;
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
        let file = self
            .repo(repo)
            .await?
            .at("contents")
            .at(path)
            .query("ref", commit);
        let reply = file
            .accept("application/vnd.github.raw+json")
            .file_start(limit)
            .await?;
        Ok(reply
            .filter(|reply| !is_folder(reply))
            .map(|reply| reply.body))
    }

    async fn can_write(&self, repo: &str, user: &User) -> Result<bool> {
        let collaborators = self.repo(repo).await?.at("collaborators");
        let permission = collaborators.segment(&user.login).at("permission");
        let permission = permission.get_if_visible::<Permission>().await?;
        Ok(permission.is_some_and(|permission| permission.allows_writing()))
    }

    async fn earlier_heads(&self, pull: &Pull) -> Result<Vec<CommitId>> {
        let heads =
            force_pushes::replaced_heads(self.auth.api_for(&pull.repo).await?, pull).await?;
        Ok(heads.into_iter().map(CommitId::from).collect())
    }

    async fn own_statuses(&self, pull: &Pull, commit: &str) -> Result<Vec<CommitStatus>> {
        let history = self.at(pull, format!("commits/{commit}/statuses")).await?;
        history.list().await.map(wire::own_statuses)
    }

    async fn commits(&self, pull: &Pull) -> Result<Vec<Commit>> {
        // The pull request's own list stops at 250.
        let comparison = diff::comparison(&self.repo(&pull.repo).await?, pull);
        let commits = comparison
            .list_in(|page: ComparedCommits| page.commits)
            .await?;
        same_revision::commits(pull, commits.into_iter())
    }

    async fn comments(&self, pull: &Pull) -> Result<Vec<Comment>> {
        Ok(wire::comments(
            self.at(pull, format!("issues/{}/comments", pull.number))
                .await?
                .list()
                .await?,
        ))
    }

    async fn threads(&self, pull: &Pull) -> Result<Vec<Thread>> {
        let comments = self
            .at(pull, format!("pulls/{}/comments", pull.number))
            .await?;
        let placed =
            |it: ReviewComment| (it.in_reply_to_id.unwrap_or(it.note.id).to_string(), it.note);
        Ok(wire::threads(
            comments.list().await?.into_iter().map(placed),
        ))
    }

    async fn reviews(&self, pull: &Pull) -> Result<Vec<Review>> {
        let reviews = self
            .at(pull, format!("pulls/{}/reviews", pull.number))
            .await?;
        Ok(wire::reviews(reviews.list().await?, Edits::Unknown))
    }

    async fn default_branch(&self, repo: &str) -> Result<String> {
        Ok(self
            .repo(repo)
            .await?
            .get::<Repository>()
            .await?
            .default_branch)
    }

    async fn standing_status(&self, repo: &str, _: u64, head: &str) -> Result<Option<CheckState>> {
        let history = self
            .repo(repo)
            .await?
            .at(format!("commits/{head}/statuses"));
        history.list().await.map(wire::latest_own_state)
    }

    fn suggestion_tag(&self, _: u32, _: &str) -> Option<String> {
        Some("suggestion".to_owned())
    }

    async fn edit_inline(&self, pull: &Pull, id: u64, body: &str) -> Result<()> {
        let comment = self.at(pull, format!("pulls/comments/{id}")).await?;
        comment.write(Method::PATCH, json!({ "body": body })).await
    }

    async fn resolve(&self, pull: &Pull, thread: &Thread, is_resolved: bool) -> Result<()> {
        threads::resolve(
            self.auth.api_for(&pull.repo).await?,
            pull,
            thread,
            is_resolved,
        )
        .await
    }

    fn comment_limit(&self) -> usize {
        65_536
    }

    async fn write_comment(&self, pull: &Pull, existing: Option<u64>, body: &str) -> Result<()> {
        let (method, path) = match existing {
            Some(id) => (Method::PATCH, format!("issues/comments/{id}")),
            None => (Method::POST, format!("issues/{}/comments", pull.number)),
        };
        self.at(pull, path)
            .await?
            .write(method, json!({ "body": body }))
            .await
    }

    async fn write_inline(&self, pull: &Pull, inline: &Inline) -> Result<()> {
        let mut comment = json!({ "commit_id": pull.head,
            "path": inline.path,
            "side": if inline.side == Side::Old { "LEFT" } else { "RIGHT" },
            "line": inline.line,
            "body": inline.body,
        });
        if inline.lines_above > 0 {
            comment["start_line"] = json!(inline.line - inline.lines_above);
            comment["start_side"] = comment["side"].clone();
        }
        self.at(pull, format!("pulls/{}/comments", pull.number))
            .await?
            .write(Method::POST, comment)
            .await
    }

    async fn set_status(&self, pull: &Pull, commit: &str, status: &CommitStatus) -> Result<()> {
        // GitHub refuses a description with a four-byte character.
        let description = status
            .description
            .replace(|c: char| c.len_utf8() == 4, "\u{fffd}");
        let status = json!({
            "context": STATUS_NAME,
            "state": status.state.word(),
            "description": one_line(&description, 140),
            "target_url": status.link,
        });
        self.at(pull, format!("statuses/{commit}"))
            .await?
            .write(Method::POST, status)
            .await
    }

    async fn may_set_statuses(&self, repo: &str) -> Result<bool> {
        let statuses = self.repo(repo).await?.at("statuses").at(wire::NO_COMMIT);
        statuses
            .lets_us_post(
                json!({ "state": "pending" }),
                reqwest::StatusCode::UNPROCESSABLE_ENTITY,
            )
            .await
    }

    async fn gating_pipeline(&self, _: &Pull) -> Result<Option<u64>> {
        Ok(None)
    }

    async fn checks_on(&self, pull: &Pull, commit: &str) -> Result<Option<CheckState>> {
        checks::others(&self.repo(&pull.repo).await?, commit).await
    }

    async fn has_ci_files(&self, repo: &str, commit: &str) -> Result<bool> {
        let contents = self.repo(repo).await?.at("contents").query("ref", commit);
        ci_files::any(&[".github/workflows"], |path| contents.at(path)).await
    }

    async fn merge(&self, pull: &Pull, method: MergeMethod) -> Result<Merged> {
        merge::merge(
            &self.at(pull, format!("pulls/{}", pull.number)).await?,
            pull,
            method,
        )
        .await
    }

    async fn weaknesses(&self, repo: &str) -> Result<Vec<String>> {
        protection::weaknesses(&self.repo(repo).await?, self.auth.app_id()).await
    }

    async fn pitfalls(&self, repo: &str) -> Result<Vec<Pitfall>> {
        pitfalls::find(
            &self.repo(repo).await?,
            self.auth.hears_comments(repo).await?,
        )
        .await
    }
}

/// A folder comes as a list of its entries, whatever was asked for.
fn is_folder(reply: &Reply) -> bool {
    reply
        .header("content-type")
        .is_some_and(|media_type| media_type.starts_with("application/json"))
        && reply.json::<Vec<Value>>().is_ok()
}
