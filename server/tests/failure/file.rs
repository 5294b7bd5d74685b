//! A ledger's file, reached without Empanel.

use std::{path::Path, time::Duration};

use gate::ledger::Ledger;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, sqlite::SqliteConnectOptions};

/// Runs one statement, whose rows are one text each, on the ledger in `folder`.
pub async fn sql(folder: &Path, statement: &str) -> Vec<String> {
    let options = SqliteConnectOptions::new().filename(folder.join(Ledger::FILE_NAME));
    let mut db = options
        .busy_timeout(Duration::from_secs(60))
        .connect()
        .await
        .unwrap();
    let rows = sqlx::query_scalar(AssertSqlSafe(statement))
        .fetch_all(&mut db)
        .await
        .unwrap();
    db.close().await.unwrap();
    rows
}
