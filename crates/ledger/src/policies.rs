//! The rules and seats that runs were counted under, each recorded once and named by its digest.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use rules::{Digest, Policy};
use sqlx::query_scalar;

use crate::{Entry, Error, Event, Result, Texts, Tx, View, event::Seated};

/// Those that this process has met. Reading one compiles its path patterns, and a digest's policy never changes.
#[derive(Clone, Default)]
pub(crate) struct Policies(Arc<Mutex<HashMap<Digest, Policy>>>);

impl Policies {
    fn known(&self) -> MutexGuard<'_, HashMap<Digest, Policy>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl View {
    pub async fn policy(&mut self, digest: Digest) -> Result<Policy> {
        if let Some(policy) = self.policies.known().get(&digest) {
            return Ok(policy.clone());
        }
        let seq = self.policy_entry(digest).await?;
        let seated: Option<Entry<Seated>> = self.entry_at(seq, Texts::Omit).await?;
        let policy = seated.ok_or_else(|| Error::Damaged(format!("policy {digest} is missing")))?.body.policy;
        self.policies.known().insert(digest, policy.clone());
        Ok(policy)
    }

    async fn policy_entry(&mut self, digest: Digest) -> Result<Option<i64>> {
        let seq = query_scalar("SELECT seq FROM policy WHERE digest = ?").bind(digest.to_string());
        Ok(seq.fetch_optional(self.db()).await?)
    }
}

impl Tx {
    /// Records the policy if it is new, and gives the digest that runs refer to it by.
    pub async fn seat(&mut self, policy: &Policy) -> Result<Digest> {
        let digest = Digest::of(serde_json::to_vec(policy)?);
        if self.policy_entry(digest).await?.is_none() {
            self.append(None, None, Event::Seated(Box::new(Seated { digest, policy: policy.clone() }))).await?;
        }
        self.policies.known().insert(digest, policy.clone());
        Ok(digest)
    }
}
