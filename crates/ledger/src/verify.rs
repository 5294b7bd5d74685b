//! Checks the chain, the texts and the derived tables, and rebuilds the last from the first.
//!
//! Its statements span two databases, so they are checked only when they run.

use futures_util::TryStreamExt;
use rules::Digest;
use sqlx::{
    AssertSqlSafe, SqliteConnection, query, query_as, query_scalar,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
};

use crate::{
    Error, Event, Ledger, Result, Texts,
    columns::json,
    derive,
    entry::{Row, decode_events},
    open::migrate,
    texts,
};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Verification {
    pub entries: i64,
    pub texts: i64,
    pub head: String,
    /// Empty when the ledger is intact.
    pub problems: Vec<String>,
}

impl Ledger {
    /// Replays the record into a scratch ledger and compares. It reads one snapshot, so others may
    /// write meanwhile.
    pub async fn verify(&self) -> Result<Verification> {
        let folder =
            tempfile::tempdir().map_err(|error| Error::File(std::env::temp_dir(), error))?;
        let options = SqliteConnectOptions::new()
            .filename(folder.path().join("scratch.db"))
            .create_if_missing(true);
        let options = options
            .journal_mode(SqliteJournalMode::Memory)
            .synchronous(SqliteSynchronous::Off);
        let scratch = SqlitePoolOptions::new()
            .max_connections(1)
            .connect_with(options)
            .await?;
        migrate(&scratch).await?;
        let mut db = scratch.acquire().await?;
        query("ATTACH ? AS live")
            .bind(self.file.to_string_lossy().as_ref())
            .execute(&mut *db)
            .await?;
        sqlx::raw_sql("CREATE TABLE cited (hash BLOB PRIMARY KEY, purged NOT NULL DEFAULT 0) WITHOUT ROWID; BEGIN")
            .execute(&mut *db)
            .await?;

        let mut found = Verification::default();
        match found.check(&mut db).await {
            Err(Error::Damaged(problem)) => found.problems.push(problem),
            Err(Error::Database(error)) => found
                .problems
                .push(format!("at or after entry {}: {error}", found.entries)),
            other => other?,
        }
        drop(db);
        scratch.close().await;
        Ok(found)
    }

    /// Writes the derived tables afresh from the record, unless the record itself is broken.
    pub async fn rebuild(&self) -> Result<()> {
        let mut tx = self.write().await?;
        let cut = query!(
            "SELECT seq FROM chain_head WHERE seq > (SELECT coalesce(max(seq), 0) FROM entry)"
        );
        if cut.fetch_optional(tx.db()).await?.is_some() {
            return Err(Error::Damaged(
                "entries are missing from the end of the record".to_owned(),
            ));
        }
        for table in derive::TABLES.iter().chain(&["search", "word"]) {
            query(AssertSqlSafe(format!("DELETE FROM {table}")))
                .execute(tx.db())
                .await?;
        }
        let mut chain = Verification::default();
        loop {
            let rows = chain
                .next_links(
                    tx.db(),
                    "SELECT * FROM entry WHERE seq > ? ORDER BY seq LIMIT 100",
                )
                .await?;
            if rows.is_empty() {
                return tx.commit().await;
            }
            for row in rows {
                let texts = if matches!(row.kind.as_str(), "opened" | "concluded") {
                    Texts::Load
                } else {
                    Texts::Omit
                };
                for entry in decode_events(tx.db(), vec![row], texts).await? {
                    derive::apply(tx.db(), &entry).await?;
                }
            }
        }
    }
}

