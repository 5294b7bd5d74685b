//! The facts that a run's notebook is recalled from. What they mean for it is for `rules` to say.

use std::collections::BTreeSet;

use itertools::Itertools;
use rules::{
    RunId,
    notebook::{Fingerprint, NotebookPage, Past, PastDecision},
};
use serde_json::json;
use sqlx::{FromRow, query_as, query_scalar};

use crate::{
    Error, Event, Result, RunRow, Texts, View, parsed,
    record::{Row, decode},
};

/// Each page lists every finding so far, so earlier ones are read only for what was untouched and what is new.
const RECENT_CONTENTS: u32 = 20;
const CHANGES_WITH_THE_SAME_CONTENT: u32 = 10;
/// Each of these began with the findings of the one before it.
const RECENT_INTERRUPTIONS: u32 = 5;

/// An entry, with what its run was of.
#[derive(FromRow)]
struct RunEntry {
    #[sqlx(flatten)]
    entry: Row,
    content: String,
    target: Option<String>,
}

/// Pages of other changes that bear on a run, and all the changes that share a finding with it.
#[derive(Default)]
struct Related {
    pages: BTreeSet<i64>,
    changes: BTreeSet<i64>,
}

impl View {
    /// Without texts.
    pub async fn past(&mut self, run: &RunRow, fingerprint: &Fingerprint) -> Result<Past> {
        let recent = query_as(
            "SELECT min(seq), max(seq) FROM run JOIN entry ON entry.run = run.id AND kind IN ('noted', 'notebook_written')
             WHERE change = ? GROUP BY content ORDER BY 2 DESC LIMIT ?",
        );
        let recent: Vec<(i64, i64)> = recent.bind(run.change).bind(RECENT_CONTENTS).fetch_all(self.db()).await?;
        let own: BTreeSet<_> = recent.into_iter().flat_map(<[i64; 2]>::from).collect();
        let related = self.related(run, fingerprint).await?;
        let mut past = Past {
            pages: self.pages(&own, Texts::Omit).await?,
            elsewhere: self.pages(&(&related.pages - &own), Texts::Omit).await?,
            ..Past::default()
        };
        if past.pages.is_empty() && past.elsewhere.is_empty() {
            return Ok(past);
        }
        past.decisions = self.decisions_for(run, &related.changes).await?;

        let earlier = query_scalar(
            "SELECT max(seq) FROM json_each(?) CROSS JOIN run INDEXED BY run_by_content ON content = value
             JOIN entry ON entry.run = run.id AND kind IN ('noted', 'notebook_written') WHERE repo = ? GROUP BY content",
        );
        let earlier = earlier.bind(json!(past.unknown_contents()).to_string()).bind(&run.subject.repo);
        let earlier = BTreeSet::from_iter(earlier.fetch_all(self.db()).await?);
        let earlier = self.pages(&earlier, Texts::Omit).await?;
        past.fingerprints = earlier.into_iter().map(|page| (page.content, page.fingerprint)).collect();
        Ok(past)
    }

    /// The change's latest runs that were started and have written no page, oldest first.
    pub async fn interrupted_before(&mut self, run: &RunRow) -> Result<Vec<RunId>> {
        let runs = query_scalar(
            "SELECT id FROM run WHERE change = ?1 AND id <> ?2
                AND EXISTS (SELECT 1 FROM entry WHERE entry.run = run.id AND kind = 'started')
                AND id > (SELECT coalesce(max(id), 0) FROM run JOIN entry ON entry.run = run.id
                          WHERE change = ?1 AND kind IN ('noted', 'notebook_written'))
             ORDER BY id DESC LIMIT ?3",
        );
        let runs = runs.bind(run.change).bind(run.id.0).bind(RECENT_INTERRUPTIONS).fetch_all(self.db()).await?;
        Ok(runs.into_iter().rev().map(RunId).collect())
    }

    pub async fn notebook_page(&mut self, run: RunId) -> Result<Option<NotebookPage>> {
        let seqs = query_scalar("SELECT seq FROM entry WHERE run = ? AND kind IN ('noted', 'notebook_written')");
        let seqs = BTreeSet::from_iter(seqs.bind(run.0).fetch_all(self.db()).await?);
        Ok(self.pages(&seqs, Texts::Load).await?.pop())
    }

