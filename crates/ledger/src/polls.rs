//! How far each repository's polls have come.

use std::collections::BTreeSet;

use jiff::Timestamp;
use sqlx::{query, query_scalar};

use crate::{Result, Tx, View, columns::timestamp};

impl View {
    /// The repositories and patterns that have a poll waiting or running.
    pub async fn polls(&mut self) -> Result<BTreeSet<String>> {
        let repos = query_scalar!(
            r#"SELECT task ->> 'poll' AS "repo!: String" FROM job WHERE task ->> 'poll' IS NOT NULL"#
        );
        Ok(BTreeSet::from_iter(repos.fetch_all(self.db()).await?))
    }

    /// When it was first polled, and when that last worked.
    pub async fn polled(&mut self, repo: &str) -> Result<Option<(Timestamp, Timestamp)>> {
        let polled = query!("SELECT began_at, worked_at FROM poll WHERE repo = ?", repo);
        let polled = polled.fetch_optional(self.db()).await?;
        Ok(polled.map(|row| (timestamp(row.began_at), timestamp(row.worked_at))))
    }
}

impl Tx {
    pub async fn note_poll(&mut self, repo: &str, at: Timestamp) -> Result<()> {
        self.execute(query!(
            "INSERT INTO poll VALUES (?1, ?2, ?2) ON CONFLICT DO UPDATE SET worked_at = ?2",
            repo,
            at.as_millisecond()
        ))
        .await
    }

    /// For a repository that is no longer watched.
    pub async fn forget_polls(&mut self, repo: &str) -> Result<()> {
        self.execute(query!("DELETE FROM poll WHERE repo = ?", repo))
            .await?;
        self.execute(query!("DELETE FROM problem WHERE repo = ?", repo))
            .await
    }
}
