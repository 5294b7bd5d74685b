//! Proving who one is: by password, by session, by token, or by the one-time set-up link.

use ledger::{SessionStore, View};
use rules::{Digest, people::Role};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use crate::{Access, Actor, Error, Result};

/// What a session remembers.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignedIn {
    pub(super) name: String,
    pub(super) epoch: i64,
}

pub(crate) async fn has_admin(view: &mut View) -> Result<bool> {
    Ok(view
        .accounts()
        .await?
        .iter()
        .any(|account| account.role == Role::Admin && !account.disabled))
}

impl Access {
    pub fn session_store(&self) -> SessionStore {
        SessionStore(self.ledger.clone())
    }

    pub async fn sign_in(&self, name: &str, password: &SecretString) -> Result<SignedIn> {
        let name: String = name.trim().to_lowercase().chars().take(100).collect();
        self.throttle.count_try(&name, self.ledger.now())?;
        let stored = self.ledger.read().await?.password(&name).await?;
        let (hash, epoch) = stored.map(|stored| (stored.hash, stored.epoch)).unzip();
        let signed_in = SignedIn {
            name,
            epoch: epoch.unwrap_or_default(),
        };
        if self.passwords.matches(password, hash).await?
            && self.resume_session(&signed_in).await?.is_some()
        {
            self.throttle.reset(&signed_in.name);
            return Ok(signed_in);
        }
        tracing::warn!(name = signed_in.name, "a sign-in failed");
        Err(Error::Unauthenticated("The name or the password is wrong."))
    }

    /// Nobody, once the account is disabled or its password has changed.
    pub async fn resume_session(&self, session: &SignedIn) -> Result<Option<Actor>> {
        let mut view = self.ledger.read().await?;
        let is_current = view
            .password(&session.name)
            .await?
            .is_some_and(|password| password.epoch == session.epoch);
        let account = view.account(&session.name).await?;
        Ok(account
            .filter(|account| is_current && !account.disabled && account.role >= Role::Member)
            .map(Actor::Person))
    }

    pub async fn authenticate(&self, token: &str) -> Result<Option<Actor>> {
        let mut view = self.ledger.read().await?;
        let Some(name) = view.token_owner(Digest::of(token)).await? else {
            return Ok(None);
        };
        Ok(view
            .account(&name)
            .await?
            .filter(|account| !account.disabled)
            .map(Actor::Token))
    }

    /// The code in the one-time link, while there is no admin.
    pub async fn setup_code(&self) -> Result<Option<&str>> {
        Ok(if has_admin(&mut self.ledger.read().await?).await? {
            None
        } else {
            Some(&self.setup_code)
        })
    }

    pub async fn check_setup_code(&self, code: &str) -> Result<()> {
        // Hashes are compared, so that the time taken says nothing about the code.
        if self
            .setup_code()
            .await?
            .is_some_and(|expected| Digest::of(expected) == Digest::of(code))
        {
            return Ok(());
        }
        let problem = "This set-up link is not valid. `empanel serve` prints a new one while there is no admin.";
        Err(Error::Forbidden(problem.to_owned()))
    }
}

#[cfg(feature = "oidc")]
pub(crate) fn role_granted(
    oidc: &rules::settings::Oidc,
    verified_email: Option<&str>,
    groups: &[String],
) -> Result<Role> {
    let refusal =
        "Neither your verified address nor a group of yours gets an account here. Ask an admin.";
    oidc.role_for(verified_email, groups)
        .ok_or_else(|| Error::Forbidden(refusal.to_owned()))
}
