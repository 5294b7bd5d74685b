//! Accounts, and the hashes that prove them.

use jiff::Timestamp;
use rules::{
    Digest,
    people::{Account, Identity},
};
use sqlx::{query, query_as, query_scalar};

use crate::{
    Event, Reader, Result, Texts, Tx,
    columns::{parsed, timestamp},
};

#[derive(Debug, sqlx::FromRow)]
pub struct Password {
    pub hash: String,
    /// Raised to end all of the account's sessions.
    pub epoch: i64,
    /// The last sign-in through OpenID Connect.
    vouched_at: Option<i64>,
}

impl Password {
    /// When its provider last vouched for the account. Returns None if it has a password of its own.
    pub fn last_vouched(&self) -> Option<Timestamp> {
        self.hash
            .is_empty()
            .then(|| timestamp(self.vouched_at.unwrap_or_default()))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Token {
    pub id: i64,
    pub account: String,
    pub label: String,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

impl Reader {
    pub async fn account(&mut self, name: &str) -> Result<Option<Account>> {
        Ok(self.accounts_named(Some(name)).await?.pop())
    }

    /// The account as it was before the entry `seq`, if it existed.
    pub async fn account_before(&mut self, name: &str, seq: i64) -> Result<Option<Account>> {
        let last = query_scalar!(
            r#"SELECT seq AS "seq!" FROM entry WHERE run IS NULL AND kind = 'account_saved' AND seq < ? AND body ->> 'name' = ?
               ORDER BY seq DESC LIMIT 1"#,
            seq,
            name
        );
        let last = last.fetch_optional(self.db()).await?;
        Ok(self
            .entry_at(last, Texts::Omit)
            .await?
            .map(|entry| entry.body))
    }

    pub async fn accounts(&mut self) -> Result<Vec<Account>> {
        self.accounts_named(None).await
    }

    async fn accounts_named(&mut self, name: Option<&str>) -> Result<Vec<Account>> {
        let rows = query!(
            r#"SELECT name, role, disabled AS "disabled: bool", (
                SELECT json_group_array(json_array(identity, is_unproved, is_retired)) FROM account_identity WHERE account = name
            ) AS "identities!: String" FROM account WHERE ?1 IS NULL OR name = lower(?1) ORDER BY name"#,
            name
        );
        let mut accounts = Vec::new();
        for row in rows.fetch_all(self.db()).await? {
            let marked: Vec<(Identity, u8, u8)> = serde_json::from_str(&row.identities)?;
            let (mut identities, mut unproved, mut retired) = (Vec::new(), Vec::new(), Vec::new());
            for (identity, is_unproved, is_retired) in marked {
                unproved.extend((is_unproved == 1).then(|| identity.clone()));
                retired.extend((is_retired == 1).then(|| identity.clone()));
                identities.push(identity);
            }
            let emails = identities.iter().filter(|identity| identity.is_email());
            accounts.push(Account {
                name: row.name,
                role: parsed(&row.role)?,
                disabled: row.disabled,
                unproved,
                retired,
                emails: emails.map(|email| email.label().to_owned()).collect(),
                subjects: identities
                    .iter()
                    .filter(|identity| identity.is_subject())
                    .cloned()
                    .collect(),
                forge_identities: identities
                    .into_iter()
                    .filter(|identity| identity.host().is_some())
                    .collect(),
            });
        }
        Ok(accounts)
    }

    /// The account that has this identity. Of several with one address, the first.
    pub async fn holder_of(&mut self, identity: &Identity) -> Result<Option<Account>> {
        Ok(self
            .accounts()
            .await?
            .into_iter()
            .find(|account| account.holds(identity)))
    }

    pub async fn password(&mut self, account: &str) -> Result<Option<Password>> {
        let password = query_as!(
            Password,
            "SELECT hash, epoch, vouched_at FROM password WHERE account = ?",
            account
        );
        Ok(password.fetch_optional(self.db()).await?)
    }

    /// The account that a token is for, and when it expires.
    pub async fn token_owner(
        &mut self,
        hash: Digest,
    ) -> Result<Option<(String, Option<Timestamp>)>> {
        let owner = query!(
            "SELECT account, expires_at FROM token WHERE hash = ?",
            hash.to_string()
        );
        let owner = owner.map(|row| (row.account, row.expires_at.map(timestamp)));
        Ok(owner.fetch_optional(self.db()).await?)
    }

    pub async fn tokens(&mut self) -> Result<Vec<Token>> {
        let tokens = query!(
            "SELECT id, account, label, created_at, expires_at FROM token ORDER BY id"
        )
        .map(|row| Token {
            id: row.id,
            account: row.account,
            label: row.label,
            created_at: timestamp(row.created_at),
            expires_at: row.expires_at.map(timestamp),
        });
        Ok(tokens.fetch_all(self.db()).await?)
    }
}

impl Tx {
    /// Also ends the account's sessions.
    pub async fn set_password(
        &mut self,
        actor: Option<&str>,
        account: &str,
        hash: &str,
    ) -> Result<()> {
        self.execute(query!("INSERT INTO password (account, hash) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET hash = ?2, epoch = epoch + 1", account, hash)).await?;
        self.append(
            None,
            actor,
            Event::PasswordSet {
                account: account.to_owned(),
            },
        )
        .await
        .map(drop)
    }

    /// For an account that has just signed in elsewhere. No password matches the empty hash.
    pub async fn allow_sessions(&mut self, account: &str) -> Result<()> {
        self.execute(query!(
            "INSERT INTO password (account, hash, vouched_at) VALUES (?1, '', ?2) ON CONFLICT DO UPDATE SET vouched_at = ?2",
            account,
            self.now().as_millisecond()
        ))
        .await
    }

    pub async fn end_sessions(&mut self, account: &str) -> Result<()> {
        self.execute(query!(
            "UPDATE password SET epoch = epoch + 1 WHERE account = ?",
            account
        ))
        .await
    }

    pub async fn add_token(
        &mut self,
        actor: Option<&str>,
        account: &str,
        label: &str,
        hash: Digest,
        expires_at: Option<Timestamp>,
    ) -> Result<()> {
        let insert = query_scalar!(
            r#"INSERT INTO token (account, label, hash, created_at, expires_at) VALUES (?, ?, ?, ?, ?) RETURNING id AS "id!""#,
            account,
            label,
            hash.to_string(),
            self.now().as_millisecond(),
            expires_at.map(Timestamp::as_millisecond)
        );
        let token = insert.fetch_one(self.db()).await?;
        self.append(
            None,
            actor,
            Event::TokenCreated {
                account: account.to_owned(),
                token,
            },
        )
        .await
        .map(drop)
    }

    pub async fn revoke_token(&mut self, actor: Option<&str>, token: &Token) -> Result<()> {
        self.execute(query!("DELETE FROM token WHERE id = ?", token.id))
            .await?;
        self.append(
            None,
            actor,
            Event::TokenRevoked {
                account: token.account.clone(),
                token: token.id,
            },
        )
        .await
        .map(drop)
    }
}
