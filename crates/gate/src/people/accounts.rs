//! Adding and changing accounts. None is ever deleted, since the record names them.

use ledger::{Event, Tx, View};
use rules::{
    limits::NAME_CHARS,
    people::{Account, Identity, Role},
};
use secrecy::SecretString;

use crate::{Actor, Error, People, Result, SignedIn, access::has_admin};

const SERVICE_HAS_NO_PASSWORD: &str = "a service has none; it uses tokens";

pub struct NewAccount {
    pub name: String,
    pub role: Role,
    pub emails: Vec<String>,
    /// A service has none, and everyone else has one.
    pub password: Option<SecretString>,
}

pub(super) async fn find(view: &mut View, name: &str) -> Result<Account> {
    let account = view.account(name.trim()).await?;
    account.ok_or_else(|| Error::NotFound(format!("account named {}", rules::one_line(name, 64))))
}

async fn create(
    tx: &mut Tx,
    actor: Option<&str>,
    account: Account,
    hash: Option<String>,
) -> Result<()> {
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
    let has_both_halves = email
        .split_once('@')
        .is_some_and(|(user, host)| !user.is_empty() && !host.is_empty());
    let has_stray = email.contains(|c: char| c.is_whitespace() || c.is_control() || c == ',');
    if !has_both_halves || has_stray || email.len() > NAME_CHARS {
        return Err(Error::invalid(
            "email",
            format!("{} is not an email address", rules::one_line(&email, 80)),
        ));
    }
    Ok(email)
}

impl People {
    pub async fn accounts(&self, actor: &Actor) -> Result<Vec<Account>> {
        Ok(self
            .access
            .read(actor, Role::Admin)
            .await?
            .accounts()
            .await?)
    }

    pub async fn add_account(&self, actor: &Actor, new: NewAccount) -> Result<()> {
        actor.require(Role::Admin)?;
        let (account, hash) = self.prepare(new).await?;
        let mut tx = self.ledger.write().await?;
        create(&mut tx, actor.name(), account, hash).await?;
        Ok(tx.commit().await?)
    }

    /// Makes the first admin, with the code from the one-time link.
    pub async fn set_up(
        &self,
        code: &str,
        name: &str,
        emails: Vec<String>,
        secret: &SecretString,
    ) -> Result<SignedIn> {
        self.access.check_setup_code(code).await?;
        let admin = NewAccount {
            name: name.to_owned(),
            role: Role::Admin,
            emails,
            password: Some(secret.clone()),
        };
        let (account, hash) = self.prepare(admin).await?;
        let mut tx = self.ledger.write().await?;
        if has_admin(&mut tx).await? {
            return Err(Error::conflict("This set-up link has been used."));
        }
        create(&mut tx, Some(&account.name.clone()), account, hash).await?;
        tx.commit().await?;
        self.access.sign_in(name, secret).await
    }

    /// The slow half of adding an account, done before the writer is taken.
    async fn prepare(&self, new: NewAccount) -> Result<(Account, Option<String>)> {
        let name = new.name.trim().to_lowercase();
        if !rules::is_plain(&name, "._-")
            || name.len() > 64
            || !name.starts_with(|c: char| c.is_ascii_alphanumeric())
        {
            let rule = "must be 1 to 64 letters, digits, dots, dashes or underscores, and start with a letter or digit";
            return Err(Error::invalid("name", rule));
        }
        let emails = new
            .emails
            .iter()
            .map(|email| address(email))
            .collect::<Result<_>>()?;
        let hash = match (new.role, &new.password) {
            (Role::Service, None) => None,
            (Role::Service, Some(_)) => {
                return Err(Error::invalid("password", SERVICE_HAS_NO_PASSWORD));
            }
            (_, Some(password)) => Some(self.access.passwords.hash(password).await?),
            (_, None) => return Err(Error::invalid("password", "is required")),
        };
        let account = Account {
            name,
            role: new.role,
            emails,
            forge_identities: Vec::new(),
            unproved: Vec::new(),
            retired: Vec::new(),
            subjects: Vec::new(),
            disabled: false,
        };
        Ok((account, hash))
    }

