//! Reading one run.

use jiff::Timestamp;
use rules::{
    Digest, RunId, Subject, Text, Usage, VerdictKind,
    people::{Appeal, Decided, Decision, Identity},
    pull::PullRevision,
    report::RunState,
};
use serde::de::DeserializeOwned;
use sqlx::{Row as _, query, query_as, query_scalar, sqlite::SqliteRow};

use crate::{
    Entry, Error, Event, Result, Texts, Tx, View,
    event::{Concluded, Failed, Kind, Opened, Started},
    parsed,
    record::{Row, decode},
    texts, timestamp,
};

/// A run's summary, from the derived tables.
#[derive(Debug, Clone, PartialEq)]
pub struct RunRow {
    pub id: RunId,
    pub subject: Subject,
    pub title: Text,
    pub author: String,
    pub state: RunState,
    pub verdict: Option<VerdictKind>,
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
    pub pull: Option<PullRevision>,
    /// The change's pull request is closed or merged.
    pub has_ended: bool,
    pub(crate) change: i64,
}

/// The start of a query for [`RunRow`]s from `$from`, which must yield `run`.
macro_rules! select_runs {
    ($from:literal, $rest:literal) => {
        concat!(
            "SELECT run.*, change.key, change.latest_run, change.ended, text.body AS title_body, appeal.seq AS appeal, decision.decision FROM ",
            $from,
            " CROSS JOIN change ON change.id = run.change LEFT JOIN text ON text.hash = run.title
              LEFT JOIN appeal ON (appeal.change, appeal.content) = (run.change, run.content)
              LEFT JOIN decision ON (decision.change, decision.content) = (run.change, run.content) ",
            $rest
        )
    };
}
pub(crate) use select_runs;

impl RunRow {
    pub(crate) fn read(row: &SqliteRow) -> Result<Self> {
        Ok(Self {
            id: RunId(row.try_get("id")?),
            subject: Subject {
                repo: row.try_get("repo")?,
                change: row.try_get("key")?,
                content: parsed(row.try_get("content")?)?,
            },
            title: texts::joined(row.try_get("title")?, row.try_get("title_body")?)?,
            author: row.try_get("author")?,
            state: parsed(row.try_get("state")?)?,
            verdict: row.try_get::<Option<&str>, _>("verdict")?.map(parsed).transpose()?,
            reused: row.try_get("reused")?,
            appealed: row.try_get::<Option<i64>, _>("appeal")?.is_some(),
            decision: row.try_get::<Option<&str>, _>("decision")?.map(parsed).transpose()?,
            files: row.try_get("files")?,
            added: row.try_get("added")?,
            removed: row.try_get("removed")?,
            usage: Usage {
                calls: row.try_get("calls")?,
                input_tokens: row.try_get("input_tokens")?,
                cached_tokens: row.try_get("cached_tokens")?,
                output_tokens: row.try_get("output_tokens")?,
                known_usd: row.try_get("known_usd")?,
                unpriced_calls: row.try_get("unpriced_calls")?,
            },
            opened_at: timestamp(row.try_get("opened_at")?),
            finished_at: row.try_get::<Option<i64>, _>("finished_at")?.map(timestamp),
            latest_run: RunId(row.try_get("latest_run")?),
            policy: parsed(row.try_get("policy")?)?,
            pull: row.try_get::<Option<&str>, _>("pull")?.map(serde_json::from_str).transpose()?,
            has_ended: row.try_get("ended")?,
            change: row.try_get("change")?,
        })
    }

    pub fn is_finished(&self) -> bool {
        self.finished_at.is_some()
    }
}

impl View {
    pub async fn run(&mut self, id: RunId) -> Result<Option<RunRow>> {
        let row = query(select_runs!("run", "WHERE run.id = ?")).bind(id.0).fetch_optional(self.db()).await?;
        row.as_ref().map(RunRow::read).transpose()
    }

