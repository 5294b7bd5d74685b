//! Opening a ledger, which an earlier version may have derived its tables for.

use std::path::Path;

use sqlx::{AssertSqlSafe, query, query_scalar};

use crate::{Error, Ledger, Result, derive};

impl Ledger {
    /// Creates `folder` and the ledger in it on first use. Several processes may do so at once.
    pub async fn open(folder: &Path) -> Result<Self> {
        Self::open_with_readers(folder, 4).await
    }

    /// Each reader is a thread that parses the schema and its statements anew, which is much of a
    /// short command's work.
    pub async fn open_with_readers(folder: &Path, readers: u32) -> Result<Self> {
        let (ledger, _lock) = Self::connect(folder, readers).await?;
        let version: i64 = query_scalar("PRAGMA user_version")
            .fetch_one(&ledger.writer)
            .await?;
        if version < derive::VERSION {
            match ledger.rebuild().await {
                Ok(()) => {
                    let mark = format!("PRAGMA user_version = {}", derive::VERSION);
                    query(AssertSqlSafe(mark)).execute(&ledger.writer).await?;
                }
                // It must still open, for `verify` to say what is wrong and for a backup to be made.
                Err(Error::Damaged(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(ledger)
    }
}
