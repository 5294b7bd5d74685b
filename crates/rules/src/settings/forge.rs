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
    /// Whether operators may decide by comment or review. A forge cannot tell a person from their token.
    #[serde(default, skip_serializing_if = "is_default")]
    pub decide_on_forge: bool,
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
    /// The branches, or patterns with `*`, that Empanel merges into by itself. If empty, the default branch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub merge_into: Vec<String>,
    /// Labels that hold a pull request, besides the usual ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hold_labels: Vec<String>,
    /// Accounts and `@teams`. If absent, every account.
    pub readers: Option<Vec<String>>,
    /// Likewise. If absent, every operator who may read.
    pub approvers: Option<Vec<String>>,
    /// The only models that see its code. If absent, all.
    pub seats: Option<Vec<Model>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rule: RuleValues,
}

const USUAL_HOLD_LABELS: [&str; 9] = [
    "do-not-merge",
    "dont-merge",
    "no-merge",
    "dnm",
    "hold",
    "on-hold",
    "blocked",
    "wip",
    "work-in-progress",
];

impl Repo {
    /// Whether `label` holds a pull request. Case, punctuation and a scope do not count, so
    /// `Do Not Merge`, `status/blocked` and `do-not-merge/docs` all do.
    pub fn is_hold_label(&self, label: &str) -> bool {
        let letters = |text: &str| {
            text.chars()
                .filter(|c| c.is_alphanumeric())
                .flat_map(char::to_lowercase)
                .collect::<String>()
        };
        let spellings = Vec::from_iter(
            label
                .split(['/', ':'])
                .chain([label])
                .map(letters)
                .filter(|word| !word.is_empty()),
        );
        let mut names = USUAL_HOLD_LABELS
            .into_iter()
            .chain(self.hold_labels.iter().map(String::as_str));
        names.any(|name| name == label || spellings.contains(&letters(name)))
    }

    pub fn merges_into(&self, target: &str, default_branch: &str) -> bool {
        if self.merge_into.is_empty() {
            return target == default_branch;
        }
        self.merge_into
            .iter()
            .any(|pattern| super::repos::matches_wildcard(pattern, target))
    }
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
            decide_on_forge: false,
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
