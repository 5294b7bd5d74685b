//! Reading many runs: the history and the counts.

use std::collections::BTreeSet;

use jiff::Timestamp;
use rules::{RunId, VerdictKind};
use sqlx::{QueryBuilder, Sqlite, query_as, query_scalar};

use crate::{Reader, Result, RunRow, columns::json, search::run_number};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct RunFilter {
    pub repo: Option<String>,
    pub verdict: Option<VerdictKind>,
    pub author: Option<String>,
    pub model: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// Words that must all begin a word of the title, a path, a name or a published claim; or a run's number.
    pub search: Option<String>,
    /// Leaves out the runs of backtests.
    pub is_live: bool,
    /// The cursor: only runs older than this one.
    pub before: Option<RunId>,
}

#[derive(Debug, Clone, PartialEq, Eq, sqlx::FromRow)]
pub struct Counter {
    pub name: String,
    pub label: String,
    pub count: i64,
}

enum Wanted {
    Any,
    /// As the index reads them.
    Words(String),
    Run(RunId),
}

impl Reader {
    /// Newest first.
    pub async fn runs(&mut self, filter: &RunFilter, limit: u32) -> Result<Vec<RunRow>> {
        let Some(typed) = filter
            .search
            .as_deref()
            .filter(|typed| !typed.trim().is_empty())
        else {
            let ids = self.ids(filter, Wanted::Any, limit).await?;
            return self.rows(&ids).await;
        };
        let (words, mut ids) = (self.search_expression(typed).await?, BTreeSet::new());
        // Symbols are not indexed, so a search for nothing else finds nothing.
        let words = (!words.is_empty()).then_some(Wanted::Words(words));
        for wanted in words.into_iter().chain(run_number(typed).map(Wanted::Run)) {
            ids.extend(self.ids(filter, wanted, limit).await?);
        }
        self.rows(&Vec::from_iter(ids.into_iter().rev().take(limit as usize)))
            .await
    }

    async fn ids(&mut self, filter: &RunFilter, wanted: Wanted, limit: u32) -> Result<Vec<i64>> {
        let ids_from = |source| QueryBuilder::<Sqlite>::new(format!("SELECT run.id FROM {source}"));
        let shown = self
            .visible
            .repos(filter.repo.as_deref())
            .filter(|_| self.is_confined());
        // The narrowest index drives the query and gives the order, so a page costs the same on any
        // size of ledger.
        let (mut sql, id) = match (wanted, &filter.model) {
            (Wanted::Run(run), _) => {
                let mut sql = ids_from("run WHERE run.id = ");
                sql.push_bind(run.0);
                (sql, "run.id")
            }
            (Wanted::Words(search), _) => {
                let mut sql =
                    ids_from("search CROSS JOIN run ON run.id = search.rowid WHERE search MATCH ");
                sql.push_bind(search);
                (sql, "search.rowid")
            }
            (Wanted::Any, _) if shown.is_some() && filter.author.is_none() => {
                (ids_from("run INDEXED BY run_by_repo WHERE true"), "run.id")
            }
            (Wanted::Any, Some(model)) if filter.repo.is_none() && filter.author.is_none() => {
                let mut sql = ids_from(
                    "run_model CROSS JOIN run ON run.id = run_model.run WHERE run_model.model = ",
                );
                sql.push_bind(model);
                (sql, "run_model.run")
            }
            _ => (ids_from("run WHERE true"), "run.id"),
        };
        if let Some(shown) = &shown {
            sql.push(" AND run.repo IN (SELECT value FROM json_each(")
                .push_bind(shown)
                .push("))");
        }
        let verdict = filter.verdict.map(|verdict| verdict.to_string());
        for (column, value) in [
            ("run.repo", &filter.repo),
            ("run.author", &filter.author),
            ("run.verdict", &verdict),
        ] {
            if let Some(value) = value {
                sql.push(format!(" AND {column} = ")).push_bind(value);
            }
        }
        if let Some(model) = &filter.model {
            sql.push(" AND EXISTS (SELECT 1 FROM run_model AS seat WHERE seat.run = run.id AND seat.model = ")
                .push_bind(model)
                .push(")");
        }
        if filter.is_live {
            sql.push(" AND NOT is_backtest");
        }
        if let Some(since) = filter.since {
            sql.push(format!(
                " AND {id} >= (SELECT id FROM run WHERE opened_at >= "
            ))
            .push_bind(since.as_millisecond());
            sql.push(" ORDER BY opened_at, id LIMIT 1)");
        }
        if let Some(until) = filter.until {
            sql.push(format!(
                " AND {id} <= (SELECT id FROM run WHERE opened_at < "
            ))
            .push_bind(until.as_millisecond());
            sql.push(" ORDER BY opened_at DESC, id DESC LIMIT 1)");
        }
        if let Some(before) = filter.before {
            sql.push(format!(" AND {id} < ")).push_bind(before.0);
        }
        sql.push(format!(" ORDER BY {id} DESC LIMIT "))
            .push_bind(limit);
        Ok(sql.build_query_scalar().fetch_all(self.db()).await?)
    }

