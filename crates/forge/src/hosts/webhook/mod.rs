//! Reads a forge's webhook delivery.
//!
//! A delivery only says where to look: they come late, twice and out of order. Nothing is parsed
//! before it is verified.

mod signature;

use reqwest::header::HeaderMap;
use rules::settings::ForgeKind;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::signature::{Signature, Verified};
use super::wire::Account;
use crate::User;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Rejected {
    #[error("the signature is missing, wrong or too old")]
    Signature,
    #[error("the delivery is malformed: {0}")]
    Malformed(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Delivery {
    /// Something happened to a pull request or its comments. `pusher` is there if that was a push.
    Pull {
        repo: String,
        number: u64,
        pusher: Option<User>,
    },
    /// A check that is not ours has finished.
    Checks {
        repo: String,
    },
    /// Someone, perhaps we, set the status that has our name.
    OwnStatus {
        repo: String,
        commit: String,
        state: crate::CheckState,
    },
    /// A GitLab pipeline has only our status, or has no status of ours, and may be one that gates.
    Pipeline {
        repo: String,
    },
    /// GitHub's merge queue wants a status on `commit`.
    MergeGroup {
        repo: String,
        number: u64,
        commit: String,
    },
    Ignored,
}

impl Delivery {
    pub fn repo(&self) -> Option<&str> {
        match self {
            Self::Pull { repo, .. }
            | Self::Checks { repo }
            | Self::OwnStatus { repo, .. }
            | Self::Pipeline { repo }
            | Self::MergeGroup { repo, .. } => Some(repo),
            Self::Ignored => None,
        }
    }
}

impl Verified {
    pub fn read(
        self,
        kind: ForgeKind,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<Delivery, Rejected> {
        let payload = serde_json::from_slice(body).map(Payload).map_err(|_| {
            Rejected::Malformed(
                "it is not JSON; set the webhook's content type to application/json".into(),
            )
        })?;
        super::platform(kind).delivery(headers, &payload)
    }
}

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub(super) fn required_header<'a>(headers: &'a HeaderMap, name: &str) -> Result<&'a str, Rejected> {
    header(headers, name).ok_or_else(|| Rejected::Malformed(format!("it has no {name} header")))
}

/// The body of a verified delivery, read by JSON pointers.
pub struct Payload(Value);

impl Payload {
    pub(super) fn has(&self, pointer: &str) -> bool {
        self.0
            .pointer(pointer)
            .is_some_and(|value| !value.is_null())
    }

    pub(super) fn text(&self, pointer: &str) -> &str {
        self.0
            .pointer(pointer)
            .and_then(Value::as_str)
            .unwrap_or_default()
    }

    pub(super) fn get<T: DeserializeOwned>(&self, pointer: &str) -> Result<T, Rejected> {
        let value = self
            .0
            .pointer(pointer)
            .and_then(|value| T::deserialize(value).ok());
        value.ok_or_else(|| Rejected::Malformed(format!("it has no valid {pointer}")))
    }

    pub(super) fn user_if(&self, is_wanted: bool, pointer: &str) -> Result<Option<User>, Rejected> {
        if !is_wanted {
            return Ok(None);
        }
        Ok(Some(self.get::<Account>(pointer)?.into()))
    }
}
