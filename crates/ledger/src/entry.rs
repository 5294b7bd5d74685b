//! An entry of the record, and reading it back.

use jiff::Timestamp;
use rules::{Digest, Hasher, RunId};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sqlx::{
    FromRow, Sqlite, SqliteConnection,
    query::Map,
    sqlite::{SqliteArguments, SqliteRow},
};

use crate::{
    Error, Event, Reader, Result, Texts,
    columns::timestamp,
    event::{Kind, VERSION},
    texts,
};

/// A checked query for the [`Row`]s of `$source`, which must yield `entry`. `body = …` selects a
/// part of each body.
macro_rules! select_entries {
    ($source:literal $(, $argument:expr)*) => {
        select_entries!(body = "body", $source $(, $argument)*)
    };
    (body = $body:literal, $source:literal $(, $argument:expr)*) => {
        sqlx::query_as!(
            $crate::entry::Row,
            r#"SELECT entry.seq AS "seq!", at AS "at!", kind AS "kind!", entry.version AS "version!", entry.run, actor,
                entry.hash AS "hash!", "# + $body + r#" AS "body!: String" FROM "# + $source
            $(, $argument)*
        )
    };
}
pub(crate) use select_entries;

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
        let header = json!([
            self.seq,
            self.at,
            self.kind,
            self.version,
            self.run,
            self.actor
        ]);
        Hasher::default()
            .field(previous)
            .field(header.to_string())
            .field(&self.body)
            .finish()
    }

    /// Makes the body that of a whole [`Event`], for a reader who does not know its kind.
    fn tagged(self) -> Self {
        Self {
            body: format!(r#"{{"kind":{},"body":{}}}"#, json!(self.kind), self.body),
            ..self
        }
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

async fn decode<T: DeserializeOwned>(
    db: &mut SqliteConnection,
    rows: Vec<Row>,
    texts: Texts,
) -> Result<Vec<Entry<T>>> {
    if rows.iter().any(|row| row.version > VERSION) {
        return Err(Error::Newer);
    }
    let bodies: Vec<T> = match texts {
        Texts::Omit => parse(&rows)?,
        Texts::Load => {
            let mut bodies = Value::Array(parse(&rows)?);
            texts::restore(db, &mut bodies).await?;
            serde_json::from_value(bodies)?
        }
    };
    Ok(rows
        .into_iter()
        .zip(bodies)
        .map(|(row, body)| row.with(body))
        .collect())
}

fn parse<T: DeserializeOwned>(rows: &[Row]) -> serde_json::Result<Vec<T>> {
    rows.iter()
        .map(|row| serde_json::from_str(&row.body))
        .collect()
}

/// For entries of any kind.
pub(crate) async fn decode_events(
    db: &mut SqliteConnection,
    rows: Vec<Row>,
    texts: Texts,
) -> Result<Vec<Entry<Event>>> {
    decode(db, rows.into_iter().map(Row::tagged).collect(), texts).await
}

impl Reader {
    /// Those that a `select_entries!` finds.
    pub(crate) async fn entries<T: DeserializeOwned>(
        &mut self,
        select: Map<'_, Sqlite, impl FnMut(SqliteRow) -> sqlx::Result<Row> + Send, SqliteArguments>,
        texts: Texts,
    ) -> Result<Vec<Entry<T>>> {
        let mut rows = select.fetch_all(self.db()).await?;
        self.drop_hidden(&mut rows).await?;
        decode(self.db(), rows, texts).await
    }

    /// Takes out the entries of runs in hidden repositories.
    pub(crate) async fn drop_hidden(&mut self, rows: &mut Vec<Row>) -> Result<()> {
        let runs = rows.iter().filter_map(|row| row.run.map(RunId));
        let hidden = self.hidden_among(&Vec::from_iter(runs)).await?;
        rows.retain(|row| row.run.is_none_or(|run| !hidden.contains(&RunId(run))));
        Ok(())
    }

    /// The body of [`Self::entry_of`].
    pub(crate) async fn body_of<T: DeserializeOwned>(
        &mut self,
        run: RunId,
        kind: Kind,
        texts: Texts,
    ) -> Result<Option<T>> {
        Ok(self
            .entry_of(run, kind, texts)
            .await?
            .map(|entry| entry.body))
    }

    /// A run's latest entry of this kind.
    pub(crate) async fn entry_of<T: DeserializeOwned>(
        &mut self,
        run: RunId,
        kind: Kind,
        texts: Texts,
    ) -> Result<Option<Entry<T>>> {
        let latest = select_entries!(
            "entry WHERE run = ? AND kind = ? ORDER BY seq DESC LIMIT 1",
            run.0,
            <&str>::from(kind)
        );
        Ok(self.entries(latest, texts).await?.pop())
    }

    pub(crate) async fn entry_at<T: DeserializeOwned>(
        &mut self,
        seq: Option<i64>,
        texts: Texts,
    ) -> Result<Option<Entry<T>>> {
        let Some(seq) = seq else { return Ok(None) };
        let select = select_entries!("entry WHERE seq = ?", seq);
        Ok(self.entries(select, texts).await?.pop())
    }

    /// What people did, newest first.
    pub async fn actions(&mut self, before: Option<i64>, limit: u32) -> Result<Vec<Entry<Event>>> {
        let before = before.unwrap_or(i64::MAX);
        let rows = if let Some(repos) = self.visible.repos(None) {
            let shown = select_entries!(
                "entry WHERE seq IN (
                    SELECT seq FROM action INDEXED BY action_by_repo
                    WHERE repo IN (SELECT value FROM json_each(?) UNION SELECT '') AND seq < ? ORDER BY seq DESC LIMIT ?
                 ) ORDER BY seq DESC",
                repos,
                before,
                limit
            );
            shown.fetch_all(self.db()).await?
        } else {
            let all = select_entries!(
                "action JOIN entry USING (seq) WHERE action.seq < ? ORDER BY action.seq DESC LIMIT ?",
                before,
                limit
            );
            all.fetch_all(self.db()).await?
        };
        decode_events(self.db(), rows, Texts::Load).await
    }
}
