//! Held and appealed runs that nobody has decided.

use jiff::Timestamp;
use rules::verdict::HoldReason;
use sqlx::{QueryBuilder, Sqlite, query_scalar};

use crate::{Reader, Result, RunRow};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct InboxFilter {
    pub repo: Option<String>,
    pub held_for: Option<HoldReason>,
    pub is_appealed: bool,
    /// Only those that have waited since this or before.
    pub since: Option<Timestamp>,
}

impl Reader {
    /// The longest waiting first.
    pub async fn inbox(
        &mut self,
        filter: &InboxFilter,
        offset: u32,
        limit: u32,
    ) -> Result<Vec<RunRow>> {
        let mut sql = QueryBuilder::<Sqlite>::new("SELECT latest_run FROM change ");
        match self.visible.repos(filter.repo.as_deref()) {
            Some(repos) => sql.push("INDEXED BY change_in_inbox_of_repo WHERE repo IN (SELECT value FROM json_each(").push_bind(repos).push("))"),
            None => sql.push("WHERE true"),
        };
        sql.push(" AND waiting_since IS NOT NULL AND waiting_since <= ")
            .push_bind(filter.since.map_or(i64::MAX, Timestamp::as_millisecond));
        if let Some(reason) = filter.held_for {
            sql.push(" AND (SELECT instr(holds, ")
                .push_bind(format!("\"{reason}\""))
                .push(") FROM run WHERE run.id = latest_run)");
        }
        if filter.is_appealed {
            sql.push(" AND EXISTS (SELECT 1 FROM appeal WHERE change = change.id AND content = (SELECT decision_key FROM run WHERE run.id = latest_run))");
        }
        sql.push(" ORDER BY waiting_since, id LIMIT ")
            .push_bind(limit)
            .push(" OFFSET ")
            .push_bind(offset);
        self.rows_of(sql.build_query_scalar()).await
    }

    pub async fn inbox_size(&mut self) -> Result<i64> {
        let Some(repos) = self.visible.repos(None) else {
            let size = query_scalar!("SELECT size FROM inbox")
                .fetch_optional(self.db())
                .await?;
            return Ok(size.unwrap_or_default());
        };
        let size = query_scalar!(
            "SELECT count(*) FROM change INDEXED BY change_in_inbox_of_repo
             WHERE waiting_since IS NOT NULL AND repo IN (SELECT value FROM json_each(?))",
            repos
        );
        Ok(size.fetch_one(self.db()).await?)
    }
}
