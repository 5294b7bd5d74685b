//! Reading the answers that runs count from: those they inherited, and their own.

use std::collections::HashMap;

use itertools::Itertools;
use rules::{Answer, Case, Receipt, RunId, Transcript};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;
use sqlx::{query_as, query_scalar};

use crate::{
    Entry, Result, Texts, View,
    event::{Answered, Started},
    record::decode,
};

const ANSWER: &str = "body -> 'answer'";

/// An answer without its prompt, which is most of its size.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct CallRecord {
    pub answer: Answer,
    pub receipt: Receipt,
}

impl View {
    /// Every answer that the run counts from.
    pub async fn transcript(&mut self, run: RunId, started: &Started, texts: Texts) -> Result<Vec<Answer>> {
        let recorded = self.answers(run, started, texts).await?.into_iter().map(|entry| entry.body);
        Ok(started.recalled.iter().cloned().chain(recorded).collect())
    }

    /// All that a recount of each run needs, without texts, in two queries. A run that never started is left out.
    pub async fn transcripts(&mut self, runs: &[RunId]) -> Result<HashMap<RunId, (Case, Transcript)>> {
        let starts = query_as(
            "SELECT * FROM entry WHERE seq IN (
                SELECT max(seq) FROM entry WHERE run IN (SELECT value FROM json_each(?)) AND kind = 'started' GROUP BY run
             )",
        );
        let starts = starts.bind(json!(runs).to_string()).fetch_all(self.db()).await?;
        let starts: Vec<Entry<Started>> = decode(self.db(), starts, Texts::Omit).await?;
        let inherited = starts.iter().flat_map(|start| &start.body.inherited).copied().collect_vec();
        let answers: Vec<Entry<Answer>> = self.answered(ANSWER, runs, &inherited, Texts::Omit).await?;

        let own = answers.iter().map(|entry| (entry.run, entry.seq)).into_group_map();
        let answers: HashMap<_, _> = answers.into_iter().map(|entry| (entry.seq, entry.body)).collect();
        let transcripts = starts.into_iter().filter_map(|Entry { run, body: started, .. }| {
            let seqs = own.get(&run).into_iter().flatten().chain(&started.inherited).sorted().dedup();
            let recorded = seqs.filter_map(|seq| answers.get(seq)).cloned();
            Some((run?, (started.case, started.recalled.into_iter().chain(recorded).collect())))
        });
        Ok(transcripts.collect())
    }

    /// Those that are entries of this ledger.
    pub async fn answers(&mut self, run: RunId, started: &Started, texts: Texts) -> Result<Vec<Entry<Answer>>> {
        self.answered(ANSWER, &[run], &started.inherited, texts).await
    }

    pub async fn calls(&mut self, run: RunId, started: &Started) -> Result<Vec<Entry<CallRecord>>> {
        self.answered("json_remove(body, '$.prompt')", &[run], &started.inherited, Texts::Load).await
    }

    /// One call of this run, with its prompt.
    pub async fn call(&mut self, run: RunId, seq: i64) -> Result<Option<Entry<Answered>>> {
        let seq =
            query_scalar("SELECT seq FROM entry WHERE seq = ? AND run = ? AND kind = 'answered'").bind(seq).bind(run.0);
        let seq = seq.fetch_optional(self.db()).await?;
        self.entry_at(seq, Texts::Load).await
    }

    async fn answered<T: DeserializeOwned>(
        &mut self,
        body: &'static str,
        runs: &[RunId],
        inherited: &[i64],
        texts: Texts,
    ) -> Result<Vec<Entry<T>>> {
        let sql = format!(
            "SELECT seq, at, kind, version, run, actor, {body} AS body, hash FROM entry WHERE seq IN (
                SELECT seq FROM entry WHERE run IN (SELECT value FROM json_each(?)) AND kind = 'answered'
                UNION ALL SELECT value FROM json_each(?)
             ) ORDER BY seq"
        );
        let rows = query_as(sqlx::AssertSqlSafe(sql)).bind(json!(runs).to_string()).bind(json!(inherited).to_string());
        let rows = rows.fetch_all(self.db()).await?;
        decode(self.db(), rows, texts).await
    }
}
