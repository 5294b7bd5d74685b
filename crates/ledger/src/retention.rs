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
    /// The texts of one run, except those that a run which has not been purged also needs.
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
        let seen = view.last_entry().await?;
        let (run, unused_before) = match purge {
            Purge::Run(run) => (Some(run), i64::MAX),
            // A run may have used an old text again since it was chosen.
            Purge::UnusedSince(since) => (None, day(since)),
            Purge::Containing(_) => (None, i64::MAX),
        };
        if hashes.is_empty() && run.is_none() {
            return Ok(0);
        }
        let indexed = view.indexed_from(&hashes.iter().collect()).await?;
        drop(view);

        let mut tx = self.write().await?;
        for (run, column) in indexed {
            search::unindex(tx.db(), run, column).await?;
        }
        tx.commit().await?;

        let mut count = 0;
        // A run's purge is recorded even if it removes nothing, so that its texts go with their last user.
        let batches = hashes
            .chunks(TEXTS_PER_ENTRY)
            .chain(hashes.is_empty().then_some(&[][..]));
        for batch in batches {
            let mut tx = self.write().await?;
            let mut batch = BTreeSet::from_iter(batch.iter().cloned());
            if let Some(run) = run {
                tx.spare_what_others_need(&mut batch, run, seen).await?;
            }
            let remove = query_scalar!(
                r#"DELETE FROM text WHERE hash IN (SELECT unhex(value) FROM json_each(?)) AND used_on < ?
                   RETURNING lower(hex(hash)) AS "hash!: String""#,
                json(batch),
                unused_before
            );
            let removed = remove.fetch_all(tx.db()).await?;
            if removed.is_empty() && run.is_none() {
                continue;
            }
            count += removed.len();
            let texts = removed
                .iter()
                .map(|hash| parsed(hash))
                .collect::<Result<_>>()?;
            tx.append(
                run,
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
    pub async fn unfinished_runs_holding(&mut self, secret: &str) -> Result<Vec<RunId>> {
        let hashes = self.texts_to(&Purge::Containing(secret)).await?;
        let runs = query_scalar!(
            r#"SELECT DISTINCT run.id AS "id!" FROM run CROSS JOIN entry ON entry.run = run.id CROSS JOIN json_each(?)
               WHERE state IN ('queued', 'running') AND instr(body, value)"#,
            json(hashes)
        );
        self.run_ids(runs).await
    }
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
                // Runs that were purged before are swept again, for what was spared. What people said of a
                // content, and what was looked up for it, is shown by each of its runs.
                let bodies = query_scalar!(
                    "WITH gone (run, until) AS MATERIALIZED (
                        SELECT ?1, 9e18 UNION ALL
                        SELECT run, max(seq) FROM action JOIN entry USING (seq) WHERE kind = 'purged' AND run <> ?1 GROUP BY run
                     )
                     SELECT body FROM gone CROSS JOIN entry ON entry.run = gone.run AND seq < until AND kind <> 'purged'
                     WHERE kind NOT IN ('appealed', 'decided', 'labelled', 'looked_up') OR NOT EXISTS (
                        SELECT 1 FROM run JOIN run AS other INDEXED BY run_by_content USING (content, repo)
                        WHERE run.id = gone.run AND other.id NOT IN (SELECT run FROM gone)
                     )",
                    run.0
                );
                for body in bodies.fetch_all(self.db()).await? {
                    hashes.extend(texts::references(&mut serde_json::from_str(&body)?));
                }
                // Any run may come to use the empty text.
                hashes.remove(&rules::Digest::of("").to_string());
                self.spare_what_others_need(&mut hashes, *run, 0).await?;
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

    async fn last_entry(&mut self) -> Result<i64> {
        let last = query_scalar!(r#"SELECT coalesce(max(seq), 0) AS "seq!: i64" FROM entry"#);
        Ok(last.fetch_one(self.db()).await?)
    }

    /// Takes out of `hashes` what the entries past `after` refer to, and the answers that they count
    /// from, unless they are of `run` or of a run that was purged before.
    async fn spare_what_others_need(
        &mut self,
        hashes: &mut BTreeSet<String>,
        run: RunId,
        after: i64,
    ) -> Result<()> {
        let mut needed = query_scalar!(
            r#"WITH gone (run) AS MATERIALIZED (
                SELECT ?1 UNION SELECT run FROM action JOIN entry USING (seq) WHERE kind = 'purged' AND run IS NOT NULL
             ), kept AS NOT MATERIALIZED (
                SELECT kind, body FROM entry WHERE seq > ?2 AND (kind = 'purged' OR coalesce(run, 0) NOT IN gone)
             )
             SELECT body AS "body!: String" FROM kept
             UNION ALL SELECT answer.body FROM kept, json_each(kept.body, '$.inherited') CROSS JOIN entry AS answer ON answer.seq = value
             WHERE kept.kind = 'started' AND answer.run IN gone"#,
            run.0,
            after
        )
        .fetch(self.db());
        while !hashes.is_empty()
            && let Some(body) = needed.try_next().await?
        {
            for hash in texts::references(&mut serde_json::from_str(&body)?) {
                hashes.remove(&hash);
            }
        }
        Ok(())
    }

    /// The other runs of this one's change or content that have not been purged. They share most of
    /// its texts.
    pub async fn unpurged_kin(&mut self, run: RunId) -> Result<Vec<RunId>> {
        let kin = query_scalar!(
            r#"SELECT other.id AS "id!" FROM run JOIN run AS other ON other.change = run.change OR other.content = run.content
               WHERE run.id = ?1 AND other.id <> ?1
                AND NOT EXISTS (SELECT 1 FROM entry WHERE entry.run = other.id AND kind = 'purged') ORDER BY other.id"#,
            run.0
        );
        self.run_ids(kin).await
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
