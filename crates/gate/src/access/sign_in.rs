//! Proving who one is: by password, by session, by token, or by the one-time set-up link.

use jiff::{SignedDuration, Timestamp};
use ledger::{Password, SessionStore, View};
use rules::{Digest, people::Role};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use crate::{Access, Actor, Error, Result};

/// Someone who has left the OpenID Connect provider keeps a session this long, and a token that long.
const VOUCHED_SESSION: SignedDuration = SignedDuration::from_hours(24);
const VOUCHED_TOKEN: SignedDuration = SignedDuration::from_hours(30 * 24);
const TOKEN_WARNING: SignedDuration = SignedDuration::from_hours(14 * 24);

/// Whoever has sent a valid token.
#[derive(Debug, PartialEq)]
pub struct Bearer {
    pub actor: Actor,
    /// When the token stops working, if that is soon.
    pub expires_soon: Option<Timestamp>,
}

/// What a session remembers.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignedIn {
    name: String,
    epoch: i64,
    #[serde(default)]
    at: Option<Timestamp>,
    /// For the browser to keep, and to show at its next sign-in.
    #[serde(skip)]
    pub browser_mark: String,
}

impl SignedIn {
    pub(super) fn new(name: String, password: &Password, now: Timestamp) -> Self {
        Self {
            // The stored hash is salted and secret, so only this server can make the mark.
            browser_mark: Digest::of(format!("browser {name} {}", password.hash)).to_string(),
            name,
            epoch: password.epoch,
            // Linking a forge does not renew what only the provider can.
            at: Some(password.last_vouched().unwrap_or(now)),
        }
    }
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
        self.sign_in_from(None, name, password).await
    }

    /// A browser that shows its mark from an earlier sign-in has tries of its own, which no stranger
    /// can use up.
    pub async fn sign_in_from(
        &self,
        browser_mark: Option<&str>,
        name: &str,
        password: &SecretString,
    ) -> Result<SignedIn> {
        let name: String = name.trim().to_lowercase().chars().take(100).collect();
        let now = self.ledger.now();
        let stored = self.ledger.read().await?.password(&name).await?;
        let session = stored
            .as_ref()
            .filter(|stored| !stored.hash.is_empty())
            .map(|stored| SignedIn::new(name.clone(), stored, now));
        let marks = session.as_ref().zip(browser_mark);
        let is_known = marks
            .is_some_and(|(session, shown)| Digest::of(&session.browser_mark) == Digest::of(shown));
        // No name has a capital.
        let tries = if is_known {
            format!("Known {name}")
        } else {
            name.clone()
        };
        self.throttle.count_try(&tries, now)?;
        if self
            .passwords
            .matches(password, stored.map(|stored| stored.hash))
            .await?
            && let Some(session) = session
            && self.resume_session(&session).await?.is_some()
        {
            self.throttle.reset(&tries);
            return Ok(session);
        }
        tracing::warn!(name, "a sign-in failed");
        Err(Error::Unauthenticated("The name or the password is wrong."))
    }

    /// Nobody, once the account is disabled, its password has changed, or its provider's word is old.
    pub async fn resume_session(&self, session: &SignedIn) -> Result<Option<Actor>> {
        let mut view = self.ledger.read().await?;
        let is_current = view.password(&session.name).await?.is_some_and(|password| {
            let is_fresh =
                |vouched| self.ledger.now() < session.at.unwrap_or(vouched) + VOUCHED_SESSION;
            password.epoch == session.epoch && password.last_vouched().is_none_or(is_fresh)
        });
        let account = view.account(&session.name).await?;
        Ok(account
            .filter(|account| is_current && !account.disabled && account.role >= Role::Member)
            .map(Actor::Person))
    }

    pub async fn authenticate(&self, token: &str) -> Result<Option<Bearer>> {
        let mut view = self.ledger.read().await?;
        let Some((name, expires_at)) = view.token_owner(Digest::of(token)).await? else {
            return Ok(None);
        };
        let vouched = view
            .password(&name)
            .await?
            .and_then(|password| password.last_vouched());
        let end = expires_at
            .into_iter()
            .chain(vouched.map(|vouched| vouched + VOUCHED_TOKEN))
            .min();
        let now = view.now();
        let account = view.account(&name).await?;
        let account =
            account.filter(|account| !account.disabled && end.is_none_or(|end| now < end));
        Ok(account.map(|account| Bearer {
            actor: Actor::Token(account),
            expires_soon: end.filter(|end| *end < now + TOKEN_WARNING),
        }))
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
