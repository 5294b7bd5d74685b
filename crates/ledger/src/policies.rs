//! The rules and seats that runs were counted under, each recorded once and named by its digest.

use rules::{Digest, settings::Policy};
use sqlx::query_scalar;

use crate::{
    Entry, Error, Event, Reader, Result, Texts, Tx,
    event::{Seated, StoredPolicy},
};

impl Reader {
    pub async fn policy(&mut self, digest: Digest) -> Result<Policy> {
        if let Some(policy) = self.policies.known().get(&digest) {
            return Ok(policy.clone());
        }
        let seq = self.policy_entry(digest).await?;
        let seated: Option<Entry<Seated>> = self.entry_at(seq, Texts::Omit).await?;
        let policy = seated
            .ok_or_else(|| Error::Damaged(format!("policy {digest} is missing")))?
            .body
            .policy
            .read()?;
        self.policies.known().insert(digest, policy.clone());
        Ok(policy)
    }

    async fn policy_entry(&mut self, digest: Digest) -> Result<Option<i64>> {
        let seq = query_scalar!(
            "SELECT seq FROM policy WHERE digest = ?",
            digest.to_string()
        );
        Ok(seq.fetch_optional(self.db()).await?)
    }
}

impl Tx {
    /// Records the policy if it is new, and gives the digest that runs refer to it by.
    pub async fn seat(&mut self, policy: &Policy) -> Result<Digest> {
        let digest = StoredPolicy::digest_of(policy)?;
        if self.policy_entry(digest).await?.is_none() {
            self.append(
                None,
                None,
                Event::Seated(Box::new(Seated {
                    digest,
                    policy: StoredPolicy::of(policy)?,
                })),
            )
            .await?;
        }
        self.policies.known().insert(digest, policy.clone());
        Ok(digest)
    }
}
