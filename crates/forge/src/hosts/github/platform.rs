//! GitHub's addresses, CI variables, sign-in and webhooks.

use std::sync::Arc;

use reqwest::header::HeaderMap;
use rules::settings::{ForgeKind, ForgeSettings};
use url::Url;

use super::{Github, actions, events};
use crate::{
    Forge,
    hosts::{
        Credential, Platform,
        locate::{CiJob, Located},
        oauth::SignInPaths,
        rest::Resource,
        webhook::{Delivery, Payload, Rejected, Signature, header, required_header},
    },
};

pub struct GithubPlatform;

impl Platform for GithubPlatform {
    fn public_host(&self) -> Option<&'static str> {
        Some("github.com")
    }

    fn token_variable(&self) -> &'static str {
        "GITHUB_TOKEN"
    }

    fn job_gates_by_itself(&self) -> bool {
        false
    }

    fn pull_marker(&self) -> &'static [&'static str] {
        &["pull"]
    }

    fn nests_groups(&self) -> bool {
        false
    }

    fn locate_job(&self, job: &CiJob) -> Option<Result<Located, String>> {
        // Gitea's Actions set GitHub's variables too.
        if job.get("GITHUB_ACTIONS").is_none() || crate::hosts::gitea::runs(job) {
            return None;
        }
        Some(actions::locate(job, ForgeKind::Github))
    }

    fn api_root(&self, settings: &ForgeSettings) -> Url {
        if Some(settings.host()) == self.public_host() {
            return "https://api.github.com".parse().expect("a literal address");
        }
        settings.url.at("api/v3")
    }

    fn login_by_id(&self, api: Resource, id: u64) -> (Resource, &'static str) {
        (api.at(format!("user/{id}")), "/login")
    }

    fn prepare(&self, api: Resource) -> Resource {
        api.accept("application/vnd.github+json")
            .header("x-github-api-version", "2022-11-28")
    }

    fn client(&self, api: Resource, credential: Credential) -> crate::Result<Arc<dyn Forge>> {
        Ok(Arc::new(Github::new(api, credential)?))
    }

    fn sign_in_paths(&self) -> SignInPaths {
        SignInPaths {
            authorize: "login/oauth/authorize",
            token: "login/oauth/access_token",
            scope: None,
        }
    }

    fn signature(&self, secret: &str, headers: &HeaderMap, _: i64) -> Option<Signature> {
        let tag = header(headers, "x-hub-signature-256")?.strip_prefix("sha256=")?;
        Signature::hex_hmac(secret, tag)
    }

    fn delivery(&self, headers: &HeaderMap, payload: &Payload) -> Result<Delivery, Rejected> {
        events::delivery(required_header(headers, "x-github-event")?, payload)
    }
}
