//! Forge identities: set by an admin, or proved by signing in through the forge. That opens no account by itself.

use forge::hosts::oauth;
use ledger::{Event, Tx};
use rules::{
    people::{Account, Identity, Role},
    settings::ForgeSettings,
};
use url::Url;

use super::{SignedIn, accounts::find};
use crate::{Actor, Error, Gate, Result, random_hex};

/// Where to send a browser, and the state that it must come back with.
pub struct Departure {
    pub url: Url,
    pub state: String,
}

impl Gate {
    /// The names of the forges that people can sign in through.
    pub async fn sign_in_forges(&self) -> Result<Vec<String>> {
        let forges = self.stored_settings().await?.settings.forges;
        Ok(forges.into_iter().filter(|forge| forge.oauth_client_id.is_some()).map(|forge| forge.name).collect())
    }

    async fn application(&self, forge: &str) -> Result<(ForgeSettings, String, Url)> {
        let settings = self.stored_settings().await?.settings;
        let found = settings.forge(forge).and_then(|host| {
            let redirect = settings.server.public_url.as_ref()?.at(&format!("sign-in/{}/callback", host.name));
            Some((host.clone(), host.oauth_client_id.clone()?, redirect))
        });
        found.ok_or_else(|| Error::NotFound("sign-in through that forge".to_owned()))
    }

    pub async fn leave_for_forge(&self, forge: &str) -> Result<Departure> {
        let ((host, client, redirect), state) = (self.application(forge).await?, random_hex()?);
        Ok(Departure { url: oauth::authorize_url(&host, &client, &redirect, &state), state })
    }

    /// Signs in whoever holds the identity. If `holder` is signed in already, it becomes theirs first.
    pub async fn return_from_forge(&self, forge: &str, code: &str, holder: Option<&Actor>) -> Result<SignedIn> {
        let (host, client, redirect) = self.application(forge).await?;
        let secret = host.oauth_secret_env.as_ref().ok_or_else(|| Error::invalid("oauth_secret_env", "is required"))?;
        let (secret, http) =
            (self.secrets.get(secret, forge)?, self.client.http.client_for(&host.url).map_err(Error::Internal)?);
        let identity =
            Identity::forge(host.host(), oauth::identify(&host, &client, &secret, &redirect, code, http).await?.id);

        let mut tx = self.ledger.write().await?;
        if let Some(Actor::Person(holder)) = holder {
            let account = find(&mut tx, &holder.name).await?;
            // A second identity would be a way to shed the first, under which they contribute.
            if account.forge_identities.iter().any(|own| own.is_on(host.host()) && *own != identity) {
                return Err(Error::Forbidden(format!("Your account already has another identity on {forge}.")));
            }
            link(&mut tx, Some(&holder.name), account, identity.clone()).await?;
        }
        let account =
            tx.holder_of(&identity).await?.filter(|account| !account.disabled && account.role >= Role::Member);
        let unknown = || {
            Error::Forbidden(format!(
                "No account has that {forge} identity. Sign in with your password and link it on your account page, or ask an admin."
            ))
        };
        let name = account.ok_or_else(unknown)?.name;
        let epoch = tx.password(&name).await?.ok_or_else(unknown)?.epoch;
        tx.commit().await?;
        Ok(SignedIn { name, epoch })
    }

    /// `forge` is a forge's name in the settings, or a host such as `github.com`.
    pub async fn add_forge_identity(&self, actor: &Actor, name: &str, forge: &str, id: u64) -> Result<()> {
        actor.require(Role::Admin)?;
        let settings = self.stored_settings().await?.settings;
        let is_host = forge.contains(['.', ':'])
            && forge.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".:-[]".contains(&byte));
        let host = settings.forge(forge).map(ForgeSettings::host).or(is_host.then_some(forge));
        let host = host.ok_or_else(|| {
            Error::invalid("forge", "is neither a forge in the settings nor a host such as github.com")
        })?;
        let mut tx = self.ledger.write().await?;
        let account = find(&mut tx, name).await?;
        link(&mut tx, actor.name(), account, Identity::forge(host, id)).await?;
        Ok(tx.commit().await?)
    }
}

async fn link(tx: &mut Tx, actor: Option<&str>, mut account: Account, identity: Identity) -> Result<()> {
    match tx.holder_of(&identity).await? {
        Some(holder) if holder.name == account.name => {}
        Some(holder) => return Err(Error::Conflict(format!("That identity belongs to the account {}.", holder.name))),
        None => {
            account.forge_identities.push(identity);
            tx.append(None, actor, Event::AccountSaved(account)).await?;
        }
    }
    Ok(())
}
