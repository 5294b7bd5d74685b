//! Gitea's addresses, CI variables, sign-in and webhooks.

use std::sync::Arc;

use reqwest::header::HeaderMap;
use rules::settings::{ForgeKind, ForgeSettings};
use url::Url;

use super::Gitea;
use crate::{
    Forge,
    hosts::{
        Credential, Platform,
        github::{actions, events},
        locate::{CiJob, Located},
        oauth::SignInPaths,
        rest::Resource,
        webhook::{Delivery, Payload, Rejected, Signature, header, required_header},
    },
};

pub struct GiteaPlatform;

impl Platform for GiteaPlatform {
    fn public_host(&self) -> Option<&'static str> {
        None
    }

    fn token_variable(&self) -> &'static str {
        "GITEA_TOKEN"
    }

    fn job_gates_by_itself(&self) -> bool {
        false
    }

    fn pull_marker(&self) -> &'static [&'static str] {
        &["pulls"]
    }

    fn nests_groups(&self) -> bool {
        false
    }

    fn locate_job(&self, job: &CiJob) -> Option<Result<Located, String>> {
        runs(job).then(|| actions::locate(job, ForgeKind::Gitea))
    }

    fn api_root(&self, settings: &ForgeSettings) -> Url {
        settings.url.at("api/v1")
    }

    fn login_by_id(&self, api: Resource, id: u64) -> (Resource, &'static str) {
        (api.at("users/search").query("uid", id), "/data/0/login")
    }

    fn prepare(&self, api: Resource) -> Resource {
        api.page_size("limit")
    }

    fn client(&self, api: Resource, credential: Credential) -> crate::Result<Arc<dyn Forge>> {
        Ok(Arc::new(Gitea {
            api: api.bearer(credential.into_token()?),
            listing: Default::default(),
        }))
    }

    fn sign_in_paths(&self) -> SignInPaths {
        SignInPaths {
            authorize: "login/oauth/authorize",
            token: "login/oauth/access_token",
            scope: Some("read:user"),
        }
    }

    fn signature(&self, secret: &str, headers: &HeaderMap, _: i64) -> Option<Signature> {
        Signature::hex_hmac(secret, header(headers, "x-gitea-signature")?)
    }

    fn delivery(&self, headers: &HeaderMap, payload: &Payload) -> Result<Delivery, Rejected> {
        events::delivery(required_header(headers, "x-gitea-event")?, payload)
    }
}

/// Whether the job is on Gitea's or Forgejo's Actions.
pub fn runs(job: &CiJob) -> bool {
    job.get("GITEA_ACTIONS")
        .or(job.get("FORGEJO_ACTIONS"))
        .is_some()
}
