//! API tokens. Only their hashes are stored, so each is shown once.

use std::{num::NonZeroU16, str::FromStr};

use jiff::{SignedDuration, Timestamp};
use ledger::Token;
use rules::{Digest, limits::NAME_CHARS};
use secrecy::SecretString;

use super::accounts::find;
use crate::{Actor, Error, People, Result, error::bounded, system::random_hex};

/// How long a new token works. It is written as a number of days, or as `never`.
#[derive(Debug, Clone, Copy, Default)]
pub enum TokenLife {
    #[default]
    Year,
    Days(NonZeroU16),
    Unlimited,
}

impl TokenLife {
    fn end(self, now: Timestamp) -> Option<Timestamp> {
        let days = match self {
            Self::Year => 365,
            Self::Days(days) => days.get(),
            Self::Unlimited => return None,
        };
        Some(now + SignedDuration::from_hours(24 * i64::from(days)))
    }
}

impl FromStr for TokenLife {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        match text {
            "" => Ok(Self::Year),
            "never" => Ok(Self::Unlimited),
            days => days
                .parse()
                .map(Self::Days)
                .map_err(|_| "expected a number of days, or never"),
        }
    }
}

impl People {
    pub async fn create_token(
        &self,
        actor: &Actor,
        name: &str,
        label: &str,
        life: TokenLife,
    ) -> Result<SecretString> {
        actor.require_manager_of(name)?;
        // The prefix lets secret scanners, ours included, recognise a leaked one.
        let token = format!("empanel_{}", random_hex()?);
        let mut tx = self.ledger.write().await?;
        let account = find(&mut tx, name).await?;
        if account.disabled {
            return Err(Error::Conflict(format!("{} is disabled.", account.name)));
        }
        tx.add_token(
            actor.name(),
            &account.name,
            bounded("label", label, NAME_CHARS)?,
            Digest::of(&token),
            life.end(self.ledger.now()),
        )
        .await?;
        tx.commit().await?;
        Ok(token.into())
    }

    /// Those that `actor` may manage.
    pub async fn tokens(&self, actor: &Actor) -> Result<Vec<Token>> {
        let tokens = self.ledger.read().await?.tokens().await?;
        Ok(tokens
            .into_iter()
            .filter(|token| actor.require_manager_of(&token.account).is_ok())
            .collect())
    }

    pub async fn revoke_token(&self, actor: &Actor, id: i64) -> Result<()> {
        let mut tx = self.ledger.write().await?;
        let token = tx.tokens().await?.into_iter().find(|token| token.id == id);
        let token = token.ok_or_else(|| Error::NotFound(format!("token {id}")))?;
        actor.require_manager_of(&token.account)?;
        tx.revoke_token(actor.name(), &token).await?;
        Ok(tx.commit().await?)
    }
}
