//! Reading the scoreboard, its evidence, and the labels and cases that replay scores against.

use std::num::NonZeroU16;

use jiff::{SignedDuration, Timestamp};
use rules::{
    Digest, RunId, Text,
    scoreboard::{Card, Fact, Truth},
    settings::Model,
};
use sqlx::{query, query_as, query_scalar};

use crate::{
    Entry, Reader, Result, RunRow, Texts, Tx,
    columns::{day, days_since, parsed, timestamp},
    entry::select_entries,
    event::{CaseAdded, Drilled, Kind, Labelled},
    texts,
};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ScoreFilter {
    pub repo: Option<String>,
    /// From the start of this UTC day.
    pub since: Option<Timestamp>,
    pub prompt_version: Option<u32>,
}

/// How the last drill that someone asked for ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LastDrill {
    pub at: Timestamp,
    /// The run that it was made from, or why there was none.
    pub result: std::result::Result<RunId, String>,
}

impl ScoreFilter {
    /// A moment in the first of the last so many days, today included.
    pub fn first_of_last(days: NonZeroU16) -> Timestamp {
        Timestamp::now() - SignedDuration::from_hours(24 * i64::from(days.get() - 1))
    }
}

impl Reader {
    pub async fn totals(&mut self, filter: &ScoreFilter) -> Result<Vec<Fact>> {
        let (first, last) = days_since(filter.since);
        let totals = query_as!(
            Fact,
            r#"SELECT model AS "model!: String", measure AS "measure!", sum(count * term.value) AS "count!: i64",
                sum(amount * term.value) AS "amount!: i64"
               FROM json_each(?1) AS term CROSS JOIN fact_total ON repo = term.key
               WHERE day BETWEEN ?2 AND ?3 AND (?4 IS NULL OR prompt_version = ?4)
               GROUP BY model, measure HAVING sum(count * term.value) <> 0 OR sum(amount * term.value) <> 0"#,
            self.visible.terms(filter.repo.as_deref()),
            first,
            last,
            filter.prompt_version
        );
        Ok(totals.fetch_all(self.db()).await?)
    }

    /// Canary results by how many whole weeks ago they were, for the last `weeks`.
    pub async fn canaries_by_week(
        &mut self,
        filter: &ScoreFilter,
        weeks: u32,
    ) -> Result<Vec<(u32, Fact)>> {
        let weeks = query!(
            r#"SELECT (?2 - day) / 7 AS "ago!: u32", model AS "model!", measure AS "measure!", sum(count * term.value) AS "count!: i64"
               FROM json_each(?1) AS term CROSS JOIN fact_total INDEXED BY canary_total
               WHERE repo = term.key AND day > ?2 - 7 * ?3 AND day <= ?2 AND (?4 IS NULL OR prompt_version = ?4)
                AND measure IN ('canaries_killed', 'canaries_nodded') GROUP BY 1, model, measure"#,
            self.visible.terms(filter.repo.as_deref()), day(self.now()), weeks, filter.prompt_version
        )
        .map(|row| (row.ago, Fact { model: row.model.into(), measure: row.measure, count: row.count, amount: 0 }));
        Ok(weeks.fetch_all(self.db()).await?)
    }

    /// One model's totals over these runs.
    pub async fn totals_in(&mut self, runs: &[RunId], model: &str) -> Result<Vec<Fact>> {
        let runs = self.visible_among(runs).await?;

        let totals = query_as!(
            Fact,
            r#"SELECT model AS "model!: String", measure AS "measure!", sum(count) AS "count!: i64", sum(amount) AS "amount!: i64"
               FROM json_each(?) CROSS JOIN fact ON run = value WHERE model = ? GROUP BY measure"#,
            runs,
            model
        );
        Ok(totals.fetch_all(self.db()).await?)
    }

