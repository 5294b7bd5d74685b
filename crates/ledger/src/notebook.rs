//! The facts that a run's notebook is recalled from. What they mean for it is for `rules` to say.

use std::collections::BTreeSet;

use itertools::Itertools;
use rules::{
    Digest, RunId,
    notebook::{Fingerprint, NotebookPage, Past, PastDecision},
    people::Decided,
};
use sqlx::{query, query_scalar};

use crate::{
    Entry, Error, Event, Reader, Result, RunRow, Texts, View,
    columns::{ChangeId, json, parsed},
    entry::{decode_events, select_entries},
};

/// Each page lists every finding so far, so earlier ones are read only for what was untouched and
/// what is new.
const RECENT_CONTENTS: u32 = 20;
const CHANGES_WITH_THE_SAME_CONTENT: u32 = 10;
/// Each of these began with the findings of the one before it.
const RECENT_INTERRUPTIONS: u32 = 5;

/// Pages of other changes that bear on a run, and all the changes that share a finding with it.
#[derive(Default)]
struct RelatedPages {
    pages: BTreeSet<i64>,
    changes: BTreeSet<ChangeId>,
}

impl Reader {
    pub async fn notebook_page(&mut self, run: RunId) -> Result<Option<NotebookPage>> {
        let seqs = query_scalar!(
            r#"SELECT seq AS "seq!" FROM entry WHERE run = ? AND kind IN ('noted', 'notebook_written')"#,
            run.0
        );
        let seqs = BTreeSet::from_iter(seqs.fetch_all(self.db()).await?);
        Ok(self.pages(&seqs, Texts::Load).await?.pop())
    }

    async fn pages(&mut self, seqs: &BTreeSet<i64>, texts: Texts) -> Result<Vec<NotebookPage>> {
        if seqs.is_empty() {
            return Ok(Vec::new());
        }
        let rows = select_entries!(
            "entry WHERE seq IN (SELECT value FROM json_each(?)) ORDER BY seq",
            json(seqs)
        );
        let mut rows = rows.fetch_all(self.db()).await?;
        self.drop_hidden(&mut rows).await?;
        let mut pages = Vec::new();
        for entry in decode_events(self.db(), rows, texts).await? {
            pages.push(match entry.body {
                Event::NotebookWritten(page) => *page,
                Event::Noted(page) => {
                    let (content, target) = self.reviewed_by(entry.run).await?;
                    page.upgrade(content, target)
                }
                _ => {
                    return Err(Error::Damaged(
                        "a blocking finding's page is not one".into(),
                    ));
                }
            });
        }
        Ok(pages)
    }

    /// The content and the target of an entry's run.
    async fn reviewed_by(&mut self, run: Option<RunId>) -> Result<(Digest, Option<String>)> {
        let run = query!(
            r#"SELECT content, target AS "target?: String" FROM run WHERE id = ?"#,
            run.map(|run| run.0)
        );
        let run = run.fetch_one(self.db()).await?;
        Ok((parsed(&run.content)?, run.target))
    }
}

impl View {
    /// Without texts.
    pub async fn past(&mut self, run: &RunRow, fingerprint: &Fingerprint) -> Result<Past> {
        let recent = query!(
            r#"SELECT min(seq) AS "first!: i64", max(seq) AS "last!: i64"
               FROM run JOIN entry ON entry.run = run.id AND kind IN ('noted', 'notebook_written')
               WHERE change = ? GROUP BY content ORDER BY 2 DESC LIMIT ?"#,
            run.change,
            RECENT_CONTENTS
        );
        let recent = recent.fetch_all(self.db()).await?;
        let own: BTreeSet<_> = recent
            .iter()
            .flat_map(|pages| [pages.first, pages.last])
            .collect();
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

        let earlier = query_scalar!(
            r#"SELECT max(seq) AS "seq!: i64" FROM json_each(?) CROSS JOIN run INDEXED BY run_by_content ON content = value
               JOIN entry ON entry.run = run.id AND kind IN ('noted', 'notebook_written')
               WHERE repo = ? GROUP BY content"#,
            json(past.unknown_contents()),
            run.subject.repo.as_str()
        );
        let earlier = BTreeSet::from_iter(earlier.fetch_all(self.db()).await?);
        let earlier = self.pages(&earlier, Texts::Omit).await?;
        past.fingerprints = earlier
            .into_iter()
            .map(|page| (page.content, page.fingerprint))
            .collect();
        Ok(past)
    }

