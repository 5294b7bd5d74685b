//! Appending to the chain, and reading entries back.

use jiff::Timestamp;
use rules::{Digest, Hasher, RunId};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sqlx::{FromRow, SqliteConnection};

use crate::{
    Error, Event, Result, Texts, Tx, View, derive,
    event::{Kind, VERSION},
    texts, timestamp,
};

#[derive(Debug, Clone, PartialEq)]
pub struct Entry<T> {
    pub seq: i64,
    pub at: Timestamp,
    pub run: Option<RunId>,
    pub actor: Option<String>,
    pub hash: String,
    pub body: T,
}

/// An entry as it is stored.
#[derive(FromRow)]
pub(crate) struct Row {
    pub seq: i64,
    pub at: i64,
    pub kind: String,
    pub version: i64,
    pub run: Option<i64>,
    pub actor: Option<String>,
    pub body: String,
    pub hash: String,
}

impl Row {
    pub fn hash_after(&self, previous: &str) -> Digest {
        let header = json!([self.seq, self.at, self.kind, self.version, self.run, self.actor]);
        Hasher::default().field(previous).field(header.to_string()).field(&self.body).finish()
    }

    /// Makes the body that of a whole [`Event`], for a reader who does not know its kind.
    pub fn tagged(self) -> Self {
        Self { body: format!(r#"{{"kind":{},"body":{}}}"#, json!(self.kind), self.body), ..self }
    }

    pub fn with<T>(self, body: T) -> Entry<T> {
        Entry {
            seq: self.seq,
            at: timestamp(self.at),
            run: self.run.map(RunId),
            actor: self.actor,
            hash: self.hash,
            body,
        }
    }
}

impl Tx {
    /// Records `event`, stores its texts and brings the derived tables up to date. Returns the entry's number.
    pub async fn append(&mut self, run: Option<RunId>, actor: Option<&str>, event: Event) -> Result<i64> {
        let now = self.now();
        let mut body = serde_json::to_value(&event)?.get_mut("body").map(Value::take).unwrap_or_default();
        texts::store(self.db(), &mut body, now, |text| event.makes_lasting(text)).await?;

        let head: Option<(i64, String)> =
            sqlx::query_as("SELECT seq, hash FROM chain_head").fetch_optional(self.db()).await?;
        let (last, previous) = head.unwrap_or_default();
        let mut row = Row {
            seq: last + 1,
            at: now.as_millisecond(),
            kind: <&str>::from(Kind::from(&event)).to_owned(),
            version: VERSION,
            run: run.map(|run| run.0),
            actor: actor.map(str::to_owned),
            body: body.to_string(),
            hash: String::new(),
        };
        row.hash = row.hash_after(&previous).to_string();
        sqlx::query("INSERT INTO entry VALUES (?, ?, ?, ?, ?, ?, ?, ?)")
            .bind(row.seq)
            .bind(row.at)
            .bind(&row.kind)
            .bind(row.version)
            .bind(row.run)
            .bind(&row.actor)
            .bind(&row.body)
            .bind(&row.hash)
            .execute(self.db())
            .await?;
        derive::apply(self.db(), &row.with(event)).await?;
        Ok(last + 1)
    }
}

pub(crate) async fn decode<T: DeserializeOwned>(
    db: &mut SqliteConnection,
    rows: Vec<Row>,
    texts: Texts,
) -> Result<Vec<Entry<T>>> {
    if rows.iter().any(|row| row.version > VERSION) {
        return Err(Error::Newer);
    }
    let bodies: Vec<T> = match texts {
        Texts::Omit => rows.iter().map(|row| serde_json::from_str(&row.body)).collect::<serde_json::Result<_>>()?,
        Texts::Load => {
            let mut bodies = rows
                .iter()
                .map(|row| serde_json::from_str::<Value>(&row.body))
                .collect::<serde_json::Result<Value>>()?;
            texts::restore(db, &mut bodies).await?;
            serde_json::from_value(bodies)?
        }
    };
    Ok(rows.into_iter().zip(bodies).map(|(row, body)| row.with(body)).collect())
}

impl View {
    /// A run's latest entry of this kind.
    pub(crate) async fn entry_of<T: DeserializeOwned>(
        &mut self,
        run: RunId,
        kind: Kind,
        texts: Texts,
    ) -> Result<Option<Entry<T>>> {
        let query = sqlx::query_as("SELECT * FROM entry WHERE run = ? AND kind = ? ORDER BY seq DESC LIMIT 1")
            .bind(run.0)
            .bind(<&str>::from(kind));
        let rows = query.fetch_all(self.db()).await?;
        Ok(decode(self.db(), rows, texts).await?.pop())
    }

    pub(crate) async fn entry_at<T: DeserializeOwned>(
        &mut self,
        seq: Option<i64>,
        texts: Texts,
    ) -> Result<Option<Entry<T>>> {
        let Some(seq) = seq else { return Ok(None) };
        let rows = sqlx::query_as("SELECT * FROM entry WHERE seq = ?").bind(seq).fetch_all(self.db()).await?;
        Ok(decode(self.db(), rows, texts).await?.pop())
    }

    /// What people did, newest first.
    pub async fn actions(&mut self, before: Option<i64>, limit: u32) -> Result<Vec<Entry<Event>>> {
        let query = sqlx::query_as(
            "SELECT entry.* FROM action JOIN entry USING (seq) WHERE action.seq < ? ORDER BY action.seq DESC LIMIT ?",
        );
        let rows: Vec<Row> = query.bind(before.unwrap_or(i64::MAX)).bind(limit).fetch_all(self.db()).await?;
        decode(self.db(), rows.into_iter().map(Row::tagged).collect(), Texts::Load).await
    }
}
