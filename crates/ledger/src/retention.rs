//! Removing stored texts. The record keeps their hashes and says that they were removed, so the chain still holds.

use std::collections::{BTreeSet, HashSet};

use futures_util::TryStreamExt;
use jiff::Timestamp;
use rules::{RunId, Text};
use serde_json::json;
use sqlx::{query, query_as, query_scalar};

use crate::{Event, Ledger, Result, View, day, parsed, texts};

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
    pub async fn purge(&self, actor: Option<&str>, purge: Purge<'_>, reason: Text) -> Result<usize> {
        let mut view = self.read().await?;
        let hashes = view.texts_to(&purge).await?;
        if hashes.is_empty() {
            return Ok(0);
        }
        let indexed = view.indexed_from(&hashes.iter().collect()).await?;
        drop(view);

        let mut tx = self.write().await?;
        for (run, kind) in indexed {
            crate::search::unindex(tx.db(), run, if kind == "opened" { "title" } else { "claims" }).await?;
        }
        tx.commit().await?;

        // A run may have used an old text again since it was chosen.
        let unused_before = if let Purge::UnusedSince(since) = purge { day(since) } else { i64::MAX };
        let mut count = 0;
        for batch in hashes.chunks(TEXTS_PER_ENTRY) {
            let mut tx = self.write().await?;
            let remove = query_scalar(
                "DELETE FROM text WHERE hash IN (SELECT unhex(value) FROM json_each(?)) AND used_on < ? RETURNING lower(hex(hash))",
            );
            let removed: Vec<String> =
                remove.bind(json!(batch).to_string()).bind(unused_before).fetch_all(tx.db()).await?;
            if removed.is_empty() {
                continue;
            }
            count += removed.len();
            let texts = removed.iter().map(|hash| parsed(hash)).collect::<Result<_>>()?;
            tx.append(None, actor, Event::Purged { reason: reason.clone(), texts }).await?;
            tx.commit().await?;
        }
        // The log still holds the old pages. Emptying it stalls writers behind any long reader, which mere age is not worth.
        if !matches!(purge, Purge::UnusedSince(_)) {
            query("PRAGMA wal_checkpoint(TRUNCATE)").execute(&self.writer).await?;
        }
        Ok(count)
    }
}

impl View {
    async fn texts_to(&mut self, purge: &Purge<'_>) -> Result<Vec<String>> {
        let mut hashes = BTreeSet::new();
        match purge {
            Purge::UnusedSince(since) => {
                let old = query_scalar("SELECT lower(hex(hash)) FROM text WHERE NOT lasting AND used_on < ?");
                return Ok(old.bind(day(*since)).fetch_all(self.db()).await?);
            }
            Purge::Run(run) => {
                let bodies: Vec<String> =
                    query_scalar("SELECT body FROM entry WHERE run = ?").bind(run.0).fetch_all(self.db()).await?;
                for body in bodies {
                    hashes.extend(texts::references(&mut serde_json::from_str(&body)?));
                }
                // Every run shares the empty text.
                hashes.remove(&rules::Digest::of("").to_string());
            }
            Purge::Containing(secret) => {
                let mut texts =
                    query_as::<_, (String, Vec<u8>)>("SELECT lower(hex(hash)), body FROM text").fetch(self.db());
                while let Some((hash, body)) = texts.try_next().await? {
                    hashes.extend(texts::inflate(&body)?.contains(secret).then_some(hash));
                }
            }
        }
        Ok(Vec::from_iter(hashes))
    }

    /// The runs whose title or claims are in the search index by one of these texts, and the entry that put it there.
    async fn indexed_from(&mut self, hashes: &HashSet<&String>) -> Result<Vec<(i64, String)>> {
        let mut found = Vec::new();
        let mut entries = query_as::<_, (i64, String, String)>(
            "SELECT id, 'opened', json_object('$ref', lower(hex(title))) FROM run UNION ALL
             SELECT run, kind, body -> '$.outcome.rulings' FROM search CROSS JOIN entry ON run = search.rowid AND kind = 'concluded'
             WHERE claims IS NOT NULL",
        )
        .fetch(self.db());
        while let Some((run, kind, body)) = entries.try_next().await? {
            let is_affected =
                texts::references(&mut serde_json::from_str(&body)?).iter().any(|hash| hashes.contains(hash));
            found.extend(is_affected.then_some((run, kind)));
        }
        Ok(found)
    }
}
