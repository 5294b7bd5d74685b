//! Reads a forge's webhook delivery.
//!
//! A delivery only says where to look: they come late, twice and out of order. Nothing is parsed
//! before it is verified.

mod signature;

use reqwest::header::HeaderMap;
use rules::settings::ForgeKind;
use secrecy::SecretString;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::signature::{Signature, Verified};
use super::wire::Account;
use crate::{STATUS_NAME, User};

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
    /// A GitLab pipeline has no status of ours, and may be one that gates.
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
            | Self::Pipeline { repo }
            | Self::MergeGroup { repo, .. } => Some(repo),
            Self::Ignored => None,
        }
    }
}

pub fn read(
    kind: ForgeKind,
    secret: &SecretString,
    headers: &HeaderMap,
    body: &[u8],
    now_unix: i64,
) -> Result<Delivery, Rejected> {
    let mut signature = Signature::in_headers(kind, secret, headers, now_unix)?;
    signature.cover(body);
    signature.verify()?.read(kind, headers, body)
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
        let event = |name| {
            header(headers, name)
                .ok_or_else(|| Rejected::Malformed(format!("it has no {name} header")))
        };
        match kind {
            ForgeKind::Github => payload.github(event("x-github-event")?),
            ForgeKind::Gitea => payload.github(event("x-gitea-event")?),
            ForgeKind::Gitlab => payload.gitlab(),
        }
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

struct Payload(Value);

impl Payload {
    /// Gitea's events too.
    fn github(&self, event: &str) -> Result<Delivery, Rejected> {
        let repo = || self.get("/repository/full_name");
        let action = self.text("/action");
        Ok(match event {
            "issue_comment" if self.has("/issue/pull_request") => Delivery::Pull {
                repo: repo()?,
                number: self.get("/issue/number")?,
                pusher: None,
            },
            _ if event.starts_with("pull_request") => {
                let pusher =
                    self.user_if(matches!(action, "synchronize" | "synchronized"), "/sender")?;
                Delivery::Pull {
                    repo: repo()?,
                    number: self.get("/pull_request/number")?,
                    pusher,
                }
            }
            "status"
                if self.text("/state") != "pending" && self.text("/context") != STATUS_NAME =>
            {
                Delivery::Checks { repo: repo()? }
            }
            "check_run" if action == "completed" && self.text("/check_run/name") != STATUS_NAME => {
                Delivery::Checks { repo: repo()? }
            }
            "merge_group" if action == "checks_requested" => {
                let number = super::wire::queued_number(self.text("/merge_group/head_ref"))
                    .ok_or_else(|| {
                        Rejected::Malformed("its merge group names no pull request".into())
                    })?;
                Delivery::MergeGroup {
                    repo: repo()?,
                    number,
                    commit: self.get("/merge_group/head_sha")?,
                }
            }
            _ => Delivery::Ignored,
        })
    }

    fn gitlab(&self) -> Result<Delivery, Rejected> {
        let repo = || self.get("/project/path_with_namespace");
        let is_finished = |pointer| {
            matches!(
                self.text(pointer),
                "success" | "failed" | "canceled" | "skipped"
            )
        };
        // Our status is a job, and makes a pipeline of its own where there is none.
        let jobs = || self.0["builds"].as_array().into_iter().flatten();
        let is_other = |job: &Value| job["name"] != STATUS_NAME;
        Ok(match self.text("/object_kind") {
            "merge_request" => {
                let pusher = self.user_if(self.has("/object_attributes/oldrev"), "/user")?;
                Delivery::Pull {
                    repo: repo()?,
                    number: self.get("/object_attributes/iid")?,
                    pusher,
                }
            }
            "note" if self.has("/merge_request") => Delivery::Pull {
                repo: repo()?,
                number: self.get("/merge_request/iid")?,
                pusher: None,
            },
            "pipeline" if jobs().all(is_other) => Delivery::Pipeline { repo: repo()? },
            "pipeline" if is_finished("/object_attributes/status") && jobs().any(is_other) => {
                Delivery::Checks { repo: repo()? }
            }
            _ => Delivery::Ignored,
        })
    }

    fn has(&self, pointer: &str) -> bool {
        self.0
            .pointer(pointer)
            .is_some_and(|value| !value.is_null())
    }

    fn text(&self, pointer: &str) -> &str {
        self.0
            .pointer(pointer)
            .and_then(Value::as_str)
            .unwrap_or_default()
    }

    fn get<T: DeserializeOwned>(&self, pointer: &str) -> Result<T, Rejected> {
        let value = self
            .0
            .pointer(pointer)
            .and_then(|value| T::deserialize(value).ok());
        value.ok_or_else(|| Rejected::Malformed(format!("it has no valid {pointer}")))
    }

    fn user_if(&self, is_wanted: bool, pointer: &str) -> Result<Option<User>, Rejected> {
        if !is_wanted {
            return Ok(None);
        }
        Ok(Some(self.get::<Account>(pointer)?.into()))
    }
}
