//! Removing stored texts. The record keeps their hashes and says that they were removed, so the
//! chain still holds.

use std::collections::{BTreeSet, HashSet};

use futures_util::TryStreamExt;
use jiff::Timestamp;
use rules::{RunId, Text};
use sqlx::{query, query_scalar};

use crate::{
    Event, Ledger, Result, View,
    columns::{day, json, parsed},
    search::{self, Column},
    texts,
};

/// Keeps each entry, and each hold on the writer, small.
const TEXTS_PER_ENTRY: usize = 2_000;

pub enum Purge<'a> {
    /// Texts that no run has used since then, except titles, reasons and the notebook's findings.
    UnusedSince(Timestamp),
    /// Every text of one run, wherever else it is used.
    Run(RunId),
    Containing(&'a str),
}

impl Ledger {
    /// Returns how many texts were removed.
    pub async fn purge(
        &self,
        actor: Option<&str>,
        purge: Purge<'_>,
        reason: Text,
    ) -> Result<usize> {
        let mut view = self.read().await?;
        let hashes = view.texts_to(&purge).await?;
        if hashes.is_empty() {
            return Ok(0);
        }
        let indexed = view.indexed_from(&hashes.iter().collect()).await?;
        drop(view);

        let mut tx = self.write().await?;
        for (run, column) in indexed {
            search::unindex(tx.db(), run, column).await?;
        }
        tx.commit().await?;

        // A run may have used an old text again since it was chosen.
        let unused_before = if let Purge::UnusedSince(since) = purge {
            day(since)
        } else {
            i64::MAX
        };
        let mut count = 0;
        for batch in hashes.chunks(TEXTS_PER_ENTRY) {
            let mut tx = self.write().await?;
            let remove = query_scalar!(
                r#"DELETE FROM text WHERE hash IN (SELECT unhex(value) FROM json_each(?)) AND used_on < ?
                   RETURNING lower(hex(hash)) AS "hash!: String""#,
                json(batch),
                unused_before
            );
            let removed = remove.fetch_all(tx.db()).await?;
            if removed.is_empty() {
                continue;
            }
            count += removed.len();
            let texts = removed
                .iter()
                .map(|hash| parsed(hash))
                .collect::<Result<_>>()?;
            tx.append(
                None,
                actor,
                Event::Purged {
                    reason: reason.clone(),
                    texts,
                },
            )
            .await?;
            tx.commit().await?;
        }
        // The log still holds the old pages. Emptying it stalls writers behind any long reader,
        // which mere age is not worth.
        if !matches!(purge, Purge::UnusedSince(_)) {
            query("PRAGMA wal_checkpoint(TRUNCATE)")
                .execute(&self.writer)
                .await?;
        }
        Ok(count)
    }
}

impl View {
    async fn texts_to(&mut self, purge: &Purge<'_>) -> Result<Vec<String>> {
        let mut hashes = BTreeSet::new();
        match purge {
            Purge::UnusedSince(since) => {
                let old = query_scalar!(
                    r#"SELECT lower(hex(hash)) AS "hash!: String" FROM text WHERE NOT lasting AND used_on < ?"#,
                    day(*since)
                );
                return Ok(old.fetch_all(self.db()).await?);
            }
            Purge::Run(run) => {
                let bodies = query_scalar!("SELECT body FROM entry WHERE run = ?", run.0)
                    .fetch_all(self.db())
                    .await?;
                for body in bodies {
                    hashes.extend(texts::references(&mut serde_json::from_str(&body)?));
                }
                // Every run shares the empty text.
                hashes.remove(&rules::Digest::of("").to_string());
            }
            Purge::Containing(secret) => {
                let mut texts =
                    query!(r#"SELECT lower(hex(hash)) AS "hash!: String", body FROM text"#)
                        .fetch(self.db());
                while let Some(text) = texts.try_next().await? {
                    if texts::inflate(&text.body)?.contains(secret) {
                        hashes.insert(text.hash);
                    }
                }
            }
        }
        Ok(Vec::from_iter(hashes))
    }

    /// The runs whose title or claims are in the search index by one of these texts.
    async fn indexed_from(&mut self, hashes: &HashSet<&String>) -> Result<Vec<(RunId, Column)>> {
        let mut found = Vec::new();
        let mut indexed = query!(
            r#"SELECT id AS "run!: i64", true AS "is_title!: bool", json_object('$ref', lower(hex(title))) AS "texts!: String"
               FROM run UNION ALL SELECT run, false, body -> '$.outcome.rulings'
               FROM search CROSS JOIN entry ON run = search.rowid AND kind = 'concluded' WHERE claims IS NOT NULL"#
        )
        .fetch(self.db());
        while let Some(row) = indexed.try_next().await? {
            let references = texts::references(&mut serde_json::from_str(&row.texts)?);
            if references.iter().any(|hash| hashes.contains(hash)) {
                found.push((
                    RunId(row.run),
                    if row.is_title {
                        Column::Title
                    } else {
                        Column::Claims
                    },
                ));
            }
        }
        Ok(found)
    }
}
