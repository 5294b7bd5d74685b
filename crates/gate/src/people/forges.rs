//! Forge identities: set by an admin, or proved by signing in through the forge. That opens no
//! account by itself.

use forge::hosts::oauth;
use ledger::{Event, Tx};
use rules::{
    people::{Account, Identity, Role},
    settings::ForgeSettings,
};
use url::Url;

use super::accounts::{find, has_password};
use crate::{Actor, Error, People, Result, SignedIn, access, stored, system::random_hex};

/// Where to send a browser, and the state that it must come back with.
pub struct Departure {
    pub url: Url,
    pub state: String,
}

impl People {
    /// The names of the forges that people can sign in through.
    pub async fn sign_in_forges(&self) -> Result<Vec<String>> {
        let forges = stored::settings(&self.ledger).await?.forges;
        Ok(forges
            .into_iter()
            .filter(|forge| forge.oauth_client_id.is_some())
            .map(|forge| forge.name)
            .collect())
    }

    async fn application(&self, forge: &str) -> Result<(ForgeSettings, String, Url)> {
        let settings = stored::settings(&self.ledger).await?;
        let found = settings.forge(forge).and_then(|host| {
            let redirect = settings
                .server
                .public_url
                .as_ref()?
                .at(&format!("sign-in/{}/callback", host.name));
            Some((host.clone(), host.oauth_client_id.clone()?, redirect))
        });
        found.ok_or_else(|| Error::NotFound("sign-in through that forge".to_owned()))
    }

    pub async fn leave_for_forge(&self, forge: &str) -> Result<Departure> {
        let ((host, client, redirect), state) = (self.application(forge).await?, random_hex()?);
        Ok(Departure {
            url: oauth::authorize_url(&host, &client, &redirect, &state),
            state,
        })
    }

    /// Signs in whoever holds the identity. If `holder` is signed in already, it becomes theirs
    /// first.
    pub async fn return_from_forge(
        &self,
        forge: &str,
        code: &str,
        holder: Option<&Actor>,
    ) -> Result<SignedIn> {
        let (host, client, redirect) = self.application(forge).await?;
        let secret = host
            .oauth_secret_env
            .as_ref()
            .ok_or_else(|| Error::invalid("oauth_secret_env", "is required"))?;
        let (secret, http) = (
            self.outbound.secrets.get(secret, forge)?,
            self.outbound.client_for(&host.url)?,
        );
        let user = oauth::identify(&host, &client, &secret, &redirect, code, http).await?;
        let identity = Identity::forge(host.host(), user.id);

        let mut tx = self.ledger.write().await?;
        if let Some(Actor::Person(holder)) = holder {
            let account = find(&mut tx, &holder.name).await?;
            access::require_only_identity(&account, &identity, &host)?;
            link(&mut tx, Some(&holder.name), account, identity.clone()).await?;
        }
        let session = access::session_for(&mut tx, &identity, forge).await?;
        if holder.is_none()
            && let Some(account) = tx.holder_of(&identity).await?
            && !has_password(&mut tx, &account).await?
        {
            // Only there are its lists checked.
            return Err(Error::Forbidden(
                "Your account signs in through the OpenID Connect provider.".to_owned(),
            ));
        }
        tx.commit().await?;
        Ok(session)
    }

    /// `forge` is a forge's name in the settings, or a host such as `github.com`.
    pub async fn add_forge_identity(
        &self,
        actor: &Actor,
        name: &str,
        forge: &str,
        id: u64,
    ) -> Result<()> {
        actor.require(Role::Admin)?;
        let settings = stored::settings(&self.ledger).await?;
        let host = match settings.forge(forge) {
            Some(known) => known.host(),
            None if rules::is_plain(forge, ".:-[]") && forge.contains(['.', ':']) => forge,
            _ => {
                return Err(Error::invalid(
                    "forge",
                    "is neither a forge in the settings nor a host such as github.com",
                ));
            }
        };
        let mut tx = self.ledger.write().await?;
        let account = find(&mut tx, name).await?;
        link(&mut tx, actor.name(), account, Identity::forge(host, id)).await?;
        Ok(tx.commit().await?)
    }
}

async fn link(
    tx: &mut Tx,
    actor: Option<&str>,
    mut account: Account,
    identity: Identity,
) -> Result<()> {
    match tx.holder_of(&identity).await? {
        Some(holder) if holder.name == account.name => {}
        Some(holder) => {
            return Err(Error::Conflict(format!(
                "That identity belongs to the account {}.",
                holder.name
            )));
        }
        None => {
            account.forge_identities.push(identity);
            tx.append(None, actor, Event::AccountSaved(account)).await?;
        }
    }
    Ok(())
}
