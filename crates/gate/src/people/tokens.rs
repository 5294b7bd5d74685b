//! API tokens. Only their hashes are stored, so each is shown once.

use ledger::Token;
use rules::{Digest, limits::NAME_CHARS, people::Role};
use secrecy::SecretString;

use super::accounts::find;
use crate::{Actor, Error, Gate, Result, error::bounded, random_hex};

/// People manage their own tokens, and admins everyone's.
fn may_manage(actor: &Actor, account: &str) -> Result<()> {
    actor.require(if actor.name() == Some(account) { Role::Member } else { Role::Admin })
}

impl Gate {
    pub async fn create_token(&self, actor: &Actor, name: &str, label: &str) -> Result<SecretString> {
        may_manage(actor, name)?;
        // The prefix lets secret scanners, ours included, recognise a leaked one.
        let token = format!("empanel_{}", random_hex()?);
        let mut tx = self.ledger.write().await?;
        let account = find(&mut tx, name).await?;
        if account.disabled {
            return Err(Error::Conflict(format!("{} is disabled.", account.name)));
        }
        tx.add_token(actor.name(), &account.name, bounded("label", label, NAME_CHARS)?, Digest::of(&token)).await?;
        tx.commit().await?;
        Ok(token.into())
    }

    /// Those that `actor` may manage.
    pub async fn tokens(&self, actor: &Actor) -> Result<Vec<Token>> {
        let tokens = self.ledger.read().await?.tokens().await?;
        Ok(tokens.into_iter().filter(|token| may_manage(actor, &token.account).is_ok()).collect())
    }

    pub async fn revoke_token(&self, actor: &Actor, id: i64) -> Result<()> {
        let mut tx = self.ledger.write().await?;
        let token = tx
            .tokens()
            .await?
            .into_iter()
            .find(|token| token.id == id)
            .ok_or_else(|| Error::NotFound(format!("token {id}")))?;
        may_manage(actor, &token.account)?;
        tx.revoke_token(actor.name(), &token).await?;
        Ok(tx.commit().await?)
    }

    pub async fn authenticate(&self, token: &str) -> Result<Option<Actor>> {
        let mut view = self.ledger.read().await?;
        let Some(name) = view.token_owner(Digest::of(token)).await? else { return Ok(None) };
        Ok(view.account(&name).await?.filter(|account| !account.disabled).map(Actor::Token))
    }
}
