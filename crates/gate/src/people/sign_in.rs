//! Proving who one is: by password, by session, or by the one-time set-up link.

use ledger::{SessionStore, View};
use rules::{Digest, people::Role};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use super::NewAccount;
use crate::{Actor, Error, Gate, Result};

/// What a session remembers.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignedIn {
    pub(super) name: String,
    pub(super) epoch: i64,
}

pub(super) async fn has_admin(view: &mut View) -> Result<bool> {
    Ok(view.accounts().await?.iter().any(|account| account.role == Role::Admin && !account.disabled))
}

impl Gate {
    pub fn session_store(&self) -> SessionStore {
        SessionStore(self.ledger.clone())
    }

    pub async fn sign_in(&self, name: &str, password: &SecretString) -> Result<SignedIn> {
        let name: String = name.trim().to_lowercase().chars().take(100).collect();
        self.door.knock(&name, self.ledger.now())?;
        let (hash, epoch) =
            self.ledger.read().await?.password(&name).await?.map(|stored| (stored.hash, stored.epoch)).unzip();
        let signed_in = SignedIn { name, epoch: epoch.unwrap_or_default() };
        if self.door.matches(password, hash).await? && self.resume_session(&signed_in).await?.is_some() {
            self.door.forgive(&signed_in.name);
            return Ok(signed_in);
        }
        tracing::warn!(name = signed_in.name, "a sign-in failed");
        Err(Error::Unauthenticated("The name or the password is wrong."))
    }

    /// Nobody, once the account is disabled or its password has changed.
    pub async fn resume_session(&self, session: &SignedIn) -> Result<Option<Actor>> {
        let mut view = self.ledger.read().await?;
        let is_current = view.password(&session.name).await?.is_some_and(|password| password.epoch == session.epoch);
        let account = view.account(&session.name).await?;
        Ok(account.filter(|account| is_current && !account.disabled && account.role >= Role::Member).map(Actor::Person))
    }

    /// The code in the one-time link, while there is no admin.
    pub async fn setup_code(&self) -> Result<Option<&str>> {
        Ok((!has_admin(&mut self.ledger.read().await?).await?).then_some(&self.door.setup_code))
    }

    pub async fn check_setup_code(&self, code: &str) -> Result<()> {
        // Hashes are compared, so that the time taken says nothing about the code.
        if self.setup_code().await?.is_some_and(|expected| Digest::of(expected) == Digest::of(code)) {
            return Ok(());
        }
        Err(Error::Forbidden(
            "This set-up link is not valid. `empanel serve` prints a new one while there is no admin.".to_owned(),
        ))
    }

    pub async fn set_up(
        &self,
        code: &str,
        name: &str,
        emails: Vec<String>,
        password: &SecretString,
    ) -> Result<SignedIn> {
        self.check_setup_code(code).await?;
        let admin = NewAccount { name: name.to_owned(), role: Role::Admin, emails, password: Some(password.clone()) };
        let (account, hash) = self.prepare(admin).await?;
        let mut tx = self.ledger.write().await?;
        if has_admin(&mut tx).await? {
            return Err(Error::Conflict("This set-up link has been used.".to_owned()));
        }
        super::accounts::create(&mut tx, Some(&account.name.clone()), account, hash).await?;
        tx.commit().await?;
        self.sign_in(name, password).await
    }

    /// Ends the account's other sessions, and returns the one to go on with.
    pub async fn change_password(&self, actor: &Actor, current: &SecretString, new: &SecretString) -> Result<SignedIn> {
        actor.require(Role::Member)?;
        let name = actor.name().unwrap_or_default();
        self.sign_in(name, current).await.map_err(|error| match error {
            Error::Unauthenticated(_) => Error::invalid("current", "is not your password"),
            other => other,
        })?;
        self.store_password(actor, name, new).await?;
        self.sign_in(name, new).await
    }
}
