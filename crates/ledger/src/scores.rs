//! Reading the scoreboard, its evidence, and the labels and cases that replay scores against.

use jiff::Timestamp;
use rules::{
    Digest, Model, RunId, Text,
    scoreboard::{Card, Fact, Truth},
};
use sqlx::{query, query_as, query_scalar};

use crate::{
    Entry, Result, RunRow, Texts, View, day,
    event::{CaseAdded, Drilled, Kind, Labelled},
    parsed,
    record::decode,
    runs::select_runs,
    texts,
};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ScoreFilter {
    pub repo: Option<String>,
    /// From the start of this UTC day.
    pub since: Option<Timestamp>,
    pub prompt_version: Option<u32>,
}

type FactRow = (String, String, i64, i64);

fn fact((model, measure, count, amount): FactRow) -> Fact {
    Fact { model: model.as_str().into(), measure, count, amount }
}

impl View {
    pub async fn totals(&mut self, filter: &ScoreFilter) -> Result<Vec<Fact>> {
        let days = filter.since.map_or((-1, -1), |since| (day(since).max(0), i64::MAX));
        let rows = query_as(
            "SELECT model, measure, sum(count), sum(amount) FROM fact_total
             WHERE repo = ?1 AND day BETWEEN ?2 AND ?3 AND (?4 IS NULL OR prompt_version = ?4) GROUP BY model, measure",
        );
        let rows =
            rows.bind(filter.repo.as_deref().unwrap_or_default()).bind(days.0).bind(days.1).bind(filter.prompt_version);
        Ok(rows.fetch_all(self.db()).await?.into_iter().map(fact).collect())
    }

    /// Canary results by how many whole weeks ago they were, for the last `weeks`.
    pub async fn canaries_by_week(&mut self, filter: &ScoreFilter, weeks: u32) -> Result<Vec<(u32, Fact)>> {
        let rows = query_as(
            "SELECT (?2 - day) / 7 AS ago, model, measure, sum(count) FROM fact_total INDEXED BY canary_total
             WHERE repo = ?1 AND day > ?2 - 7 * ?3 AND day <= ?2 AND (?4 IS NULL OR prompt_version = ?4)
                AND measure IN ('canaries_killed', 'canaries_nodded') GROUP BY ago, model, measure",
        );
        let rows = rows
            .bind(filter.repo.as_deref().unwrap_or_default())
            .bind(day(self.now()))
            .bind(weeks)
            .bind(filter.prompt_version);
        let rows: Vec<(u32, String, String, i64)> = rows.fetch_all(self.db()).await?;
        Ok(rows.into_iter().map(|(ago, model, measure, count)| (ago, fact((model, measure, count, 0)))).collect())
    }