impl Verification {
    async fn check(&mut self, db: &mut SqliteConnection) -> Result<()> {
        let file: String = query_scalar("PRAGMA live.quick_check(1)")
            .fetch_one(&mut *db)
            .await?;
        if file != "ok" {
            return Err(Error::Damaged(format!("SQLite reports: {file}")));
        }
        self.replay(db).await?;
        self.check_texts(db).await?;
        // The index's other columns come from texts, which may have been purged.
        for (table, columns) in derive::TABLES
            .map(|table| (table, "*"))
            .into_iter()
            .chain([("search", "rowid, names")])
        {
            let differs = format!(
                "SELECT EXISTS (SELECT {columns} FROM main.{table} EXCEPT SELECT {columns} FROM live.{table})
                     OR EXISTS (SELECT {columns} FROM live.{table} EXCEPT SELECT {columns} FROM main.{table})"
            );
            if query_scalar(AssertSqlSafe(differs))
                .fetch_one(&mut *db)
                .await?
            {
                self.problems.push(match table {
                    "chain_head" => "entries are missing from the end of the record".to_owned(),
                    _ => format!("the derived table `{table}` does not match the record"),
                });
            }
        }
        let guards = "SELECT name FROM (SELECT name, sql FROM main.sqlite_schema WHERE type = 'trigger' EXCEPT SELECT name, sql FROM live.sqlite_schema)";
        let lost: Vec<String> = query_scalar(guards).fetch_all(db).await?;
        self.problems.extend(
            lost.iter()
                .map(|name| format!("the guard `{name}` was removed or altered")),
        );
        Ok(())
    }

    /// The next entries, once each has been shown to follow the one before.
    async fn next_links(
        &mut self,
        db: &mut SqliteConnection,
        sql: &'static str,
    ) -> Result<Vec<Row>> {
        let after = if self.entries == 0 {
            i64::MIN
        } else {
            self.entries
        };
        let rows: Vec<Row> = query_as(sql).bind(after).fetch_all(db).await?;
        for row in &rows {
            if row.seq != self.entries + 1 {
                return Err(Error::Damaged(format!(
                    "entry {} is missing",
                    self.entries + 1
                )));
            }
            if row.hash_after(&self.head).to_string() != row.hash {
                return Err(Error::Damaged(format!(
                    "entry {} was edited or moved",
                    row.seq
                )));
            }
            (self.entries, self.head) = (row.seq, row.hash.clone());
        }
        Ok(rows)
    }

    async fn replay(&mut self, db: &mut SqliteConnection) -> Result<()> {
        loop {
            let rows = self
                .next_links(
                    db,
                    "SELECT * FROM live.entry WHERE seq > ? ORDER BY seq LIMIT 100",
                )
                .await?;
            if rows.is_empty() {
                return Ok(());
            }
            let mut cited = Vec::new();
            for row in &rows {
                cited.extend(texts::references(&mut serde_json::from_str(&row.body)?));
            }
            let cite =
                query("INSERT OR IGNORE INTO cited (hash) SELECT unhex(value) FROM json_each(?)");
            cite.bind(json(cited)).execute(&mut *db).await?;
            for entry in decode_events(db, rows, Texts::Omit).await? {
                derive::apply(db, &entry).await?;
                if let Event::Purged { texts, .. } = &entry.body {
                    let excuse = query(
                        "UPDATE cited SET purged = 1 WHERE hash IN (SELECT unhex(value) FROM json_each(?))",
                    );
                    excuse.bind(json(texts)).execute(&mut *db).await?;
                }
            }
        }
    }

    async fn check_texts(&mut self, db: &mut SqliteConnection) -> Result<()> {
        let missing = query_scalar(
            "SELECT count(*) FROM cited WHERE NOT purged AND hash NOT IN (SELECT hash FROM live.text)",
        );
        let missing: i64 = missing.fetch_one(&mut *db).await?;
        let mut edited = 0;
        let mut stored =
            query_as::<_, (Vec<u8>, Vec<u8>)>("SELECT hash, body FROM live.text").fetch(db);
        while let Some((hash, body)) = stored.try_next().await? {
            self.texts += 1;
            edited +=
                i64::from(!texts::inflate(&body).is_ok_and(|text| Digest::of(text).0[..] == hash));
        }
        for (count, fate) in [(missing, "removed without a purge"), (edited, "edited")] {
            if count > 0 {
                self.problems
                    .push(format!("{} {fate}", rules::counted(count, "text")));
            }
        }
        Ok(())
    }
}
