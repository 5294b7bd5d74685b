//! Keys, which come from the environment and never reach the ledger, a page or a log.

use std::sync::Arc;

use rules::settings::EnvName;
use secrecy::SecretString;

/// The environment, or a test's stand-in for it.
#[derive(Clone)]
pub struct Secrets {
    lookup: Arc<Lookup>,
    has_a_persons_sign_ins: bool,
}

type Lookup = dyn Fn(&str) -> Option<String> + Send + Sync;

#[derive(Debug, thiserror::Error)]
#[error("{user} needs the environment variable {variable}, which is not set")]
pub struct MissingKey {
    pub user: String,
    pub variable: EnvName,
}

impl Secrets {
    pub fn new(lookup: impl Fn(&str) -> Option<String> + Send + Sync + 'static) -> Self {
        Self {
            lookup: Arc::new(lookup),
            has_a_persons_sign_ins: false,
        }
    }

    /// Also allows the programs that this user has signed in to, unless this is a CI job.
    pub fn with_a_persons_sign_ins(self) -> Self {
        let is_a_job = ["GITHUB_ACTIONS", "GITLAB_CI", "CI"]
            .iter()
            .any(|name| self.plain(name).is_some_and(|value| value != "false"));
        Self {
            has_a_persons_sign_ins: !is_a_job,
            ..self
        }
    }

    pub fn has_a_persons_sign_ins(&self) -> bool {
        self.has_a_persons_sign_ins
    }

    pub fn from_environment() -> Self {
        Self::new(|name| std::env::var(name).ok())
    }

    /// A variable that is no secret, or one whose presence is all that matters. Blank is not set.
    pub fn plain(&self, name: &str) -> Option<String> {
        (self.lookup)(name).filter(|value| !value.trim().is_empty())
    }

    /// `user` says what the secret is for, should it be missing.
    pub fn get(&self, variable: &EnvName, user: impl ToString) -> Result<SecretString, MissingKey> {
        let value = self.plain(variable);
        value
            .map(|value| value.trim().into())
            .ok_or_else(|| MissingKey {
                user: user.to_string(),
                variable: variable.clone(),
            })
    }
}
