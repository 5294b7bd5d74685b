//! Reading one run.

use jiff::Timestamp;
use rules::{
    Digest, RunId, Text, VerdictKind,
    change::Subject,
    people::{Appeal, Decided, Decision, Identity},
    pull::{MergeWait, PullRevision},
    reading::Usage,
    report::RunState,
    verdict::HoldReason,
};
use sqlx::{Sqlite, query, query::QueryScalar, query_scalar, sqlite::SqliteArguments};

use crate::{
    Entry, Error, Event, Prepared, Reader, Result, Texts, Tx,
    columns::{ChangeId, json, parsed, timestamp},
    entry::{decode_events, select_entries},
    event::{Concluded, Failed, Kind, Opened, Started},
    texts,
};

type SelectIds<'a> = QueryScalar<'a, Sqlite, i64, SqliteArguments>;

/// A run's summary, from the derived tables.
#[derive(Debug, Clone, PartialEq)]
pub struct RunRow {
    pub id: RunId,
    pub subject: Subject,
    pub title: Text,
    pub author: String,
    pub state: RunState,
    pub verdict: Option<VerdictKind>,
    pub hold_reasons: Vec<HoldReason>,
    pub reused: bool,
    pub appealed: bool,
    pub decision: Option<Decision>,
    pub files: u64,
    pub added: u64,
    pub removed: u64,
    pub usage: Usage,
    pub opened_at: Timestamp,
    pub finished_at: Option<Timestamp>,
    /// The newest run of the same change, which may be this one.
    pub latest_run: RunId,
    pub policy: Digest,
    pub prompt_version: u32,
    pub pull: Option<PullRevision>,
    /// The change's pull request is closed or merged.
    pub has_ended: bool,
    pub is_backtest: bool,
    /// The latest backtest that it is a part of, once that has ended.
    pub backtest: Option<i64>,
    pub is_outsider: bool,
    /// Why Empanel had not merged it when it last looked, though it had passed.
    pub merge_wait: Option<MergeWait>,
    /// Since when the change has been in the inbox, if it is.
    pub waiting_since: Option<Timestamp>,
    pub(crate) change: ChangeId,
}

impl RunRow {
    /// As in [`PullRevision::hearing`].
    pub fn hearing(&self) -> u32 {
        self.pull.as_ref().map_or(0, |pull| pull.hearing)
    }

    pub fn is_finished(&self) -> bool {
        self.finished_at.is_some()
    }
}

impl Reader {
    pub async fn run(&mut self, id: RunId) -> Result<Option<RunRow>> {
        Ok(self.rows(&[id.0]).await?.pop())
    }

    pub(crate) async fn run_ids(&mut self, select: SelectIds<'_>) -> Result<Vec<RunId>> {
        let ids = select.fetch_all(self.db()).await?;
        Ok(ids.into_iter().map(RunId).collect())
    }

    pub(crate) async fn rows_of(&mut self, select: SelectIds<'_>) -> Result<Vec<RunRow>> {
        let ids = select.fetch_all(self.db()).await?;
        self.rows(&ids).await
    }

    /// In the order of `ids`. Every list of runs is a query for ids, and then this.
    pub(crate) async fn rows(&mut self, ids: &[i64]) -> Result<Vec<RunRow>> {
        let rows = query!(
            r#"SELECT run.id AS "id!", run.change AS "change: ChangeId", run.repo, change.key, run.content, run.title, author, state,
                verdict, holds, is_backtest AS "is_backtest: bool", is_outsider AS "is_outsider: bool", merge_wait, waiting_since, backtest,
                reused AS "reused: bool", files, added, removed, calls, input_tokens, cached_tokens, output_tokens,
                known_usd, unpriced_calls, opened_at, finished_at, policy, prompt_version AS "prompt_version: u32", pull, latest_run, ended AS "ended: bool",
                text.body AS "title_body?", appeal.seq AS "appeal?", decision.decision AS "decision?"
               FROM json_each(?) AS wanted CROSS JOIN run ON run.id = wanted.value
               CROSS JOIN change ON change.id = run.change LEFT JOIN text ON text.hash = run.title
               LEFT JOIN appeal ON (appeal.change, appeal.content) = (run.change, decision_key)
               LEFT JOIN decision ON (decision.change, decision.content) = (run.change, decision_key)
               ORDER BY wanted.key"#,
            json(ids)
        );
        let mut runs = Vec::new();
        let rows = rows.fetch_all(self.db()).await?;
        for row in rows.into_iter().filter(|row| self.visible.shows(&row.repo)) {
            runs.push(RunRow {
                id: RunId(row.id),
                subject: Subject {
                    repo: row.repo.into(),
                    change: row.key.into(),
                    content: parsed(&row.content)?,
                },
                title: texts::joined(&row.title, row.title_body.as_deref())?,
                author: row.author,
                state: parsed(&row.state)?,
                verdict: row.verdict.as_deref().map(parsed).transpose()?,
                hold_reasons: serde_json::from_str(&row.holds)?,
                waiting_since: row.waiting_since.map(timestamp),
                reused: row.reused,
                appealed: row.appeal.is_some(),
                decision: row.decision.as_deref().map(parsed).transpose()?,
                files: row.files as u64,
                added: row.added as u64,
                removed: row.removed as u64,
                usage: Usage {
                    calls: row.calls as u64,
                    input_tokens: row.input_tokens as u64,
                    cached_tokens: row.cached_tokens as u64,
                    output_tokens: row.output_tokens as u64,
                    known_usd: row.known_usd,
                    unpriced_calls: row.unpriced_calls as u64,
                },
                opened_at: timestamp(row.opened_at),
                finished_at: row.finished_at.map(timestamp),
                latest_run: RunId(row.latest_run),
                policy: parsed(&row.policy)?,
                prompt_version: row.prompt_version,
                pull: row.pull.as_deref().map(serde_json::from_str).transpose()?,
                has_ended: row.ended,
                is_backtest: row.is_backtest,
                backtest: row.backtest,
                is_outsider: row.is_outsider,
                merge_wait: row.merge_wait.as_deref().map(parsed).transpose()?,
                change: row.change,
            });
        }
        Ok(runs)
    }

