//! What the caller can mend, kept apart from our own faults. The first is shown, and the second is
//! logged.

use rules::{
    change::diff::DiffError,
    settings::{Consent, SettingsError},
};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{field}: {problem}")]
    Invalid { field: String, problem: String },
    #[error(transparent)]
    Diff(#[from] DiffError),
    #[error(transparent)]
    MissingKey(#[from] panel::MissingKey),
    #[error("{0}")]
    Unauthenticated(&'static str),
    #[error("{0}")]
    Forbidden(String),
    #[error("There is no {0}.")]
    NotFound(String),
    #[error("{0}")]
    Conflict(String),
    /// A save of the settings that needs a second yes.
    #[error("{question}")]
    Unconfirmed { question: String, consent: Consent },
    #[error("Too many failed sign-ins. Try again in {seconds} seconds.")]
    Throttled { seconds: u64 },
    #[error("the forge: {0}")]
    Forge(forge::ForgeError),
    #[error(transparent)]
    Ledger(#[from] ledger::Error),
    #[error("{0}")]
    Internal(String),
}

// Not `#[from]`, which would make it the source too, and so print it twice.
impl From<forge::ForgeError> for Error {
    fn from(error: forge::ForgeError) -> Self {
        Self::Forge(error)
    }
}

impl Error {
    pub fn invalid(field: impl Into<String>, problem: impl ToString) -> Self {
        Self::Invalid {
            field: field.into(),
            problem: problem.to_string(),
        }
    }

    pub(crate) fn conflict(problem: &str) -> Self {
        Self::Conflict(problem.to_owned())
    }

    pub fn internal(error: impl ToString) -> Self {
        Self::Internal(error.to_string())
    }
}

impl From<SettingsError> for Error {
    fn from(error: SettingsError) -> Self {
        Self::Invalid {
            field: error.key,
            problem: error.problem,
        }
    }
}

/// `text` without the space around it, if it is within its limit.
pub(crate) fn bounded<'a>(field: &str, text: &'a str, limit: usize) -> Result<&'a str> {
    let text = text.trim();
    if text.chars().count() > limit {
        return Err(Error::invalid(
            field,
            format!("is longer than the limit of {limit} characters"),
        ));
    }
    Ok(text)
}

pub(crate) fn required<'a>(field: &str, text: &'a str, limit: usize) -> Result<&'a str> {
    match bounded(field, text, limit)? {
        "" => Err(Error::invalid(field, "is required")),
        text => Ok(text),
    }
}
