//! GitHub, on github.com or an Enterprise server.

mod auth;
mod diff;
mod merge;
mod protection;

use reqwest::Method;
use rules::{one_line, reading::Side, settings::MergeMethod};
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::{Value, json};

use self::auth::Auth;
use super::{
    Credential,
    rest::{Reply, Resource},
    same_revision,
    wire::{self, LinkedCommit, PullRequest},
};
use crate::{
    Comment, Commit, Forge, Inline, Merged, Pull, Result, STATUS_NAME, State, Status, User,
};

pub struct Github {
    auth: Auth,
}

#[derive(Deserialize)]
struct Comparison {
    commits: Vec<LinkedCommit>,
}

#[derive(Deserialize)]
struct Statuses {
    statuses: Vec<CommitStatus>,
}

#[derive(Deserialize)]
struct CommitStatus {
    context: String,
    state: String,
}

#[derive(Deserialize)]
struct CheckRuns {
    check_runs: Vec<CheckRun>,
}

#[derive(Deserialize)]
struct CheckRun {
    name: String,
    conclusion: Option<String>,
}

impl Github {
    pub fn new(api: Resource, credential: Credential) -> Result<Self> {
        Ok(Self {
            auth: Auth::new(api, credential)?,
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

    async fn open_pulls(&self, repo: &str) -> Result<Vec<(u64, String)>> {
        let pulls: Vec<PullRequest> = self
            .repo(repo)
            .await?
            .at("pulls")
            .query("state", "open")
            .list()
            .await?;
        Ok(pulls
            .iter()
            .map(|pull| (pull.number, pull.stamp()))
            .collect())
    }

    async fn pull(&self, repo: &str, number: u64) -> Result<Pull> {
        Ok(self
            .repo(repo)
            .await?
            .at("pulls")
            .at(number)
            .get::<PullRequest>()
            .await?
            .into_pull(repo))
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

    async fn file(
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
            .file(limit)
            .await?;
        Ok(reply
            .filter(|reply| !is_folder(reply))
            .map(|reply| reply.body))
    }

    async fn commits(&self, pull: &Pull) -> Result<Vec<Commit>> {
        // The pull request's own list stops at 250.
        let comparison = self
            .at(pull, format!("compare/{}...{}", pull.base, pull.head))
            .await?;
        same_revision::commits(
            pull,
            comparison
                .list_in(|page: Comparison| page.commits)
                .await?
                .into_iter(),
        )
    }

    async fn comments(&self, pull: &Pull) -> Result<Vec<Comment>> {
        Ok(wire::comments(
            self.at(pull, format!("issues/{}/comments", pull.number))
                .await?
                .list()
                .await?,
        ))
    }

    async fn inline_comments(&self, pull: &Pull) -> Result<Vec<Comment>> {
        Ok(wire::comments(
            self.at(pull, format!("pulls/{}/comments", pull.number))
                .await?
                .list()
                .await?,
        ))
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
        let comment = json!({
            "commit_id": pull.head,
            "path": inline.path,
            "side": if inline.side == Side::Old { "LEFT" } else { "RIGHT" },
            "line": inline.line,
            "body": inline.body,
        });
        self.at(pull, format!("pulls/{}/comments", pull.number))
            .await?
            .write(Method::POST, comment)
            .await
    }

    async fn set_status(&self, pull: &Pull, commit: &str, status: &Status) -> Result<()> {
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

    async fn other_checks(&self, pull: &Pull) -> Result<State> {
        let commit = self.at(pull, format!("commits/{}", pull.head)).await?;
        let statuses = commit
            .at("status")
            .list_in(|page: Statuses| page.statuses)
            .await?;
        let runs = commit
            .at("check-runs")
            .list_in(|page: CheckRuns| page.check_runs)
            .await?;
        let statuses = statuses
            .into_iter()
            .map(|status| (status.context, State::from_word(&status.state)));
        let runs = runs.into_iter().map(|run| {
            (
                run.name,
                run.conclusion
                    .as_deref()
                    .map_or(State::Pending, State::from_word),
            )
        });
        Ok(wire::strictest(statuses.chain(runs)))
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
}

/// A folder comes as a list of its entries, whatever was asked for.
fn is_folder(reply: &Reply) -> bool {
    reply
        .header("content-type")
        .is_some_and(|media_type| media_type.starts_with("application/json"))
        && reply.json::<Vec<Value>>().is_ok()
}
