//! The account of someone whom an OpenID Connect provider vouches for.

use ledger::{Event, Tx};
use rules::{
    people::{Account, Identity, Role},
    settings::Oidc,
};

use super::accounts::{find, has_password, revoke_tokens};
use crate::{Actor, Error, Result, SignedIn, access};

pub(super) struct Vouched {
    pub identity: Identity,
    pub username: Option<String>,
    /// It keeps them from deciding on their own commits, and earns a role only if it is verified.
    pub email: Option<String>,
    pub is_email_verified: bool,
    pub groups: Vec<String>,
}

/// An account with a password is an admin's to manage. One with none follows the provider's lists.
pub(super) async fn admit(
    mut tx: Tx,
    oidc: &Oidc,
    vouched: Vouched,
    holder: Option<&Actor>,
) -> Result<SignedIn> {
    let verified = vouched
        .email
        .as_deref()
        .filter(|_| vouched.is_email_verified);
    let granted = access::role_granted(oidc, verified, &vouched.groups);
    let before = match (
        tx.holder_of(&vouched.identity).await?,
        holder.and_then(Actor::name),
    ) {
        (Some(known), Some(name)) if known.name != name => {
            return Err(Error::Conflict(format!(
                "That identity belongs to the account {}.",
                known.name
            )));
        }
        (Some(known), _) => Some(known),
        (None, Some(name)) => Some(find(&mut tx, name).await?),
        (None, None) => None,
    };
    let mut account = match (before.clone(), granted) {
        (Some(account), _) if has_password(&mut tx, &account).await? => account,
        (Some(account), Ok(role)) => Account { role, ..account },
        (Some(account), Err(refusal)) => {
            tx.end_sessions(&account.name).await?;
            revoke_tokens(&mut tx, None, &account.name).await?;
            tx.commit().await?;
            return Err(refusal);
        }
        (None, granted) => newcomer(&mut tx, &vouched, granted?).await?,
    };
    if !account.subjects.contains(&vouched.identity) {
        account.subjects.push(vouched.identity.clone());
    }
    account.emails.extend(
        vouched
            .email
            .filter(|email| !account.emails.contains(email)),
    );

    if account.role >= Role::Operator
        && account.emails.is_empty()
        && !has_password(&mut tx, &account).await?
    {
        return Err(Error::Forbidden("The provider gave no email address. Without one, your own commits could not be told from those that you may decide on.".to_owned()));
    }

    let name = account.name.clone();
    if before.as_ref() != Some(&account) {
        tx.append(None, Some(&name), Event::AccountSaved(account))
            .await?;
    }
    tx.allow_sessions(&name).await?;
    let session = access::session_for(&mut tx, &vouched.identity, "OpenID Connect").await?;
    tx.commit().await?;
    Ok(session)
}

/// A second account for one person would be a way to decide on their own change.
async fn newcomer(tx: &mut Tx, vouched: &Vouched, role: Role) -> Result<Account> {
    if let Some(email) = &vouched.email
        && tx.holder_of(&Identity::email(email)).await?.is_some()
    {
        return Err(Error::conflict(
            "An account already has your address. Sign in with its password, and link the provider on your account page.",
        ));
    }
    let wanted = vouched.username.as_ref().or(vouched.email.as_ref());
    let wanted = wanted
        .and_then(|name| name.split('@').next())
        .unwrap_or_default()
        .to_lowercase();
    let plain: String = wanted
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || "._-".contains(*c))
        .take(56)
        .collect();
    let stem = Some(plain.trim_start_matches(['.', '_', '-']))
        .filter(|stem| !stem.is_empty())
        .unwrap_or("person");
    let (mut name, mut number) = (stem.to_owned(), 1);
    while tx.account(&name).await?.is_some() {
        number += 1;
        name = format!("{stem}-{number}");
    }
    Ok(Account {
        name,
        role,
        emails: Vec::new(),
        forge_identities: Vec::new(),
        unproved: Vec::new(),
        retired: Vec::new(),
        subjects: Vec::new(),
        disabled: false,
    })
}