    pub async fn set_role(&self, actor: &Actor, name: &str, role: Role) -> Result<()> {
        self.alter(actor, name, |account| account.role = role).await
    }

    /// Disabling ends the account's sessions, and revokes its tokens.
    pub async fn set_disabled(&self, actor: &Actor, name: &str, disabled: bool) -> Result<()> {
        self.alter(actor, name, |account| account.disabled = disabled)
            .await
    }

    pub async fn add_email(&self, actor: &Actor, name: &str, email: &str) -> Result<()> {
        let email = address(email)?;
        let add = |account: &mut Account| {
            if !account.emails.contains(&email) {
                account.emails.push(email);
            }
        };
        self.alter(actor, name, add).await
    }

    pub(super) async fn alter(
        &self,
        actor: &Actor,
        name: &str,
        change: impl FnOnce(&mut Account),
    ) -> Result<()> {
        let mut tx = self.access.write(actor, Role::Admin).await?;
        let (before, had_admin) = (find(&mut tx, name).await?, has_admin(&mut tx).await?);
        let mut account = before.clone();
        change(&mut account);
        if account == before {
            return Ok(());
        }
        if account.disabled {
            tx.end_sessions(&account.name).await?;
        }
        // On enabling too, for an account that an earlier version disabled.
        if account.disabled != before.disabled {
            revoke_tokens(&mut tx, actor.name(), &account.name).await?;
        }
        tx.append(None, actor.name(), Event::AccountSaved(account))
            .await?;
        if had_admin && !has_admin(&mut tx).await? {
            return Err(Error::Conflict(format!(
                "{} is the only admin. Make another one first.",
                before.name
            )));
        }
        Ok(tx.commit().await?)
    }

    /// Ends the account's other sessions, and returns the one to go on with.
    pub async fn change_password(
        &self,
        actor: &Actor,
        current: &SecretString,
        new: &SecretString,
    ) -> Result<SignedIn> {
        actor.require(Role::Member)?;
        let name = actor.name().unwrap_or_default();
        self.access
            .sign_in(name, current)
            .await
            .map_err(|error| match error {
                Error::Unauthenticated(_) => Error::invalid("current", "is not your password"),
                other => other,
            })?;
        self.store_password(actor, name, new)
            .await?
            .commit()
            .await?;
        self.access.sign_in(name, new).await
    }

    /// Also revokes the account's tokens, since whoever had the old password may have made one.
    pub async fn reset_password(
        &self,
        actor: &Actor,
        name: &str,
        password: &SecretString,
    ) -> Result<()> {
        actor.require(Role::Admin)?;
        let mut tx = self.store_password(actor, name, password).await?;
        let account = find(&mut tx, name).await?;
        revoke_tokens(&mut tx, actor.name(), &account.name).await?;
        Ok(tx.commit().await?)
    }

    async fn store_password(
        &self,
        actor: &Actor,
        name: &str,
        password: &SecretString,
    ) -> Result<Tx> {
        let hash = self.access.passwords.hash(password).await?;
        let mut tx = self.ledger.write().await?;
        let account = find(&mut tx, name).await?;
        if account.role == Role::Service {
            return Err(Error::invalid("password", SERVICE_HAS_NO_PASSWORD));
        }
        tx.set_password(actor.name(), &account.name, &hash).await?;
        self.access.throttle.reset(&account.name);
        Ok(tx)
    }
}

/// One that came from an OpenID Connect provider has none.
pub(super) async fn has_password(tx: &mut Tx, account: &Account) -> Result<bool> {
    let password = tx.password(&account.name).await?;
    Ok(password.is_some_and(|password| !password.hash.is_empty()))
}

pub(super) async fn revoke_tokens(tx: &mut Tx, by: Option<&str>, account: &str) -> Result<()> {
    for token in tx
        .tokens()
        .await?
        .iter()
        .filter(|token| token.account == account)
    {
        tx.revoke_token(by, token).await?;
    }
    Ok(())
}
