//! Keys, which come from the environment and never reach the ledger, a page or a log.

use std::sync::Arc;

use rules::settings::EnvName;
use secrecy::SecretString;

/// The environment, or a test's stand-in for it.
#[derive(Clone)]
pub struct Secrets(Arc<Lookup>);

type Lookup = dyn Fn(&str) -> Option<String> + Send + Sync;

#[derive(Debug, thiserror::Error)]
#[error("{user} needs the environment variable {variable}, which is not set")]
pub struct MissingKey {
    pub user: String,
    pub variable: EnvName,
}

impl Secrets {
    pub fn new(lookup: impl Fn(&str) -> Option<String> + Send + Sync + 'static) -> Self {
        Self(Arc::new(lookup))
    }

    pub fn from_environment() -> Self {
        Self::new(|name| std::env::var(name).ok())
    }

    /// A variable that is no secret, or one whose presence is all that matters. Blank is not set.
    pub fn plain(&self, name: &str) -> Option<String> {
        (self.0)(name).filter(|value| !value.trim().is_empty())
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
