//! GitLab's addresses, CI variables, sign-in and webhooks.

use std::sync::Arc;

use reqwest::header::HeaderMap;
use rules::settings::{ForgeKind, ForgeSettings};
use url::Url;

use super::{Gitlab, events};
use crate::{
    Forge,
    hosts::{
        Credential, Platform,
        locate::{CiJob, Located},
        oauth::SignInPaths,
        rest::Resource,
        webhook::{Delivery, Payload, Rejected, Signature},
    },
};

pub struct GitlabPlatform;

impl Platform for GitlabPlatform {
    fn public_host(&self) -> Option<&'static str> {
        Some("gitlab.com")
    }

    fn token_variable(&self) -> &'static str {
        "GITLAB_TOKEN"
    }

    fn job_gates_by_itself(&self) -> bool {
        true
    }

    fn pull_marker(&self) -> &'static [&'static str] {
        &["-", "merge_requests"]
    }

    fn nests_groups(&self) -> bool {
        true
    }

    fn locate_job(&self, job: &CiJob) -> Option<Result<Located, String>> {
        job.get("GITLAB_CI").map(|_| locate(job))
    }

    fn api_root(&self, settings: &ForgeSettings) -> Url {
        settings.url.at("api/v4")
    }

    fn login_by_id(&self, api: Resource, id: u64) -> (Resource, &'static str) {
        (api.at(format!("users/{id}")), "/username")
    }

    fn prepare(&self, api: Resource) -> Resource {
        api
    }

    fn client(&self, api: Resource, credential: Credential) -> crate::Result<Arc<dyn Forge>> {
        Ok(Arc::new(Gitlab {
            api: api.bearer(credential.into_token()?),
        }))
    }

    fn sign_in_paths(&self) -> SignInPaths {
        SignInPaths {
            authorize: "oauth/authorize",
            token: "oauth/token",
            scope: Some("read_user"),
        }
    }

    fn signature(&self, secret: &str, headers: &HeaderMap, now_unix: i64) -> Option<Signature> {
        events::signature(secret, headers, now_unix)
    }

    fn delivery(&self, _: &HeaderMap, payload: &Payload) -> Result<Delivery, Rejected> {
        events::delivery(payload)
    }
}

fn locate(job: &CiJob) -> Result<Located, String> {
    let number = job
        .need("CI_MERGE_REQUEST_IID")
        .map_err(|problem| problem + "; use a merge request pipeline")?;
    // In a merged-results pipeline, the job's own commit is a temporary merge.
    let head = job
        .need("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA")
        .or_else(|_| job.need("CI_COMMIT_SHA"))?;
    Ok(Located {
        settings: job.settings(ForgeKind::Gitlab, "CI_SERVER_URL", "CI_API_V4_URL")?,
        repo: job.need("CI_MERGE_REQUEST_PROJECT_PATH")?,
        number: number
            .parse()
            .map_err(|_| "CI_MERGE_REQUEST_IID is not a number")?,
        head: Some(head),
        queue_commit: None,
    })
}
