//! Backtests, and the runs that one can be resumed from.

use itertools::Itertools;
use rules::{RunId, backtest::Backtest};
use sqlx::{query, query_scalar};

use crate::{Entry, Reader, Result, RunRow, Texts};

impl Reader {
    /// Each with its number, from `newest` down.
    pub async fn backtests(
        &mut self,
        newest: Option<i64>,
        limit: u32,
    ) -> Result<Vec<(i64, Entry<Backtest>)>> {
        let rows = query!(
            r#"SELECT id AS "id!", seq FROM backtest
               WHERE id <= ?1 AND (?2 IS NULL OR repo IN (SELECT value FROM json_each(?2))) ORDER BY id DESC LIMIT ?3"#,
            newest.unwrap_or(i64::MAX),
            self.visible.repos(None),
            limit
        );
        let mut backtests = Vec::new();
        for row in rows.fetch_all(self.db()).await? {
            let entry = self.entry_at(Some(row.seq), Texts::Omit).await?;
            backtests.extend(entry.map(|entry| (row.id, entry)));
        }
        Ok(backtests)
    }

    pub async fn runs_of(&mut self, backtest: &Backtest) -> Result<Vec<RunRow>> {
        self.rows(&Vec::from_iter(
            backtest.runs.iter().map(|run| run.id.0).unique(),
        ))
        .await
    }

    /// The latest that has a verdict under these prompts.
    pub async fn backtested(
        &mut self,
        repo: &str,
        change: &str,
        prompt_version: u32,
    ) -> Result<Option<RunId>> {
        let run = query_scalar!(
            r#"SELECT run.id AS "id!" FROM change JOIN run ON run.change = change.id
               WHERE change.repo = ? AND key = ? AND is_backtest AND prompt_version = ? AND verdict IS NOT NULL
               ORDER BY run.id DESC LIMIT 1"#,
            repo,
            change,
            prompt_version
        );
        Ok(run.fetch_optional(self.db()).await?.map(RunId))
    }
}
