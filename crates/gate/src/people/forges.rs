//! Forge identities: typed in by an admin, or proved by signing in through the forge. Only one that
//! is proved signs anybody in.

use forge::hosts::oauth;
use ledger::{Event, Tx};
use rules::{
    people::{Account, Identity, Role},
    settings::ForgeSettings,
};
use url::Url;

use super::accounts::{find, has_password, revoke_tokens};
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
            link(
                &mut tx,
                Some(&holder.name),
                account,
                identity.clone(),
                IdentityBasis::Proved,
            )
            .await?;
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
        link(
            &mut tx,
            actor.name(),
            account,
            Identity::forge(host, id),
            IdentityBasis::Typed,
        )
        .await?;
        Ok(tx.commit().await?)
    }

    /// The login of the person with this id, so that an admin sees whom they are about to add.
    pub async fn look_up_login(&self, actor: &Actor, forge: &str, id: u64) -> Result<String> {
        actor.require(Role::Admin)?;
        let settings = stored::settings(&self.ledger).await?;
        let host = settings
            .forge(forge)
            .ok_or_else(|| Error::invalid("forge", "is not in the settings"))?;
        let token = host
            .token_env
            .as_ref()
            .and_then(|name| self.outbound.secrets.get(name, forge).ok());
        let http = self
            .outbound
            .client_for(host.api_url.as_ref().unwrap_or(&host.url))?;
        Ok(rules::one_line(
            &forge::hosts::login_of(host, token, http, id).await?,
            100,
        ))
    }

    /// `label` is as [`Identity::label`] gives it.
    pub async fn retire_forge_identity(
        &self,
        actor: &Actor,
        name: &str,
        label: &str,
    ) -> Result<()> {
        let account = find(&mut self.access.read_all(actor).await?, name).await?;
        let identity = account
            .forge_identities
            .into_iter()
            .find(|own| own.label() == label);
        let identity =
            identity.ok_or_else(|| Error::NotFound("such identity on that account".to_owned()))?;
        let retire = |account: &mut Account| {
            if !account.retired.contains(&identity) {
                account.retired.push(identity);
            }
        };
        self.alter(actor, name, retire).await?;
        // Its real holder may have signed in with it.
        let mut tx = self.ledger.write().await?;
        tx.end_sessions(&account.name).await?;
        revoke_tokens(&mut tx, actor.name(), &account.name).await?;
        Ok(tx.commit().await?)
    }
}

#[derive(PartialEq)]
enum IdentityBasis {
    Typed,
    Proved,
}

async fn link(
    tx: &mut Tx,
    actor: Option<&str>,
    before: Account,
    identity: Identity,
    basis: IdentityBasis,
) -> Result<()> {
    if let Some(holder) = tx
        .holder_of(&identity)
        .await?
        .filter(|holder| holder.name != before.name)
    {
        return Err(Error::Conflict(format!(
            "That identity belongs to the account {}.",
            holder.name
        )));
    }
    let mut account = before.clone();
    if !account.forge_identities.contains(&identity) {
        account.forge_identities.push(identity.clone());
    }
    account.retired.retain(|retired| *retired != identity);
    if basis == IdentityBasis::Proved {
        account.unproved.retain(|unproved| *unproved != identity);
    } else if !before.holds(&identity) && !account.unproved.contains(&identity) {
        account.unproved.push(identity);
    }
    if account != before {
        tx.append(None, actor, Event::AccountSaved(account)).await?;
    }
    Ok(())
}
