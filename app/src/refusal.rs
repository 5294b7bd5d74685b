//! Why a request was not carried out, in terms fit to show.

use axum::http::StatusCode;
use gate::{Error, ledger};
use rules::{
    change::diff::DiffError,
    limits::{DIFF_BYTES, REQUEST_BYTES, SUBMISSION_BYTES},
    settings::Consent,
};

#[derive(Debug, Clone)]
pub struct Refusal {
    pub status: StatusCode,
    pub message: String,
    /// The input at fault, if one is.
    pub field: Option<String>,
    pub retry_after: Option<u64>,
    /// Present if sending the form again confirms it.
    pub consent: Option<Box<Consent>>,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
            field: None,
            retry_after: None,
            consent: None,
        }
    }

    /// For a body that could not be read, with the extractor's own account of why.
    pub fn of_body(status: StatusCode, problem: String) -> Self {
        let (diff, submission, other) = (
            DIFF_BYTES >> 20,
            SUBMISSION_BYTES >> 20,
            REQUEST_BYTES >> 10,
        );
        let limits = format!(
            "The body is too large. A diff may be {diff} MiB, its request {submission} MiB, \
             and any other request {other} KiB."
        );
        Self::new(
            status,
            if status == StatusCode::PAYLOAD_TOO_LARGE {
                limits
            } else {
                problem
            },
        )
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let plain = |status| Self::new(status, error.to_string());
        let about = |field: &str, status| Self {
            field: Some(field.to_owned()),
            ..plain(status)
        };
        match &error {
            Error::Invalid { field, .. } => about(field, StatusCode::UNPROCESSABLE_ENTITY),
            Error::Diff(DiffError::TooLarge) => about("diff", StatusCode::PAYLOAD_TOO_LARGE),
            Error::Diff(_) => about("diff", StatusCode::UNPROCESSABLE_ENTITY),
            Error::MissingKey(_) => about("api_key_env", StatusCode::UNPROCESSABLE_ENTITY),
            Error::Unauthenticated(_) => plain(StatusCode::UNAUTHORIZED),
            Error::Forbidden(_) => plain(StatusCode::FORBIDDEN),
            Error::NotFound(_) => plain(StatusCode::NOT_FOUND),
            Error::Conflict(_) => plain(StatusCode::CONFLICT),
            Error::Unconfirmed { consent, .. } => Self {
                consent: Some(Box::new(consent.clone())),
                ..plain(StatusCode::CONFLICT)
            },
            Error::Throttled { seconds } => Self {
                retry_after: Some(*seconds),
                ..plain(StatusCode::TOO_MANY_REQUESTS)
            },
            Error::Forge(_) => plain(StatusCode::BAD_GATEWAY),
            Error::Ledger(ledger::Error::Full) => {
                tracing::error!(%error, "a request was refused");
                Self::new(
                    StatusCode::INSUFFICIENT_STORAGE,
                    "The server's disk is full, so this was not saved. Nothing earlier is lost.",
                )
            }
            Error::Ledger(_) | Error::Internal(_) => {
                tracing::error!(%error, "a request failed");
                Self::new(
                    StatusCode::INTERNAL_SERVER_ERROR,
                    "Something went wrong on the server. Its log has the cause.",
                )
            }
        }
    }
}