    /// The latest runs of the same change, newest first.
    pub async fn revisions(&mut self, of: &RunRow, limit: u32) -> Result<Vec<RunRow>> {
        let rows =
            query(select_runs!("run", "WHERE run.change = ? ORDER BY run.id DESC LIMIT ?")).bind(of.change).bind(limit);
        rows.fetch_all(self.db()).await?.iter().map(RunRow::read).collect()
    }

    pub async fn opened(&mut self, run: RunId, texts: Texts) -> Result<Opened> {
        let entry = self.entry_of(run, Kind::Opened, texts).await?;
        entry.map(|entry| entry.body).ok_or_else(|| Error::Damaged(format!("run {run} was never opened")))
    }

    pub async fn started(&mut self, run: RunId, texts: Texts) -> Result<Option<Started>> {
        Ok(self.entry_of(run, Kind::Started, texts).await?.map(|entry| entry.body))
    }

    pub async fn concluded(&mut self, run: RunId, texts: Texts) -> Result<Option<Entry<Concluded>>> {
        self.entry_of(run, Kind::Concluded, texts).await
    }

    pub async fn failed(&mut self, run: RunId) -> Result<Option<Failed>> {
        Ok(self.entry_of(run, Kind::Failed, Texts::Omit).await?.map(|entry| entry.body))
    }

    /// Every entry of the run, with its texts.
    pub async fn record_of(&mut self, run: RunId) -> Result<Vec<Entry<Event>>> {
        let rows: Vec<Row> =
            query_as("SELECT * FROM entry WHERE run = ? ORDER BY seq").bind(run.0).fetch_all(self.db()).await?;
        decode(self.db(), rows.into_iter().map(Row::tagged).collect(), Texts::Load).await
    }

    /// The appeal on this run's content, whichever run of the change it was made on.
    pub async fn appeal(&mut self, run: &RunRow) -> Result<Option<Entry<Appeal>>> {
        self.about_content("SELECT seq FROM appeal WHERE change = ? AND content = ?", run).await
    }

    pub async fn decision(&mut self, run: &RunRow) -> Result<Option<Entry<Decided>>> {
        self.about_content("SELECT seq FROM decision WHERE change = ? AND content = ?", run).await
    }

    async fn about_content<T: DeserializeOwned>(
        &mut self,
        sql: &'static str,
        run: &RunRow,
    ) -> Result<Option<Entry<T>>> {
        let seq =
            query_scalar(sql).bind(run.change).bind(run.subject.content.to_string()).fetch_optional(self.db()).await?;
        self.entry_at(seq, Texts::Load).await
    }

    /// Everyone who had a hand in any revision of the change.
    pub async fn contributors(&mut self, run: &RunRow) -> Result<Vec<Identity>> {
        let identities = query_scalar("SELECT identity FROM contributor WHERE change = ?").bind(run.change);
        let identities: Vec<String> = identities.fetch_all(self.db()).await?;
        Ok(identities.into_iter().map(Identity::from).collect())
    }

    /// Unfinished runs of other contents of this change.
    pub async fn rivals(&mut self, subject: &Subject) -> Result<Vec<RunId>> {
        let ids = query_scalar(
            "SELECT run.id FROM change JOIN run ON run.change = change.id
             WHERE change.repo = ? AND key = ? AND content <> ? AND finished_at IS NULL",
        );
        let ids = ids.bind(&subject.repo).bind(&subject.change).bind(subject.content.to_string());
        Ok(ids.fetch_all(self.db()).await?.into_iter().map(RunId).collect())
    }
}

impl Tx {
    pub async fn open_run(&mut self, actor: Option<&str>, opened: Opened) -> Result<RunId> {
        let id = RunId(query_scalar("SELECT coalesce(max(id), 0) + 1 FROM run").fetch_one(self.db()).await?);
        self.append(Some(id), actor, Event::Opened(Box::new(opened))).await?;
        Ok(id)
    }
}
