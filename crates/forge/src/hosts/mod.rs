//! GitHub, GitLab and Gitea. All that is particular to one of them is in its folder.

mod ci_files;
mod gitea;
mod github;
mod gitlab;
mod listing;
pub mod locate;
mod marked;
pub mod oauth;
mod patch;
mod rest;
mod same_revision;
pub mod webhook;
mod wire;

use std::sync::Arc;

use reqwest::header::HeaderMap;
use rules::settings::{ForgeKind, ForgeSettings};
use secrecy::SecretString;
use url::Url;

use self::{
    locate::{CiJob, Located},
    oauth::SignInPaths,
    rest::Resource,
    webhook::{Delivery, Payload, Rejected, Signature},
};
use crate::{Forge, ForgeError, Result};

#[derive(Debug, Clone)]
pub enum Credential {
    Token(SecretString),
    /// A GitHub App, with its private key in PEM form.
    App {
        id: u64,
        key: SecretString,
    },
}

impl Credential {
    fn into_token(self) -> Result<SecretString> {
        match self {
            Self::Token(token) => Ok(token),
            Self::App { .. } => Err(ForgeError::Refused(
                "only GitHub has Apps; use a token".into(),
            )),
        }
    }
}

/// What is true of a kind of forge before any client is made.
pub trait Platform: Sync {
    /// The host of the vendor's own service, if its users keep their token in [`Self::token_variable`].
    fn public_host(&self) -> Option<&'static str>;

    /// The variable in which its CI and its tools keep a token.
    fn token_variable(&self) -> &'static str;

    /// Whether a CI job is part of what must succeed, so that its exit code gates with no status.
    fn job_gates_by_itself(&self) -> bool;

    /// What stands between the repository and the number in a pull request's address.
    fn pull_marker(&self) -> &'static [&'static str];

    /// Whether a repository's name can have more than two segments.
    fn nests_groups(&self) -> bool;

    /// The pull request of a job on this forge's CI. Returns None for any other job.
    fn locate_job(&self, job: &CiJob) -> Option<std::result::Result<Located, String>>;

    /// The root of its API, unless the settings name another.
    fn api_root(&self, settings: &ForgeSettings) -> Url;

    /// `api` with the headers and parameters that this forge expects.
    fn prepare(&self, api: Resource) -> Resource;

    fn client(&self, api: Resource, credential: Credential) -> Result<Arc<dyn Forge>>;

    fn sign_in_paths(&self) -> SignInPaths;

    /// Where `api` describes the user with this id, and a JSON pointer to their login there.
    fn login_by_id(&self, api: Resource, id: u64) -> (Resource, &'static str);

    /// What a delivery's headers claim of its body. Returns None if no body could make them valid.
    fn signature(&self, secret: &str, headers: &HeaderMap, now_unix: i64) -> Option<Signature>;

    fn delivery(
        &self,
        headers: &HeaderMap,
        payload: &Payload,
    ) -> std::result::Result<Delivery, Rejected>;
}

pub fn platform(kind: ForgeKind) -> &'static dyn Platform {
    match kind {
        ForgeKind::Github => &github::GithubPlatform,
        ForgeKind::Gitlab => &gitlab::GitlabPlatform,
        ForgeKind::Gitea => &gitea::GiteaPlatform,
    }
}

/// Makes a client, and sends nothing yet. `http` must not follow redirects, which would carry the
/// credential elsewhere.
pub fn connect(
    settings: &ForgeSettings,
    credential: Credential,
    http: reqwest::Client,
) -> Result<Arc<dyn Forge>> {
    platform(settings.kind).client(api(settings, http), credential)
}

/// The login of the user with this id. GitHub tells it without a token.
pub async fn login_of(
    settings: &ForgeSettings,
    token: Option<secrecy::SecretString>,
    http: reqwest::Client,
    id: u64,
) -> Result<String> {
    let api = token
        .into_iter()
        .fold(api(settings, http), Resource::bearer);
    let (user, pointer) = platform(settings.kind).login_by_id(api, id);
    let user: serde_json::Value = user.get().await?;
    let login = user.pointer(pointer).and_then(|login| login.as_str());
    login.map(str::to_owned).ok_or_else(|| {
        crate::ForgeError::Refused(format!("the forge has no user with the id {id}"))
    })
}

fn api(settings: &ForgeSettings, http: reqwest::Client) -> Resource {
    let platform = platform(settings.kind);
    let root = match &settings.api_url {
        Some(url) => url.at(""),
        None => platform.api_root(settings),
    };
    platform.prepare(Resource::new(http, root))
}
