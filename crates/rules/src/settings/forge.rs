//! A forge, and what Empanel does in each of its repositories.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

use super::{EnvName, Model, RuleValues, WebUrl, is_default};

crate::vocabulary! {
    pub enum ForgeKind {
        Github,
        Gitlab,
        /// Forgejo too.
        Gitea,
    }
}

crate::vocabulary! {
    /// Each mode does all that those before it do.
    #[derive(Default)]
    pub enum Mode {
        /// Reviews, and publishes nothing.
        #[default]
        Observe,
        /// Publishes the comment and the status.
        Gate,
        Merge,
    }
}

crate::vocabulary! {
    #[derive(Default)]
    pub enum MergeMethod {
        /// One commit, so that nothing lands that was added by one commit and hidden by the next.
        #[default]
        Squash,
        Merge,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ForgeSettings {
    /// Its webhook is `/webhooks/NAME`.
    pub name: String,
    pub kind: ForgeKind,
    /// The address that people open, not the API's.
    pub url: WebUrl,
    /// Needed only where the API is not at its usual place under `url`.
    pub api_url: Option<WebUrl>,
    pub token_env: Option<EnvName>,
    /// A GitHub App, in place of a token. The variable holds its private key.
    pub app_id: Option<u64>,
    pub app_key_env: Option<EnvName>,
    /// Without one, webhooks are refused.
    pub webhook_secret_env: Option<EnvName>,
    /// An OAuth application, for signing in through the forge.
    pub oauth_client_id: Option<String>,
    pub oauth_secret_env: Option<EnvName>,
    pub poll_secs: Option<NonZeroU32>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Repo {
    /// Absent for a repository that is not watched.
    pub forge: Option<String>,
    /// A name, or a pattern with `*`.
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub mode: Mode,
    #[serde(default, skip_serializing_if = "is_default")]
    pub merge_method: MergeMethod,
    /// Whether a merge must wait for some other check to appear. If absent, Empanel looks for signs.
    pub has_ci: Option<bool>,
    /// Accounts and `@teams`. If absent, every account.
    pub readers: Option<Vec<String>>,
    /// Likewise. If absent, every operator who may read.
    pub approvers: Option<Vec<String>>,
    /// The only models that see its code. If absent, all.
    pub seats: Option<Vec<Model>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rule: RuleValues,
}

impl ForgeSettings {
    pub fn new(name: &str, kind: ForgeKind, url: WebUrl) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            url,
            api_url: None,
            token_env: None,
            app_id: None,
            app_key_env: None,
            webhook_secret_env: None,
            oauth_client_id: None,
            oauth_secret_env: None,
            poll_secs: None,
        }
    }

    /// With a numeric id, this is what identifies a person on the forge.
    pub fn host(&self) -> &str {
        self.url.authority()
    }

    /// With webhooks, polling only catches lost deliveries.
    pub fn poll_secs(&self) -> u32 {
        self.poll_secs.map_or(
            if self.webhook_secret_env.is_some() {
                300
            } else {
                30
            },
            NonZeroU32::get,
        )
    }
}
