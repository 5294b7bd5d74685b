//! Appending to the chain.

use rules::RunId;
use serde_json::Value;
use sqlx::query;

use crate::{
    Error, Event, Ledger, Result, Tx, derive,
    entry::Row,
    event::{Kind, VERSION},
    texts::NewTexts,
};

/// An event that has been serialised, with its texts taken out.
pub struct Prepared {
    event: Event,
    body: String,
    texts: NewTexts,
}

impl Prepared {
    pub(crate) fn new(event: Event) -> Result<Self> {
        let mut body = serde_json::to_value(&event)?
            .get_mut("body")
            .map(Value::take)
            .unwrap_or_default();
        let texts = NewTexts::take_from(&mut body);
        Ok(Self {
            event,
            body: body.to_string(),
            texts,
        })
    }
}

impl Ledger {
    /// Does the heavy part of appending a large event on a blocking thread. Call it before taking
    /// the writer.
    pub async fn prepare(&self, event: Event) -> Result<Prepared> {
        let mut prepared = blocking(|| Prepared::new(event)).await?;
        if prepared.texts.are_large() {
            let missing = prepared
                .texts
                .missing_from(&mut *self.readers.acquire().await?)
                .await?;
            return blocking(move || prepared.texts.compress(&missing).map(|()| prepared)).await;
        }
        Ok(prepared)
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let finished = tokio::task::spawn_blocking(work).await;
    finished.map_err(|error| Error::from(sqlx::Error::Io(error.into())))?
}

impl Tx {
    /// Records `event`, stores its texts and brings the derived tables up to date. Returns the
    /// entry's number.
    pub async fn append(
        &mut self,
        run: Option<RunId>,
        actor: Option<&str>,
        event: Event,
    ) -> Result<i64> {
        self.append_prepared(run, actor, Prepared::new(event)?)
            .await
    }

    pub async fn append_prepared(
        &mut self,
        run: Option<RunId>,
        actor: Option<&str>,
        prepared: Prepared,
    ) -> Result<i64> {
        let Prepared { event, body, texts } = prepared;
        let now = self.now();
        texts
            .store(self.db(), now, |text| event.makes_lasting(text))
            .await?;

        let head = query!("SELECT seq, hash FROM chain_head")
            .fetch_optional(self.db())
            .await?;
        let (last, previous) = head.map(|head| (head.seq, head.hash)).unwrap_or_default();
        let mut row = Row {
            seq: last + 1,
            at: now.as_millisecond(),
            kind: <&str>::from(Kind::from(&event)).to_owned(),
            version: VERSION,
            run: run.map(|run| run.0),
            actor: actor.map(str::to_owned),
            body,
            hash: String::new(),
        };
        row.hash = row.hash_after(&previous).to_string();
        self.execute(query!(
            "INSERT INTO entry VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            row.seq,
            row.at,
            row.kind,
            row.version,
            row.run,
            row.actor,
            row.body,
            row.hash
        ))
        .await?;
        derive::apply(self.db(), &row.with(event)).await?;
        Ok(last + 1)
    }
}