    /// The two models' totals over the latest `runs` on which both were asked for a ballot.
    pub async fn shared_totals(&mut self, [a, b]: [&Model; 2], runs: u32) -> Result<Vec<Fact>> {
        let rows = query_as(
            "SELECT model, measure, sum(count), sum(amount) FROM fact WHERE +model IN (?1, ?2) AND run IN (
                SELECT run FROM fact AS own WHERE model = ?1 AND measure = 'ballots' AND count > 0
                    AND EXISTS (SELECT 1 FROM fact WHERE run = own.run AND model = ?2 AND measure IN ('ballots', 'asked') AND count > 0)
                UNION SELECT run FROM fact AS own WHERE model = ?1 AND measure = 'asked' AND count > 0
                    AND EXISTS (SELECT 1 FROM fact WHERE run = own.run AND model = ?2 AND measure = 'asked')
                ORDER BY run DESC LIMIT ?3
             ) GROUP BY model, measure",
        );
        Ok(rows.bind(&**a).bind(&**b).bind(runs).fetch_all(self.db()).await?.into_iter().map(fact).collect())
    }

    pub async fn prompt_versions(&mut self) -> Result<Vec<u32>> {
        Ok(query_scalar("SELECT DISTINCT prompt_version FROM fact_total WHERE repo = '' AND day = -1")
            .fetch_all(self.db())
            .await?)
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
        let rows = query(select_runs!(
            "fact INDEXED BY fact_by_measure CROSS JOIN run ON run.id = fact.run",
            "WHERE model = ?1 AND measure = ?2 AND count > 0 AND fact.run < ?3 AND (?4 IS NULL OR run.repo = ?4)
                AND opened_at >= ?5 AND (?6 IS NULL OR prompt_version = ?6) ORDER BY fact.run DESC LIMIT ?7"
        ))
        .bind(model)
        .bind(measure)
        .bind(before.map_or(i64::MAX, |run| run.0))
        .bind(&filter.repo)
        .bind(filter.since.map_or(0, |since| day(since) * 86_400_000))
        .bind(filter.prompt_version)
        .bind(limit);
        rows.fetch_all(self.db()).await?.iter().map(RunRow::read).collect()
    }

    /// The scorecard of this run's content.
    pub async fn card(&mut self, run: RunId) -> Result<Card> {
        let card =
            query_scalar("SELECT card FROM run JOIN scorecard USING (content, repo, prompt_version) WHERE id = ?");
        let card: Option<String> = card.bind(run.0).fetch_optional(self.db()).await?;
        Ok(card.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default())
    }

    pub async fn text(&mut self, digest: Digest) -> Result<Text> {
        let body: Option<Vec<u8>> =
            query_scalar("SELECT body FROM text WHERE hash = ?").bind(&digest.0[..]).fetch_optional(self.db()).await?;
        texts::joined(&digest.0, body.as_deref())
    }

    /// Without their calls.
    pub async fn drills(&mut self, run: RunId) -> Result<Vec<Entry<Drilled>>> {
        let rows = query_as(
            "SELECT seq, at, kind, version, run, actor, json_set(body, '$.calls', json('[]')) AS body, hash
             FROM entry WHERE run = ? AND kind = 'drilled' ORDER BY seq",
        );
        let rows = rows.bind(run.0).fetch_all(self.db()).await?;
        decode(self.db(), rows, Texts::Load).await
    }

    /// The latest label that someone gave this run.
    pub async fn label(&mut self, run: RunId) -> Result<Option<Entry<Labelled>>> {
        self.entry_of(run, Kind::Labelled, Texts::Load).await
    }

    /// Labelled runs, newest first.
    pub async fn truths(&mut self, repo: Option<&str>, limit: u32) -> Result<Vec<(RunRow, Truth)>> {
        let rows = query(select_runs!(
            "label CROSS JOIN run ON run.id = label.run",
            "WHERE (?1 IS NULL OR run.repo = ?1) ORDER BY label.run DESC LIMIT ?2"
        ));
        let runs: Vec<_> =
            rows.bind(repo).bind(limit).fetch_all(self.db()).await?.iter().map(RunRow::read).collect::<Result<_>>()?;
        let ids = serde_json::json!(Vec::from_iter(runs.iter().map(|run| run.id))).to_string();
        let truths =
            query_scalar("SELECT truth FROM label WHERE run IN (SELECT value FROM json_each(?)) ORDER BY run DESC");
        let truths: Vec<String> = truths.bind(ids).fetch_all(self.db()).await?;
        runs.into_iter().zip(truths).map(|(run, truth)| Ok((run, parsed(&truth)?))).collect()
    }

    /// The newest that nobody has labelled.
    pub async fn spot_checks(&mut self, limit: u32) -> Result<Vec<RunRow>> {
        let rows = query(select_runs!(
            "spot_check CROSS JOIN run ON run.id = spot_check.run",
            "ORDER BY spot_check.run DESC LIMIT ?"
        ));
        rows.bind(limit).fetch_all(self.db()).await?.iter().map(RunRow::read).collect()
    }

    /// By name.
    pub async fn cases(&mut self) -> Result<Vec<CaseAdded>> {
        let rows =
            query_as("SELECT entry.* FROM case_file JOIN entry USING (seq) ORDER BY name").fetch_all(self.db()).await?;
        Ok(decode(self.db(), rows, Texts::Load).await?.into_iter().map(|entry| entry.body).collect())
    }
}