    /// The latest `runs` on which both were asked for a ballot, newest first.
    pub async fn shared_runs(&mut self, [a, b]: [&Model; 2], runs: u32) -> Result<Vec<RunId>> {
        if let Some(repos) = self.visible.repos(None) {
            return self.shared_runs_in(&repos, [a, b], runs as usize).await;
        }
        let shared = query_scalar!(
            r#"SELECT run AS "run!: i64" FROM fact AS own WHERE model = ?1 AND measure = 'ballots' AND count > 0
                AND EXISTS (SELECT 1 FROM fact WHERE run = own.run AND model = ?2 AND measure IN ('ballots', 'asked') AND count > 0)
               UNION SELECT run FROM fact AS own WHERE model = ?1 AND measure = 'asked' AND count > 0
                AND EXISTS (SELECT 1 FROM fact WHERE run = own.run AND model = ?2 AND measure IN ('ballots', 'asked') AND count > 0)
               ORDER BY 1 DESC LIMIT ?3"#,
            &**a,
            &**b,
            runs
        );
        self.run_ids(shared).await
    }

    /// A few hundred at a time, since SQLite would test every run of `repos` before it sorted them.
    async fn shared_runs_in(
        &mut self,
        repos: &str,
        [a, b]: [&Model; 2],
        most: usize,
    ) -> Result<Vec<RunId>> {
        let (mut shared, mut before) = (Vec::new(), i64::MAX);
        while shared.len() < most {
            let batch = query!(
                r#"SELECT min(id) AS "oldest: i64", json_group_array(id ORDER BY id DESC) FILTER (
                    WHERE EXISTS (SELECT 1 FROM fact WHERE run = id AND model = ?1 AND measure IN ('ballots', 'asked') AND count > 0)
                    AND EXISTS (SELECT 1 FROM fact WHERE run = id AND model = ?2 AND measure IN ('ballots', 'asked') AND count > 0)
                   ) AS "shared!: String"
                   FROM (SELECT id FROM run INDEXED BY run_by_repo WHERE repo IN (SELECT value FROM json_each(?3)) AND id < ?4
                    ORDER BY id DESC LIMIT 500)"#,
                &**a,
                &**b,
                repos,
                before
            );
            let batch = batch.fetch_one(self.db()).await?;
            let Some(oldest) = batch.oldest else { break };
            before = oldest;
            shared.extend(serde_json::from_str::<Vec<RunId>>(&batch.shared)?);
        }
        shared.truncate(most);
        Ok(shared)
    }

    /// How many of one measure a model has in each of `runs` that has any, in their order.
    pub async fn counts_in(
        &mut self,
        runs: &[RunId],
        model: &str,
        measure: &str,
    ) -> Result<Vec<(RunId, u64)>> {
        let runs = self.visible_among(runs).await?;
        let counts = query!(
            r#"SELECT run AS "run!", count AS "count!" FROM json_each(?) AS wanted CROSS JOIN fact ON run = wanted.value
               WHERE model = ? AND measure = ? AND count > 0 ORDER BY wanted.key"#,
            runs,
            model,
            measure
        );
        Ok(counts
            .map(|row| (RunId(row.run), row.count as u64))
            .fetch_all(self.db())
            .await?)
    }

    pub async fn last_drill(&mut self) -> Result<Option<LastDrill>> {
        let last = query!("SELECT at, run, problem FROM last_drill").map(|row| LastDrill {
            at: timestamp(row.at),
            result: row.run.map(RunId).ok_or(row.problem.unwrap_or_default()),
        });
        Ok(last.fetch_optional(self.db()).await?)
    }

    pub async fn prompt_versions(&mut self) -> Result<Vec<u32>> {
        let versions = query_scalar!(
            r#"SELECT DISTINCT prompt_version AS "version: u32" FROM fact_total WHERE repo = '' AND day = -1"#
        );
        Ok(versions.fetch_all(self.db()).await?)
    }

    /// The runs behind one number, newest first.
    pub async fn runs_behind(
        &mut self,
        model: &str,
        measure: &str,
        filter: &ScoreFilter,
        before: Option<RunId>,
        limit: u32,
    ) -> Result<Vec<RunRow>> {
        let behind = query_scalar!(
            "SELECT fact.run FROM fact INDEXED BY fact_by_measure CROSS JOIN run ON run.id = fact.run
             WHERE model = ?1 AND measure = ?2 AND count > 0 AND fact.run < ?3 AND (?4 IS NULL OR run.repo IN (SELECT value FROM json_each(?4)))
                AND opened_at >= ?5 AND (?6 IS NULL OR prompt_version = ?6) ORDER BY fact.run DESC LIMIT ?7",
            model,
            measure,
            before.map_or(i64::MAX, |run| run.0),
            self.visible.repos(filter.repo.as_deref()), filter.since.map_or(0, |since| day(since) * 86_400_000),
            filter.prompt_version,
            limit
        );
        self.rows_of(behind).await
    }

    /// The scorecard of this run's content.
    pub async fn card(&mut self, run: RunId) -> Result<Card> {
        if !self.hidden_among(&[run]).await?.is_empty() {
            return Ok(Card::default());
        }
        let card = query_scalar!(
            "SELECT card FROM run JOIN scorecard USING (content, repo, prompt_version) WHERE id = ?",
            run.0
        );
        let card = card.fetch_optional(self.db()).await?;
        Ok(card
            .as_deref()
            .map(serde_json::from_str)
            .transpose()?
            .unwrap_or_default())
    }

    pub async fn text(&mut self, digest: Digest) -> Result<Text> {
        let body = query_scalar!("SELECT body FROM text WHERE hash = ?", &digest.0[..])
            .fetch_optional(self.db())
            .await?;
        texts::joined(&digest.0, body.as_deref())
    }

    /// Without their calls.
    pub async fn drills(&mut self, run: RunId) -> Result<Vec<Entry<Drilled>>> {
        let rows = select_entries!(
            body = "json_set(body, '$.calls', json('[]'))",
            "entry WHERE run = ? AND kind = 'drilled' ORDER BY seq",
            run.0
        );
        self.entries(rows, Texts::Load).await
    }

    /// The latest label that someone gave this run.
    pub async fn label(&mut self, run: RunId) -> Result<Option<Entry<Labelled>>> {
        self.entry_of(run, Kind::Labelled, Texts::Load).await
    }

    /// Labelled runs, newest first.
    pub async fn truths(&mut self, repo: Option<&str>, limit: u32) -> Result<Vec<(RunRow, Truth)>> {
        let labels = query!(
            r#"SELECT label.run AS "run!", truth FROM label CROSS JOIN run ON run.id = label.run
               WHERE (?1 IS NULL OR run.repo IN (SELECT value FROM json_each(?1))) ORDER BY label.run DESC LIMIT ?2"#,
            self.visible.repos(repo),
            limit
        );
        let labels = labels.fetch_all(self.db()).await?;
        let runs = self
            .rows(&Vec::from_iter(labels.iter().map(|label| label.run)))
            .await?;
        runs.into_iter()
            .zip(labels)
            .map(|(run, label)| Ok((run, parsed(&label.truth)?)))
            .collect()
    }

    /// The newest that nobody has labelled. A confined view looks among the latest 2,000 of all, or
    /// one that has none would read them all.
    pub async fn spot_checks(&mut self, limit: u32) -> Result<Vec<RunRow>> {
        let newest = query_scalar!(
            r#"SELECT run AS "run!" FROM spot_check CROSS JOIN run ON run.id = run
               WHERE (?1 IS NULL OR repo IN (SELECT value FROM json_each(?1)))
                AND spot_check.run > iif(?1 IS NULL, 0, coalesce((SELECT run FROM spot_check ORDER BY run DESC LIMIT 1 OFFSET 2000), 0))
               ORDER BY spot_check.run DESC LIMIT ?2"#,
            self.visible.repos(None),
            limit
        );
        self.rows_of(newest).await
    }

    /// By name.
    pub async fn cases(&mut self) -> Result<Vec<CaseAdded>> {
        let cases = select_entries!("case_file JOIN entry USING (seq) ORDER BY name");
        Ok(self
            .entries(cases, Texts::Load)
            .await?
            .into_iter()
            .map(|entry| entry.body)
            .collect())
    }
}

impl Tx {
    pub async fn note_drill(&mut self, result: std::result::Result<RunId, String>) -> Result<()> {
        let (run, problem) = (result.as_ref().ok().map(|run| run.0), result.err());
        self.execute(query!(
            "INSERT OR REPLACE INTO last_drill VALUES (1, ?, ?, ?)",
            self.now().as_millisecond(),
            run,
            problem
        ))
        .await
    }
}
