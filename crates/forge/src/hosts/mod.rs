//! GitHub, GitLab and Gitea.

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

use rules::settings::{ForgeKind, ForgeSettings};
use secrecy::SecretString;

use self::{gitea::Gitea, github::Github, gitlab::Gitlab, rest::Resource};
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

/// Sends nothing yet. `http` must not follow redirects, which would carry the credential elsewhere.
pub fn connect(
    settings: &ForgeSettings,
    credential: Credential,
    http: reqwest::Client,
) -> Result<Arc<dyn Forge>> {
    let api = api(settings, http);
    Ok(match (settings.kind, credential) {
        (ForgeKind::Github, credential) => Arc::new(Github::new(api, credential)?),
        (ForgeKind::Gitlab, Credential::Token(token)) => Arc::new(Gitlab {
            api: api.bearer(token),
        }),
        (ForgeKind::Gitea, Credential::Token(token)) => Arc::new(Gitea {
            api: api.bearer(token),
            listing: Default::default(),
        }),
        (_, Credential::App { .. }) => {
            return Err(ForgeError::Refused(
                "only GitHub has Apps; use a token".into(),
            ));
        }
    })
}

fn api(settings: &ForgeSettings, http: reqwest::Client) -> Resource {
    let root = match (&settings.api_url, settings.kind) {
        (Some(url), _) => url.at(""),
        (None, ForgeKind::Github) if settings.host() == "github.com" => {
            "https://api.github.com".parse().expect("a literal address")
        }
        (None, ForgeKind::Github) => settings.url.at("api/v3"),
        (None, ForgeKind::Gitlab) => settings.url.at("api/v4"),
        (None, ForgeKind::Gitea) => settings.url.at("api/v1"),
    };
    let api = Resource::new(http, root);
    match settings.kind {
        ForgeKind::Github => api
            .accept("application/vnd.github+json")
            .header("x-github-api-version", "2022-11-28"),
        ForgeKind::Gitlab => api,
        ForgeKind::Gitea => api.page_size("limit"),
    }
}
