//! Reading the answers that runs count from: those they inherited, and their own.

use std::collections::HashMap;

use itertools::Itertools;
use rules::{
    RunId, VerdictKind,
    count::Case,
    reading::{Answer, Receipt, Transcript},
};
use serde::{Deserialize, de::DeserializeOwned};
use sqlx::{query, query_scalar};

use crate::{
    Entry, Reader, Result, RunRow, Texts,
    columns::{json, parsed},
    entry::select_entries,
    event::{Answered, Started},
};

/// Paths into the body of an `answered` entry.
const ANSWER: &str = "$.answer";
const WHOLE: &str = "$";

/// An answer without its prompt, which is most of its size.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct CallRecord {
    pub answer: Answer,
    pub receipt: Receipt,
}

impl Reader {
    /// The other runs on this content whose answers this one trusts, oldest first, each with its verdict.
    pub(crate) async fn siblings(
        &mut self,
        run: RunId,
    ) -> Result<Vec<(RunId, Option<VerdictKind>)>> {
        let candidates = query!(
            r#"SELECT other.id AS "id!", other.verdict
               FROM run JOIN run AS other INDEXED BY run_by_content USING (content, repo, prompt_version)
               WHERE run.id = ?1 AND other.id <> ?1 ORDER BY other.id"#,
            run.0
        );
        let candidates = candidates.fetch_all(self.db()).await?;
        if candidates.is_empty() {
            return Ok(Vec::new());
        }
        let now = self.opened(run, Texts::Omit).await?.circumstances();
        let mut siblings = Vec::new();
        for candidate in candidates {
            let id = RunId(candidate.id);
            if now.trusts(&self.opened(id, Texts::Omit).await?.circumstances()) {
                siblings.push((id, candidate.verdict.as_deref().map(parsed).transpose()?));
            }
        }
        Ok(siblings)
    }

    /// The entries of its siblings' answers that count again in `run`.
    pub async fn inheritance(&mut self, run: &RunRow) -> Result<Vec<i64>> {
        let (siblings, verdicts): (Vec<_>, Vec<_>) =
            self.siblings(run.id).await?.into_iter().unzip();
        // A backtest settles nothing, so it makes every failed call again.
        let last_verdict = verdicts.into_iter().flatten().rfind(|_| !run.is_backtest);
        let mut answers: Vec<Entry<Answer>> =
            self.answered(ANSWER, &siblings, &[], Texts::Omit).await?;
        answers.retain(|entry| entry.body.stands(last_verdict, run.decision.is_some()));
        Ok(answers.iter().map(|entry| entry.seq).collect())
    }

    /// Every answer that the run counts from.
    pub async fn transcript(
        &mut self,
        run: RunId,
        started: &Started,
        texts: Texts,
    ) -> Result<Vec<Answer>> {
        let recorded = self
            .answers(run, started, texts)
            .await?
            .into_iter()
            .map(|entry| entry.body);
        Ok(started.recalled.iter().cloned().chain(recorded).collect())
    }

    /// All that a recount of each run needs, without texts, in two queries. A run that never
    /// started is left out.
    pub async fn transcripts(
        &mut self,
        runs: &[RunId],
    ) -> Result<HashMap<RunId, (Case, Transcript)>> {
        let starts = select_entries!(
            "entry WHERE seq IN (
                SELECT max(seq) FROM entry WHERE run IN (SELECT value FROM json_each(?)) AND kind = 'started' GROUP BY run
             )",
            json(runs)
        );
        let starts: Vec<Entry<Started>> = self.entries(starts, Texts::Omit).await?;
        let inherited = starts
            .iter()
            .flat_map(|start| &start.body.inherited)
            .copied()
            .collect_vec();
        let answers: Vec<Entry<Answer>> =
            self.answered(ANSWER, runs, &inherited, Texts::Omit).await?;

        let own = answers
            .iter()
            .map(|entry| (entry.run, entry.seq))
            .into_group_map();
        let answers: HashMap<_, _> = answers
            .into_iter()
            .map(|entry| (entry.seq, entry.body))
            .collect();
        let transcripts = starts.into_iter().filter_map(
            |Entry {
                 run, body: started, ..
             }| {
                let seqs = own
                    .get(&run)
                    .into_iter()
                    .flatten()
                    .chain(&started.inherited)
                    .sorted()
                    .dedup();
                let recorded = seqs.filter_map(|seq| answers.get(seq)).cloned();
                Some((
                    run?,
                    (
                        started.case,
                        started.recalled.into_iter().chain(recorded).collect(),
                    ),
                ))
            },
        );
        Ok(transcripts.collect())
    }

    /// Those that are entries of this ledger.
    pub async fn answers(
        &mut self,
        run: RunId,
        started: &Started,
        texts: Texts,
    ) -> Result<Vec<Entry<Answer>>> {
        self.answered(ANSWER, &[run], &started.inherited, texts)
            .await
    }

    pub async fn calls(&mut self, run: RunId, started: &Started) -> Result<Vec<Entry<CallRecord>>> {
        self.answered(WHOLE, &[run], &started.inherited, Texts::Load)
            .await
    }

    /// One call of this run, with its prompt.
    pub async fn call(&mut self, run: RunId, seq: i64) -> Result<Option<Entry<Answered>>> {
        let seq = query_scalar!(
            "SELECT seq FROM entry WHERE seq = ? AND run = ? AND kind = 'answered'",
            seq,
            run.0
        );
        let seq = seq.fetch_optional(self.db()).await?;
        self.entry_at(seq, Texts::Load).await
    }

    /// What is at `path` in each, without the prompt.
    async fn answered<T: DeserializeOwned>(
        &mut self,
        path: &str,
        runs: &[RunId],
        inherited: &[i64],
        texts: Texts,
    ) -> Result<Vec<Entry<T>>> {
        let rows = select_entries!(
            body = "iif(?1 = '$', json_remove(body, '$.prompt'), body -> ?1)",
            "entry WHERE seq IN (
                SELECT seq FROM entry WHERE run IN (SELECT value FROM json_each(?2)) AND kind = 'answered'
                UNION ALL SELECT value FROM json_each(?3)
             ) ORDER BY seq",
            path,
            json(runs),
            json(inherited)
        );
        self.entries(rows, texts).await
    }
}
