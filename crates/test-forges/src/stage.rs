//! What a story can do to a forge, and see on it.

use std::{collections::HashMap, path::Path};

use forge::{CheckState, User};
use rules::{
    reading::Side,
    settings::{ForgeKind, ForgeSettings},
};
use serde_json::json;
use url::Url;

use crate::{Fake, Push};

/// Everyone can write to the repository.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Who {
    /// Opens every pull request.
    Author,
    /// Edits comments, sets other checks and merges by hand.
    Second,
    /// Owns the token.
    Gate,
}

impl Who {
    pub(crate) const ALL: [Self; 3] = [Self::Author, Self::Second, Self::Gate];

    pub fn login(self) -> &'static str {
        ["author", "second", "gate"][self as usize]
    }

    pub fn email(self) -> String {
        format!("{}@example.test", self.login())
    }
}

pub struct Site {
    /// Named after its kind. It names no variables.
    pub settings: ForgeSettings,
    pub repo: String,
    pub token: String,
    pub webhook_secret: String,
    pub(crate) ids: [u64; 3],
}

#[derive(Debug, Clone, PartialEq)]
pub struct Said {
    pub id: u64,
    pub author: u64,
    pub body: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SaidInline {
    pub path: String,
    pub side: Side,
    pub line: u32,
    pub body: String,
}

pub struct OauthApp {
    pub client_id: String,
    pub secret: String,
}

#[async_trait::async_trait]
pub trait Stage: Send + Sync {
    fn site(&self) -> &Site;

    /// The switches, unless the forge is real.
    fn fake(&self) -> Option<&Fake>;

    /// Gives the new commit's id.
    async fn push(&self, push: Push) -> String;

    /// Opens a pull request into `main`, and gives its number.
    async fn open(&self, branch: &str, title: &str) -> u64;

    async fn open_draft(&self, branch: &str, title: &str) -> u64;

    async fn mark_ready(&self, number: u64);

    async fn retarget(&self, number: u64, target: &str);

    async fn close(&self, number: u64);

    /// Gives the comment's id.
    async fn comment(&self, number: u64, who: Who, body: &str) -> u64;

    /// Replies in the first thread on a line.
    async fn reply(&self, number: u64, who: Who, body: &str);

    /// Reviews the head as [`Who::Second`].
    async fn review(&self, number: u64, approves: bool, body: &str);

    /// Gives it this one label, or none.
    async fn label(&self, number: u64, name: Option<&str>);

    /// Takes away the author's right to write, and opens a pull request from their fork.
    async fn open_as_a_stranger(&self, branch: &str, title: &str) -> u64;

    async fn edit_comment(&self, id: u64, body: &str);
    async fn delete_comment(&self, id: u64);

    /// On GitHub, a name that starts with `actions/` makes a check run, and any other a commit
    /// status.
    async fn set_check(&self, commit: &str, name: &str, state: CheckState);

    async fn merge_by_hand(&self, number: u64);

    /// Protects `main` as the manual advises. From then on, only the gate may change it.
    async fn protect(&self);

    /// Takes away the gate's right to set a status.
    async fn forbid_statuses(&self);

    async fn comments(&self, number: u64) -> Vec<Said>;

    async fn inline_comments(&self, number: u64) -> Vec<SaidInline>;

    async fn head(&self, number: u64) -> String;

    /// The latest `empanel` status.
    async fn status_on(&self, commit: &str) -> Option<forge::CommitStatus>;

    async fn status(&self, number: u64) -> Option<forge::CommitStatus> {
        self.status_on(&self.head(number).await).await
    }

    /// The head at each time that it was merged.
    async fn merges(&self, number: u64) -> Vec<String>;

    /// Later events are signed and sent to `url`, once.
    async fn add_webhook(&self, url: &str);

    async fn add_oauth_app(&self, redirect: &Url) -> OauthApp;

    /// Consents as `who`, and gives the address that the browser is sent back to.
    async fn sign_in(&self, who: Who, authorize: &Url) -> Url;

    /// The token that Actions gives a job. On GitLab, whose job token cannot comment, it is the
    /// gate's.
    async fn job_token(&self) -> String;

    /// What a job started now would find in its environment, less any token.
    async fn ci_variables(&self, number: u64) -> HashMap<String, String>;
}

impl Site {
    pub(crate) fn new(kind: ForgeKind, url: &str, repo: &str, token: &str, ids: [u64; 3]) -> Self {
        Self {
            settings: ForgeSettings::new(
                &kind.to_string(),
                kind,
                url.to_owned().try_into().unwrap(),
            ),
            repo: repo.to_owned(),
            token: token.to_owned(),
            webhook_secret: "the webhook's secret".to_owned(),
            ids,
        }
    }

    pub fn user(&self, who: Who) -> User {
        User {
            id: self.ids[who as usize],
            login: who.login().to_owned(),
        }
    }

    /// The page that a person would open.
    pub fn pull_url(&self, number: u64) -> Url {
        let marker = match self.settings.kind {
            ForgeKind::Github => "pull",
            ForgeKind::Gitlab => "-/merge_requests",
            ForgeKind::Gitea => "pulls",
        };
        self.settings
            .url
            .at(&format!("{}/{marker}/{number}", self.repo))
    }

    /// Actions keep their event in a file, which goes into `folder`.
    pub(crate) fn ci_variables(
        &self,
        number: u64,
        head: &str,
        folder: &Path,
    ) -> HashMap<String, String> {
        let (server, repo) = (
            self.settings.url.origin().ascii_serialization(),
            &*self.repo,
        );
        let variables = if self.settings.kind == ForgeKind::Gitlab {
            [
                ("GITLAB_CI", "true"),
                ("CI_SERVER_URL", &server),
                ("CI_API_V4_URL", &format!("{server}/api/v4")),
                ("CI_MERGE_REQUEST_PROJECT_PATH", repo),
                ("CI_MERGE_REQUEST_IID", &number.to_string()),
                ("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", ""),
                ("CI_COMMIT_SHA", head),
            ]
            .map(own)
        } else {
            let is_gitea = self.settings.kind == ForgeKind::Gitea;
            let event = folder.join(format!("event-{number}-{head}.json"));
            let payload = json!({ "pull_request": { "number": number, "head": { "sha": head } } });
            std::fs::write(&event, payload.to_string()).unwrap();
            [
                ("GITHUB_ACTIONS", "true"),
                ("GITEA_ACTIONS", if is_gitea { "true" } else { "" }),
                ("GITHUB_SERVER_URL", &server),
                (
                    "GITHUB_API_URL",
                    &format!("{server}/api/{}", if is_gitea { "v1" } else { "v3" }),
                ),
                ("GITHUB_REPOSITORY", repo),
                ("GITHUB_EVENT_NAME", "pull_request"),
                ("GITHUB_EVENT_PATH", event.to_str().unwrap()),
            ]
            .map(own)
        };
        variables.into()
    }
}

fn own((name, value): (&str, &str)) -> (String, String) {
    (name.to_owned(), value.to_owned())
}

/// As GitHub and Gitea spell it.
pub(crate) fn state_word(state: CheckState) -> &'static str {
    match state {
        CheckState::Failure => "failure",
        CheckState::Pending => "pending",
        CheckState::Success => "success",
    }
}

pub(crate) fn parse_state(word: &str) -> Option<CheckState> {
    [
        CheckState::Failure,
        CheckState::Pending,
        CheckState::Success,
    ]
    .into_iter()
    .find(|&state| state_word(state) == word)
}
