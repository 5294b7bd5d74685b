//! What the past gives a run as it starts: the answers already given, and the notebook's history.

use rules::{
    Charge,
    notebook::{History, Note, Page, Sketch},
    people::Decided,
};
use serde_json::json;
use sqlx::{query_as, query_scalar};

use crate::{Entry, Result, RunRow, Texts, View, day, record::decode};

/// The other runs on the content of run `?1`.
///
/// A submitter can invent the files and guidance that go with a diff, so a pull request trusts only the runs that were
/// for its own target, or on the same context.
macro_rules! same_content {
    () => {
        "(SELECT other.id, other.verdict,
            run.pull IS NULL OR other.pull ->> 'target' IS run.pull ->> 'target'
            OR 1 = (SELECT count(DISTINCT json_extract(body, '$.background.files', '$.background.documents'))
                    FROM entry WHERE entry.run IN (run.id, other.id) AND kind = 'opened') AS is_trusted
          FROM run JOIN run AS other INDEXED BY run_by_content USING (content, repo, prompt_version)
          WHERE run.id = ?1 AND other.id <> ?1)"
    };
}

impl View {
    /// The entries of the answers that other runs got on this content.
    ///
    /// Failed calls are left out, and so made again, unless the content has a verdict other than hold or a decision.
    pub async fn inheritance(&mut self, run: &RunRow) -> Result<Vec<i64>> {
        let answers = query_scalar(concat!(
            "WITH sibling AS MATERIALIZED (SELECT * FROM ",
            same_content!(),
            " WHERE is_trusted)
             SELECT seq FROM sibling JOIN entry ON entry.run = sibling.id AND kind = 'answered'
             WHERE body -> '$.answer.reply.failed' IS NULL OR ?2
                OR (SELECT verdict FROM sibling WHERE verdict IS NOT NULL ORDER BY id DESC LIMIT 1) <> 'hold'
             ORDER BY seq",
        ));
        Ok(answers.bind(run.id.0).bind(run.decision.is_some()).fetch_all(self.db()).await?)
    }

    pub async fn history(&mut self, run: &RunRow, sketch: &Sketch) -> Result<History> {
        let content = run.subject.content.to_string();
        let (before, latest): (Option<i64>, Option<i64>) = query_as(
            "SELECT max(seq) FILTER (WHERE run.id < (SELECT min(id) FROM run WHERE change = ?1 AND content = ?2)), max(seq)
             FROM run JOIN entry ON entry.run = run.id AND kind = 'noted' WHERE change = ?1 AND content <> ?2",
        )
        .bind(run.change)
        .bind(&content)
        .fetch_one(self.db())
        .await?;

        let decisions =
            query_as("SELECT entry.* FROM decision JOIN entry USING (seq) WHERE change = ? AND content <> ?");
        let decisions = decisions.bind(run.change).bind(&content).fetch_all(self.db()).await?;
        let decisions: Vec<Entry<Decided>> = decode(self.db(), decisions, Texts::Omit).await?;
        let rulings = decisions.into_iter().flat_map(|entry| entry.body.findings);
        let untrusted =
            query_scalar(concat!("SELECT EXISTS (SELECT 1 FROM ", same_content!(), " WHERE NOT is_trusted)"));
        let is_redrawn = untrusted.bind(run.id.0).fetch_one(self.db()).await?;
        Ok(History {
            before: self.page(before).await?,
            since: self.page(latest.filter(|_| latest != before)).await?,
            excused: rulings.filter(|(_, ruling)| ruling.grants()).map(|(finding, _)| finding).collect(),
            elsewhere: self.blockers_elsewhere(run, sketch, is_redrawn).await?,
            is_redrawn,
        })
    }

    pub async fn page_of(&mut self, run: rules::RunId) -> Result<Option<Page>> {
        Ok(self.entry_of(run, crate::event::Kind::Noted, Texts::Load).await?.map(|entry| entry.body))
    }

    async fn page(&mut self, seq: Option<i64>) -> Result<Option<Page>> {
        Ok(self.entry_at(seq, Texts::Load).await?.map(|entry| entry.body))
    }

    async fn blockers_elsewhere(&mut self, run: &RunRow, sketch: &Sketch, is_redrawn: bool) -> Result<Vec<Note>> {
        let candidates: Vec<(String, String, String, i64)> = query_as(
            "SELECT path, mark, finding, max(seq) FROM blocker
             WHERE repo = ? AND path IN (SELECT value FROM json_each(?)) AND (change <> ? OR ?) GROUP BY path, mark, finding",
        )
        .bind(&run.subject.repo)
        .bind(json!(Vec::from_iter(sketch.paths())).to_string())
        .bind(run.change)
        .bind(is_redrawn)
        .fetch_all(self.db())
        .await?;
        let mut notes = Vec::new();
        for (_, _, finding, seq) in candidates.into_iter().filter(|(path, mark, ..)| sketch.adds(path, mark)) {
            let open = self.page(Some(seq)).await?.into_iter().flat_map(|page| page.open);
            notes.extend(open.filter(|note| note.finding.id.0.to_string() == finding));
        }
        Ok(notes)
    }

    /// What has been spent today: in all, and on this author's changes.
    pub async fn spent_today(&mut self, author: &str) -> Result<(Charge, Charge)> {
        let (tokens, usd, own_tokens, own_usd): (f64, f64, f64, f64) = query_as(
            "SELECT total(tokens), total(usd), total(tokens) FILTER (WHERE author = ?1), total(usd) FILTER (WHERE author = ?1)
             FROM spend WHERE day = ?2",
        )
        .bind(author)
        .bind(day(self.now()))
        .fetch_one(self.db())
        .await?;
        Ok((Charge { tokens: tokens as u64, usd }, Charge { tokens: own_tokens as u64, usd: own_usd }))
    }
}
