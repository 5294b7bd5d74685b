//! Reading the overview's sums, and the runs behind them.

use std::{collections::BTreeMap, ops::RangeInclusive};

use jiff::Timestamp;
use rules::{
    RunId,
    overview::{Figure, Sums, Tally},
};
use sqlx::query;

use crate::{
    Reader, Result, RunRow,
    columns::{day, days_since, json, timestamp},
};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Period {
    pub repo: Option<String>,
    /// From the start of this UTC day.
    pub since: Option<Timestamp>,
    /// To the end of this UTC day. It needs `since`.
    pub until: Option<Timestamp>,
}

fn tally(count: i64, amount: i64, nano_usd: i64) -> Tally {
    Tally {
        count: count as u64,
        amount: amount as u64,
        nano_usd: nano_usd as u64,
    }
}

impl Reader {
    pub async fn sums(&mut self, period: &Period) -> Result<Sums> {
        let (first, last) = days_since(period.since);
        let last = period.until.map_or(last, day);
        let sums = query!(
            r#"SELECT figure AS "figure!", sum(count * term.value) AS "count!: i64", sum(amount * term.value) AS "amount!: i64",
                sum(nano_usd * term.value) AS "nano_usd!: i64"
               FROM json_each(?) AS term CROSS JOIN tally_total ON repo = term.key AND day BETWEEN ? AND ?
               GROUP BY figure HAVING sum(count * term.value) > 0"#,
            self.visible.terms(period.repo.as_deref()),
            first,
            last
        )
        .map(|row| (row.figure, tally(row.count, row.amount, row.nano_usd)));
        Ok(Sums(sums.fetch_all(self.db()).await?.into_iter().collect()))
    }

    /// These figures for each of `days`, by the day's start.
    pub async fn daily_sums(
        &mut self,
        repo: Option<&str>,
        days: RangeInclusive<Timestamp>,
        figures: &[Figure],
    ) -> Result<BTreeMap<Timestamp, Sums>> {
        let wanted = Vec::from_iter(day(*days.start()).max(0)..=day(*days.end()));
        let rows = query!(
            r#"SELECT day AS "day!", figure AS "figure!", sum(count * term.value) AS "count!: i64",
                sum(amount * term.value) AS "amount!: i64", sum(nano_usd * term.value) AS "nano_usd!: i64"
               FROM json_each(?) AS term CROSS JOIN json_each(?) AS days CROSS JOIN json_each(?) AS wanted
               CROSS JOIN tally_total ON (repo, day, figure) = (term.key, days.value, wanted.value) GROUP BY day, figure"#,
            self.visible.terms(repo),
            json(&wanted),
            json(Vec::from_iter(figures.iter().map(Figure::key)))
        );
        let mut days = BTreeMap::from_iter(
            wanted
                .iter()
                .map(|day| (timestamp(day * 86_400_000), Sums::default())),
        );
        for row in rows.fetch_all(self.db()).await? {
            let sums = days.entry(timestamp(row.day * 86_400_000)).or_default();
            sums.0
                .insert(row.figure, tally(row.count, row.amount, row.nano_usd));
        }
        Ok(days)
    }

    /// The runs behind one figure, newest first, each with its part of it.
    pub async fn tallied(
        &mut self,
        figure: &Figure,
        period: &Period,
        least_amount: u64,
        before: Option<RunId>,
        limit: u32,
    ) -> Result<Vec<(RunRow, Tally)>> {
        let repos = match self.visible.repos(period.repo.as_deref()) {
            Some(repos) => repos,
            None => json(self.every_repo().await?),
        };
        let rows = query!(
            r#"SELECT run, count, amount, nano_usd FROM tally
               WHERE repo IN (SELECT value FROM json_each(?)) AND figure = ? AND count + amount > 0 AND amount >= ? AND run < ?
                AND run >= (SELECT id FROM run WHERE opened_at >= ? ORDER BY opened_at, id LIMIT 1)
                 AND run <= (SELECT id FROM run WHERE opened_at < ? ORDER BY opened_at DESC, id DESC LIMIT 1)
               ORDER BY run DESC LIMIT ?"#,
            repos,
            figure.key(),
            least_amount as i64,
            before.map_or(i64::MAX, |run| run.0),
            period.since.map_or(0, |since| day(since) * 86_400_000),
            period
                .until
                .map_or(i64::MAX, |until| (day(until) + 1) * 86_400_000),
            limit
        );
        let rows = rows.fetch_all(self.db()).await?;
        let runs = self
            .rows(&Vec::from_iter(rows.iter().map(|row| row.run)))
            .await?;
        let tallies = rows
            .iter()
            .map(|row| tally(row.count, row.amount, row.nano_usd));
        Ok(runs.into_iter().zip(tallies).collect())
    }
}