    /// The change's latest runs that were started and have written no page, oldest first.
    pub async fn interrupted_before(&mut self, run: &RunRow) -> Result<Vec<RunId>> {
        let runs = query_scalar!(
            r#"SELECT id AS "id!" FROM run WHERE change = ?1 AND id <> ?2
                AND EXISTS (SELECT 1 FROM entry WHERE entry.run = run.id AND kind = 'started')
                AND id > (SELECT coalesce(max(id), 0) FROM run JOIN entry ON entry.run = run.id
                          WHERE change = ?1 AND kind IN ('noted', 'notebook_written'))
             ORDER BY id DESC LIMIT ?3"#,
            run.change,
            run.id.0,
            RECENT_INTERRUPTIONS
        );
        let runs = runs.fetch_all(self.db()).await?;
        Ok(runs.into_iter().rev().map(RunId).collect())
    }

    async fn related(&mut self, run: &RunRow, fingerprint: &Fingerprint) -> Result<RelatedPages> {
        let mut related = RelatedPages::default();
        let blockers = query!(
            r#"SELECT path, mark, finding, change AS "change: ChangeId", seq FROM blocker
               WHERE repo = ? AND path IN (SELECT value FROM json_each(?)) ORDER BY path, mark, finding"#,
            run.subject.repo.as_str(),
            json(fingerprint.paths().collect_vec())
        );
        let blockers = blockers.fetch_all(self.db()).await?;
        for copies in blockers
            .chunk_by(|a, b| (&a.path, &a.mark, &a.finding) == (&b.path, &b.mark, &b.finding))
        {
            if fingerprint.shows(&copies[0].path, &copies[0].mark) {
                related
                    .changes
                    .extend(copies.iter().map(|copy| copy.change));
                related
                    .pages
                    .extend(copies.iter().map(|copy| copy.seq).max());
            }
        }

        // SQLite takes the verdict from the row that has the greatest `seq`.
        let twins = query!(
            r#"SELECT change AS "change!: ChangeId", max(seq) AS "page!: i64" FROM run INDEXED BY run_by_content
               JOIN entry ON entry.run = run.id AND kind IN ('noted', 'notebook_written')
               WHERE content = ? AND repo = ? AND change <> ? GROUP BY change HAVING verdict <> 'merge'
               ORDER BY 2 DESC LIMIT ?"#,
            run.subject.content.to_string(),
            run.subject.repo.as_str(),
            run.change,
            CHANGES_WITH_THE_SAME_CONTENT
        );
        for twin in twins.fetch_all(self.db()).await? {
            related.changes.insert(twin.change);
            related.pages.insert(twin.page);
        }
        Ok(related)
    }

    /// Those on the run's own change, and on `others` unless their decider had a hand in this one.
    async fn decisions_for(
        &mut self,
        run: &RunRow,
        others: &BTreeSet<ChangeId>,
    ) -> Result<Vec<PastDecision>> {
        let rows = select_entries!(
            "decision JOIN entry USING (seq)
             WHERE change IN (SELECT value FROM json_each(?2) UNION SELECT ?1) AND (decision.change = ?1 OR NOT EXISTS (
                SELECT 1 FROM account_identity JOIN contributor USING (identity)
                WHERE account = decider AND contributor.change = ?1
             )) ORDER BY entry.seq",
            run.change,
            json(others)
        );
        let partial = select_entries!(
            "run JOIN entry ON entry.run = run.id AND kind = 'ruled' WHERE change = ?",
            run.change
        );
        let mut entries: Vec<Entry<Decided>> = self.entries(rows, Texts::Omit).await?;
        entries.extend(self.entries(partial, Texts::Omit).await?);
        entries.sort_by_key(|entry| entry.seq);
        let mut decisions = Vec::new();
        for entry in entries {
            let (content, target) = self.reviewed_by(entry.run).await?;
            decisions.push(PastDecision {
                content,
                target,
                decided: entry.body,
            });
        }
        Ok(decisions)
    }
}