    pub async fn repos(&mut self) -> Result<Vec<String>> {
        let all = self.every_repo().await?;
        Ok(all
            .into_iter()
            .filter(|name| self.visible.shows(name))
            .take(1_000)
            .collect())
    }

    /// Every model that has had a voting seat. It steps from name to name, and so reads one row for
    /// each.
    pub async fn models(&mut self) -> Result<Vec<String>> {
        let names = query_scalar!(
            r#"WITH RECURSIVE seen (model) AS (
                SELECT min(model) FROM run_model
                UNION ALL SELECT (SELECT min(model) FROM run_model WHERE model > seen.model) FROM seen WHERE model IS NOT NULL
             ) SELECT model AS "model!: String" FROM seen WHERE model IS NOT NULL"#
        );
        Ok(names.fetch_all(self.db()).await?)
    }

    /// Up to a thousand, found as [`Self::models`] are. In a confined view, those of its latest runs.
    pub async fn authors(&mut self) -> Result<Vec<String>> {
        if self.is_confined() {
            let latest = json(self.ids(&RunFilter::default(), Wanted::Any, 300).await?);
            let names = query_scalar!(
                "SELECT DISTINCT author FROM json_each(?) CROSS JOIN run ON run.id = value ORDER BY author",
                latest
            );
            return Ok(names.fetch_all(self.db()).await?);
        }
        let names = query_scalar!(
            r#"WITH RECURSIVE seen (name) AS (
                SELECT min(author) FROM run
                UNION ALL SELECT (SELECT min(author) FROM run WHERE author > seen.name) FROM seen WHERE name IS NOT NULL LIMIT 1000
             ) SELECT name AS "name!: String" FROM seen WHERE name IS NOT NULL"#
        );
        Ok(names.fetch_all(self.db()).await?)
    }

    /// The paths that these runs changed, each once.
    pub async fn paths_in(&mut self, runs: &[RunId], limit: u32) -> Result<Vec<String>> {
        let runs = self.visible_among(runs).await?;
        let paths = query_scalar!(
            r#"SELECT DISTINCT file.value ->> 'path' AS "path!: String"
               FROM json_each(?) AS wanted CROSS JOIN entry ON run = wanted.value AND kind = 'opened'
               CROSS JOIN json_each(body, '$.files') AS file LIMIT ?"#,
            runs,
            limit
        );
        Ok(paths.fetch_all(self.db()).await?)
    }

    pub async fn counters(&mut self) -> Result<Vec<Counter>> {
        let sums = query_as!(
            Counter,
            r#"SELECT name AS "name!", label AS "label!", sum(count) AS "count!: i64" FROM counter
               WHERE ?1 IS NULL OR repo IN (SELECT value FROM json_each(?1)) GROUP BY name, label ORDER BY name, label"#,
            self.visible.repos(None)
        );
        Ok(sums.fetch_all(self.db()).await?)
    }
}