    /// The latest runs of the same change, newest first.
    pub async fn revisions(&mut self, of: &RunRow, limit: u32) -> Result<Vec<RunRow>> {
        let latest = query_scalar!(
            r#"SELECT id AS "id!" FROM run WHERE change = ? ORDER BY id DESC LIMIT ?"#,
            of.change,
            limit
        );
        self.rows_of(latest).await
    }

    pub async fn opened(&mut self, run: RunId, texts: Texts) -> Result<Opened> {
        self.body_of(run, Kind::Opened, texts)
            .await?
            .ok_or_else(|| Error::Damaged(format!("run {run} was never opened")))
    }

    pub async fn started(&mut self, run: RunId, texts: Texts) -> Result<Option<Started>> {
        self.body_of(run, Kind::Started, texts).await
    }

    pub async fn concluded(
        &mut self,
        run: RunId,
        texts: Texts,
    ) -> Result<Option<Entry<Concluded>>> {
        self.entry_of(run, Kind::Concluded, texts).await
    }

    pub async fn failed(&mut self, run: RunId) -> Result<Option<Failed>> {
        self.body_of(run, Kind::Failed, Texts::Omit).await
    }

    /// Every entry of the run, with its texts.
    pub async fn record_of(&mut self, run: RunId) -> Result<Vec<Entry<Event>>> {
        let entries = select_entries!("entry WHERE run = ? ORDER BY seq", run.0);
        let mut rows = entries.fetch_all(self.db()).await?;
        self.drop_hidden(&mut rows).await?;
        decode_events(self.db(), rows, Texts::Load).await
    }

    /// The appeal on this run's content, whichever run of the change it was made on.
    pub async fn appeal(&mut self, run: &RunRow) -> Result<Option<Entry<Appeal>>> {
        let seq = query_scalar!(
            "SELECT seq FROM run JOIN appeal ON (appeal.change, appeal.content) = (run.change, decision_key) WHERE id = ?",
            run.id.0
        );
        let seq = seq.fetch_optional(self.db()).await?;
        self.entry_at(seq, Texts::Load).await
    }

    pub async fn decision(&mut self, run: &RunRow) -> Result<Option<Entry<Decided>>> {
        let seq = query_scalar!(
            "SELECT seq FROM run JOIN decision ON (decision.change, decision.content) = (run.change, decision_key) WHERE id = ?",
            run.id.0
        );
        let seq = seq.fetch_optional(self.db()).await?;
        self.entry_at(seq, Texts::Load).await
    }

    /// The rulings on single defects of this run's content, oldest first.
    pub async fn partial_rulings(&mut self, run: &RunRow) -> Result<Vec<Decided>> {
        let rows = select_entries!(
        "run AS own JOIN run USING (change, decision_key) JOIN entry ON entry.run = run.id AND kind = 'ruled'
             WHERE own.id = ? ORDER BY seq",
        run.id.0
    );
        let entries = self.entries(rows, Texts::Load).await?;
        Ok(entries.into_iter().map(|entry| entry.body).collect())
    }

    /// Who asked for this run's head to be merged, with this content and into this target.
    pub async fn let_in_by(&mut self, run: &RunRow) -> Result<Option<String>> {
        let by = query_scalar!(
            r#"SELECT run.let_in_by AS "by!" FROM run AS own JOIN run USING (change, head, target, content)
               WHERE own.id = ? AND run.let_in_by IS NOT NULL"#,
            run.id.0
        );
        Ok(by.fetch_optional(self.db()).await?)
    }

    /// The decisions on any content of the change, newest first.
    pub async fn decisions(&mut self, run: &RunRow) -> Result<Vec<Entry<Decided>>> {
        let rows = select_entries!(
            "entry WHERE seq IN (SELECT seq FROM decision WHERE change = ?) ORDER BY seq DESC",
            run.change
        );
        self.entries(rows, Texts::Omit).await
    }

    /// Everyone who had a hand in any revision of the change.
    pub async fn contributors(&mut self, run: &RunRow) -> Result<Vec<Identity>> {
        let identities = query_scalar!(
            "SELECT identity FROM contributor WHERE change = ?",
            run.change
        );
        Ok(identities
            .fetch_all(self.db())
            .await?
            .into_iter()
            .map(Identity::from)
            .collect())
    }

    /// Unfinished runs of other contents of this change.
    pub async fn rivals(&mut self, subject: &Subject) -> Result<Vec<RunId>> {
        let ids = query_scalar!(
            r#"SELECT run.id AS "id!" FROM change JOIN run ON run.change = change.id
               WHERE change.repo = ? AND key = ? AND content <> ? AND finished_at IS NULL"#,
            subject.repo.as_str(),
            subject.change.as_str(),
            subject.content.to_string()
        );
        self.run_ids(ids).await
    }
}

impl Tx {
    /// `opened` is an [`Event::Opened`].
    pub async fn open_prepared_run(
        &mut self,
        actor: Option<&str>,
        opened: Prepared,
    ) -> Result<RunId> {
        let id = RunId(
            query_scalar!("SELECT coalesce(max(id), 0) + 1 FROM run")
                .fetch_one(self.db())
                .await?,
        );
        self.append_prepared(Some(id), actor, opened).await?;
        Ok(id)
    }
}
