//! The ledger: one SQLite file, and all of the SQL.
//!
//! Invariant: derived tables change only in [`Tx::append`], in the transaction of the entry that causes the change.
//! A process has one writer, and nobody holds a [`Tx`] across a network call.

mod accounts;
mod answers;
mod compat;
mod derive;
pub mod event;
mod history;
mod jobs;
mod memory;
mod notebook;
mod open;
mod policies;
mod pulls;
mod record;
mod retention;
mod runs;
mod scores;
mod search;
mod sessions;
mod settings;
mod texts;
mod verify;

use std::ops::{Deref, DerefMut};

pub use accounts::{Password, Token};
pub use answers::CallRecord;
pub use event::Event;
pub use history::{Counter, RunFilter};
use jiff::Timestamp;
pub use jobs::{Job, JobId, NewJob, Notice, Task};
pub use open::{Clock, Ledger};
pub use record::Entry;
pub use retention::Purge;
pub use runs::RunRow;
pub use scores::ScoreFilter;
pub use sessions::SessionStore;
use sqlx::{Sqlite, SqliteConnection, Transaction};
pub use texts::Texts;
pub use verify::Verification;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the disk that holds the ledger is full")]
    Full,
    #[error("this ledger was written by a newer version of Empanel, and was left untouched; upgrade to open it")]
    Newer,
    #[error("the ledger is damaged: {0}. Run `empanel verify`")]
    Damaged(String),
    #[error("{path}: {problem}", path = .0.display(), problem = .1)]
    File(std::path::PathBuf, std::io::Error),
    #[error("the ledger cannot be used: {0}")]
    Database(sqlx::Error),
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        const SQLITE_FULL: &str = "13";
        let is_full = error.as_database_error().and_then(|error| error.code()).is_some_and(|code| code == SQLITE_FULL);
        if is_full { Self::Full } else { Self::Database(error) }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

/// One consistent reading of the ledger.
pub struct View {
    transaction: Transaction<'static, Sqlite>,
    now: Timestamp,
    policies: policies::Policies,
}

/// The right to write. Nothing is kept unless it is committed.
pub struct Tx(View);

impl View {
    pub fn now(&self) -> Timestamp {
        self.now
    }

    fn db(&mut self) -> &mut SqliteConnection {
        &mut self.transaction
    }
}

impl Tx {
    pub async fn commit(self) -> Result<()> {
        Ok(self.0.transaction.commit().await?)
    }
}

impl Deref for Tx {
    type Target = View;

    fn deref(&self) -> &View {
        &self.0
    }
}

impl DerefMut for Tx {
    fn deref_mut(&mut self) -> &mut View {
        &mut self.0
    }
}

fn day(at: Timestamp) -> i64 {
    at.as_second().div_euclid(86_400)
}

fn timestamp(millis: i64) -> Timestamp {
    Timestamp::from_millisecond(millis).unwrap_or_default()
}

fn parsed<T: std::str::FromStr>(stored: &str) -> Result<T> {
    stored.parse().map_err(|_| Error::Damaged(format!("`{stored}` is not a known value")))
}