    async fn related(&mut self, run: &RunRow, fingerprint: &Fingerprint) -> Result<Related> {
        let mut related = Related::default();
        let blockers = query_as(
            "SELECT path, mark, finding, change, seq FROM blocker
             WHERE repo = ? AND path IN (SELECT value FROM json_each(?)) ORDER BY path, mark, finding",
        );
        let blockers = blockers.bind(&run.subject.repo).bind(json!(fingerprint.paths().collect_vec()).to_string());
        let blockers: Vec<(String, String, String, i64, i64)> = blockers.fetch_all(self.db()).await?;
        for copies in blockers.chunk_by(|a, b| (&a.0, &a.1, &a.2) == (&b.0, &b.1, &b.2)) {
            let (path, mark, ..) = &copies[0];
            if fingerprint.shows(path, mark) {
                related.changes.extend(copies.iter().map(|(.., change, _)| change));
                related.pages.extend(copies.iter().map(|(.., seq)| seq).max());
            }
        }

        // SQLite takes the verdict from the row that has the greatest `seq`.
        let twins = query_as(
            "SELECT change, max(seq) FROM run INDEXED BY run_by_content
             JOIN entry ON entry.run = run.id AND kind IN ('noted', 'notebook_written')
             WHERE content = ? AND repo = ? AND change <> ? GROUP BY change HAVING verdict <> 'merge'
             ORDER BY 2 DESC LIMIT ?",
        );
        let twins = twins.bind(run.subject.content.to_string()).bind(&run.subject.repo).bind(run.change);
        let twins: Vec<(i64, i64)> = twins.bind(CHANGES_WITH_THE_SAME_CONTENT).fetch_all(self.db()).await?;
        for (change, page) in twins {
            related.changes.insert(change);
            related.pages.insert(page);
        }
        Ok(related)
    }

    async fn pages(&mut self, seqs: &BTreeSet<i64>, texts: Texts) -> Result<Vec<NotebookPage>> {
        if seqs.is_empty() {
            return Ok(Vec::new());
        }
        let rows = query_as(
            "SELECT entry.*, content, pull ->> 'target' AS target FROM entry JOIN run ON run.id = entry.run
             WHERE seq IN (SELECT value FROM json_each(?)) ORDER BY seq",
        );
        let rows: Vec<RunEntry> = rows.bind(json!(seqs).to_string()).fetch_all(self.db()).await?;
        let mut pages = Vec::new();
        for RunEntry { entry, content, target } in rows {
            pages.push(match self.event(entry, texts).await? {
                Some(Event::NotebookWritten(page)) => *page,
                Some(Event::Noted(page)) => page.upgrade(parsed(&content)?, target),
                _ => return Err(Error::Damaged("a blocking finding's page is not one".into())),
            });
        }
        Ok(pages)
    }

    /// Those on the run's own change, and on `others` unless their decider had a hand in this one.
    async fn decisions_for(&mut self, run: &RunRow, others: &BTreeSet<i64>) -> Result<Vec<PastDecision>> {
        let rows = query_as(
            "SELECT entry.*, run.content, pull ->> 'target' AS target
             FROM decision JOIN entry USING (seq) JOIN run ON run.id = entry.run
             WHERE decision.change IN (SELECT value FROM json_each(?2) UNION SELECT ?1) AND (decision.change = ?1 OR NOT EXISTS (
                SELECT 1 FROM account_identity JOIN contributor USING (identity) WHERE account = decider AND contributor.change = ?1
             )) ORDER BY seq",
        );
        let rows: Vec<RunEntry> = rows.bind(run.change).bind(json!(others).to_string()).fetch_all(self.db()).await?;
        let mut decisions = Vec::new();
        for RunEntry { entry, content, target } in rows {
            if let Some(Event::Decided(decided)) = self.event(entry, Texts::Omit).await? {
                decisions.push(PastDecision { content: parsed(&content)?, target, decided });
            }
        }
        Ok(decisions)
    }

    async fn event(&mut self, row: Row, texts: Texts) -> Result<Option<Event>> {
        Ok(decode(self.db(), vec![row.tagged()], texts).await?.pop().map(|entry| entry.body))
    }
}
