//! Sign-in sessions. They go through the ledger's one writer, and a copy of the ledger holds no
//! usable session id.

use rules::Digest;
use sqlx::query;
use tower_sessions::{
    Session,
    session::{self, Id, Record},
    session_store::{self, Error},
};

use crate::Ledger;

#[derive(Clone)]
pub struct SessionStore(pub Ledger);

impl std::fmt::Debug for SessionStore {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("SessionStore")
    }
}

impl SessionStore {
    /// Stores a new session while its request can still be refused with the cause. The middleware
    /// gives a bare 500.
    pub async fn keep(session: &Session) -> crate::Result<()> {
        session.save().await.map_err(|error| match error {
            // A store can only report its errors as words.
            session::Error::Store(Error::Backend(cause))
                if cause == crate::Error::Full.to_string() =>
            {
                crate::Error::Full
            }
            other => sqlx::Error::Io(std::io::Error::other(other)).into(),
        })
    }
}

fn hashed(id: &Id) -> String {
    Digest::of(id.to_string()).to_string()
}

fn unwritten(error: sqlx::Error) -> Error {
    failed(crate::Error::from(error))
}

fn failed(error: impl ToString) -> Error {
    Error::Backend(error.to_string())
}

#[async_trait::async_trait]
impl session_store::SessionStore for SessionStore {
    async fn create(&self, record: &mut Record) -> session_store::Result<()> {
        let sweep = query!(
            "DELETE FROM session WHERE expires_at < ?",
            self.0.now().as_millisecond()
        );
        sweep.execute(&self.0.writer).await.map_err(unwritten)?;
        self.save(record).await
    }

    async fn save(&self, record: &Record) -> session_store::Result<()> {
        let data = serde_json::to_string(&record.data).map_err(failed)?;
        let expires_at = record.expiry_date.unix_timestamp() * 1000;
        let save = query!(
            "INSERT OR REPLACE INTO session VALUES (?, ?, ?)",
            hashed(&record.id),
            data,
            expires_at
        );
        save.execute(&self.0.writer)
            .await
            .map(drop)
            .map_err(unwritten)
    }

    async fn load(&self, id: &Id) -> session_store::Result<Option<Record>> {
        let now = self.0.now().as_millisecond();
        let load = query!(
            "SELECT data, expires_at FROM session WHERE id_hash = ? AND expires_at > ?",
            hashed(id),
            now
        );
        let Some(row) = load.fetch_optional(&self.0.readers).await.map_err(failed)? else {
            return Ok(None);
        };
        let expiry_date =
            time::OffsetDateTime::from_unix_timestamp(row.expires_at / 1000).map_err(failed)?;
        Ok(Some(Record {
            id: *id,
            data: serde_json::from_str(&row.data).map_err(failed)?,
            expiry_date,
        }))
    }

    async fn delete(&self, id: &Id) -> session_store::Result<()> {
        query!("DELETE FROM session WHERE id_hash = ?", hashed(id))
            .execute(&self.0.writer)
            .await
            .map(drop)
            .map_err(unwritten)
    }
}
