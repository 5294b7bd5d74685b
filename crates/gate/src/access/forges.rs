//! What a forge can prove: that a webhook is its own, and whose identity someone holds.

use forge::hosts::webhook::{Rejected, Signature};
use ledger::View;
use panel::Secrets;
use reqwest::header::HeaderMap;
use rules::{
    people::{Account, Identity, Role},
    settings::ForgeSettings,
};

use super::SignedIn;
use crate::{Error, Result};

/// `now` is in seconds.
pub(crate) fn claimed_signature(
    host: &ForgeSettings,
    secrets: &Secrets,
    headers: &HeaderMap,
    now: i64,
) -> Result<Signature> {
    let Some(Ok(secret)) = host
        .webhook_secret_env
        .as_ref()
        .map(|variable| secrets.get(variable, &host.name))
    else {
        return Err(Error::Forbidden(
            "This forge has no webhook secret set, so its webhooks are refused.".into(),
        ));
    };
    Ok(Signature::in_headers(host.kind, &secret, headers, now)?)
}

impl From<Rejected> for Error {
    fn from(rejected: Rejected) -> Self {
        match rejected {
            Rejected::Signature => {
                Self::Unauthenticated("The webhook's signature is missing or wrong.")
            }
            Rejected::Malformed(problem) => Self::invalid("body", problem),
        }
    }
}

/// A second identity would be a way to shed the first, under which they contribute.
pub(crate) fn require_only_identity(
    account: &Account,
    identity: &Identity,
    host: &ForgeSettings,
) -> Result<()> {
    if !account.holds(identity) && account.identity_on(host.host()).is_some() {
        return Err(Error::Forbidden(format!(
            "Your account already has another identity on {}.",
            host.name
        )));
    }
    Ok(())
}

pub(crate) async fn session_for(
    view: &mut View,
    identity: &Identity,
    forge: &str,
) -> Result<SignedIn> {
    if let Some(account) = view.holder_of(identity).await?.filter(|held| {
        !held.disabled && held.role >= Role::Member && !held.unproved.contains(identity)
    }) && let Some(password) = view.password(&account.name).await?
    {
        return Ok(SignedIn::new(account.name, &password, view.now()));
    }
    Err(Error::Forbidden(format!(
        "No account has proved that {forge} identity. Sign in with your password and link it on your account page, or ask an admin."
    )))
}
