//! Adding and changing accounts. None is ever deleted, since the record names them.

use ledger::{Event, Tx, View};
use rules::{
    limits::NAME_CHARS,
    people::{Account, Identity, Role},
};
use secrecy::SecretString;

use super::sign_in::has_admin;
use crate::{Actor, Error, Gate, Result};

pub struct NewAccount {
    pub name: String,
    pub role: Role,
    pub emails: Vec<String>,
    /// A service has none, and everyone else has one.
    pub password: Option<SecretString>,
}

pub(super) async fn find(view: &mut View, name: &str) -> Result<Account> {
    view.account(name.trim())
        .await?
        .ok_or_else(|| Error::NotFound(format!("account named {}", rules::one_line(name, 64))))
}

pub(super) async fn create(tx: &mut Tx, actor: Option<&str>, account: Account, hash: Option<String>) -> Result<()> {
    let name = account.name.clone();
    if tx.account(&name).await?.is_some() {
        return Err(Error::invalid("name", format!("{name} is taken")));
    }
    tx.append(None, actor, Event::AccountSaved(account)).await?;
    if let Some(hash) = hash {
        tx.set_password(actor, &name, &hash).await?;
    }
    Ok(())
}

fn address(email: &str) -> Result<String> {
    let email = Identity::email(email).label().to_owned();
    let has_both_halves = email.split_once('@').is_some_and(|(user, host)| !user.is_empty() && !host.is_empty());
    let is_address = has_both_halves
        && email.len() <= NAME_CHARS
        && !email.contains(|c: char| c.is_whitespace() || c.is_control() || c == ',');
    if is_address {
        Ok(email)
    } else {
        Err(Error::invalid("email", format!("{} is not an email address", rules::one_line(&email, 80))))
    }
}

impl Gate {
    pub async fn accounts(&self, actor: &Actor) -> Result<Vec<Account>> {
        actor.require(Role::Admin)?;
        Ok(self.ledger.read().await?.accounts().await?)
    }

    pub async fn add_account(&self, actor: &Actor, new: NewAccount) -> Result<()> {
        actor.require(Role::Admin)?;
        let (account, hash) = self.prepare(new).await?;
        let mut tx = self.ledger.write().await?;
        create(&mut tx, actor.name(), account, hash).await?;
        Ok(tx.commit().await?)
    }

    /// The slow half of adding an account, done before the writer is taken.
    pub(super) async fn prepare(&self, new: NewAccount) -> Result<(Account, Option<String>)> {
        let name = new.name.trim().to_lowercase();
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        if !is_plain || name.len() > 64 || !name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            return Err(Error::invalid(
                "name",
                "must be 1 to 64 letters, digits, dots, dashes or underscores, and start with a letter or digit",
            ));
        }
        let emails = new.emails.iter().map(|email| address(email)).collect::<Result<_>>()?;
        let hash = match (new.role, &new.password) {
            (Role::Service, None) => None,
            (Role::Service, Some(_)) => return Err(Error::invalid("password", "a service has none; it uses tokens")),
            (_, Some(password)) => Some(self.door.hash(password).await?),
            (_, None) => return Err(Error::invalid("password", "is required")),
        };
        Ok((Account { name, role: new.role, emails, forge_identities: Vec::new(), disabled: false }, hash))
    }

    pub async fn set_role(&self, actor: &Actor, name: &str, role: Role) -> Result<()> {
        self.alter(actor, name, |account| account.role = role).await
    }

    /// Disabling ends the account's sessions, and its tokens stop working.
    pub async fn set_disabled(&self, actor: &Actor, name: &str, disabled: bool) -> Result<()> {
        self.alter(actor, name, |account| account.disabled = disabled).await
    }

    pub async fn add_email(&self, actor: &Actor, name: &str, email: &str) -> Result<()> {
        let email = address(email)?;
        self.alter(actor, name, |account| account.emails.extend((!account.emails.contains(&email)).then_some(email)))
            .await
    }

    async fn alter(&self, actor: &Actor, name: &str, change: impl FnOnce(&mut Account)) -> Result<()> {
        actor.require(Role::Admin)?;
        let mut tx = self.ledger.write().await?;
        let (before, had_admin) = (find(&mut tx, name).await?, has_admin(&mut tx).await?);
        let mut account = before.clone();
        change(&mut account);
        if account == before {
            return Ok(());
        }
        if account.disabled {
            tx.end_sessions(&account.name).await?;
        }
        tx.append(None, actor.name(), Event::AccountSaved(account)).await?;
        if had_admin && !has_admin(&mut tx).await? {
            return Err(Error::Conflict(format!("{} is the only admin. Make another one first.", before.name)));
        }
        Ok(tx.commit().await?)
    }

    pub async fn reset_password(&self, actor: &Actor, name: &str, password: &SecretString) -> Result<()> {
        actor.require(Role::Admin)?;
        self.store_password(actor, name, password).await
    }

    pub(super) async fn store_password(&self, actor: &Actor, name: &str, password: &SecretString) -> Result<()> {
        let hash = self.door.hash(password).await?;
        let mut tx = self.ledger.write().await?;
        let account = find(&mut tx, name).await?;
        if account.role == Role::Service {
            return Err(Error::invalid("password", "a service has none; it uses tokens"));
        }
        tx.set_password(actor.name(), &account.name, &hash).await?;
        tx.commit().await?;
        self.door.forgive(&account.name);
        Ok(())
    }
}
