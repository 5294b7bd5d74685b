//! The overview's tables, and which seats are failing.

use itertools::Itertools;
use rules::{
    RunId, VerdictKind,
    overview::{CASES_REPO, Figure, Tally, Wait},
    people::{Decided, Decision},
    reading::{Answer, FailureCause, Receipt},
    settings::Model,
};
use sqlx::{query, query_scalar};

use super::runs::Deriver;
use crate::{Event, Result, columns::json, event::Concluded};

type Tallies = Vec<(Figure, Tally)>;

#[derive(serde::Serialize)]
struct TallyRow {
    figure: String,
    /// The key of the total that it goes into.
    sum: String,
    count: i64,
    amount: u64,
    nano_usd: u64,
}

impl Deriver<'_> {
    pub async fn tally(&mut self, event: &Event) -> Result<()> {
        let tallies = match event {
            Event::Answered(call) => {
                self.note_health(&call.answer).await?;
                cost(
                    &call.answer.call.model,
                    call.answer.call.asked.kind(),
                    &call.receipt,
                )
            }
            Event::LookedUp(asked) => cost(
                &asked.turn.call.model,
                asked.turn.call.asked.kind(),
                &asked.receipt,
            ),
            Event::Drilled(drill) => drill
                .calls
                .iter()
                .flat_map(|call| cost(&call.answer.call.model, "drill", &call.receipt))
                .collect(),
            Event::Concluded(concluded) => self.of_verdict(concluded).await?,
            Event::Decided(decided) => self.of_decision(decided).await?,
            _ => return Ok(()),
        };
        let rows = tallies
            .iter()
            .filter(|(_, tally)| *tally != Tally::default());
        let rows = rows.map(|(figure, tally)| TallyRow {
            figure: figure.key(),
            sum: figure.sum_key(*tally),
            count: tally.count as i64,
            amount: tally.amount,
            nano_usd: tally.nano_usd,
        });
        self.add_tallies(self.run, &rows.collect_vec()).await
    }

    /// Adds to, or takes from, a figure that is a plain count.
    pub(super) async fn adjust_count(
        &mut self,
        run: RunId,
        figure: &Figure,
        count: i64,
    ) -> Result<()> {
        let row = TallyRow {
            figure: figure.key(),
            sum: figure.key(),
            count,
            amount: 0,
            nano_usd: 0,
        };
        self.add_tallies(run, &[row]).await
    }

    async fn add_tallies(&mut self, run: RunId, rows: &[TallyRow]) -> Result<()> {
        let rows = json(rows);
        self.execute(query!(
            "INSERT INTO tally SELECT repo, value ->> 'figure', run.id, value ->> 'count', value ->> 'amount', value ->> 'nano_usd'
             FROM run, json_each(?) WHERE run.id = ? AND repo <> ? AND NOT is_backtest ON CONFLICT DO UPDATE
             SET count = count + excluded.count, amount = amount + excluded.amount, nano_usd = nano_usd + excluded.nano_usd",
            rows,
            run.0,
            CASES_REPO
        ))
        .await?;
        self.execute(query!(
            "WITH own AS (SELECT repo, opened_at / 86400000 AS day FROM run WHERE id = ?2 AND repo <> ?3 AND NOT is_backtest)
             INSERT INTO tally_total SELECT repo, day, value ->> 'sum', value ->> 'count', value ->> 'amount', value ->> 'nano_usd'
             FROM (SELECT repo FROM own UNION ALL SELECT '' FROM own), (SELECT day FROM own UNION ALL SELECT -1), json_each(?1)
             WHERE true ON CONFLICT DO UPDATE
             SET count = count + excluded.count, amount = amount + excluded.amount, nano_usd = nano_usd + excluded.nano_usd",
            rows,
            run.0,
            CASES_REPO
        ))
        .await
    }

    async fn of_verdict(&mut self, Concluded { outcome, reused }: &Concluded) -> Result<Tallies> {
        let holds = outcome.verdict.holds().iter();
        let held = holds
            .flat_map(|hold| [None, Some(hold.reason)])
            .unique()
            .map(Figure::Held);
        let mut tallies = Vec::new();
        for figure in held.chain([Figure::Changes]).collect_vec() {
            tallies.extend(self.once_for_the_change(figure).await?);
        }
        if !reused {
            let opened = query_scalar!("SELECT opened_at FROM run WHERE id = ?", self.run.0);
            let opened = opened.fetch_one(&mut *self.db).await?;
            tallies.push(self.waited(Wait::Verdict, opened));
        }
        self.follow_defects(outcome).await?;
        Ok(tallies)
    }

    async fn of_decision(&mut self, decided: &Decided) -> Result<Tallies> {
        let run = query!(
            "SELECT verdict, waiting_since FROM run JOIN change ON change.id = run.change WHERE run.id = ?",
            self.run.0
        );
        let run = run.fetch_one(&mut *self.db).await?;
        let is_all_overturned = decided
            .findings
            .iter()
            .all(|(_, decision)| *decision == Decision::Overturn);
        let mut tallies = Vec::new();
        match (
            run.verdict.and_then(|verdict| verdict.parse().ok()),
            run.waiting_since,
        ) {
            (Some(VerdictKind::Hold), Some(since)) => {
                tallies.push(self.waited(Wait::Decision, since))
            }
            (Some(VerdictKind::Block), _) if is_all_overturned => {
                tallies.extend(self.once_for_the_change(Figure::FalseBlocks).await?)
            }
            _ => {}
        }

        Ok(tallies)
    }

    fn waited(&self, wait: Wait, since: i64) -> (Figure, Tally) {
        let millis = (self.at.as_millisecond() - since).max(0) as u64;
        (
            Figure::Waited(wait),
            Tally {
                amount: millis,
                ..Tally::of(1)
            },
        )
    }

    async fn once_for_the_change(&mut self, figure: Figure) -> Result<Option<(Figure, Tally)>> {
        let earlier = query_scalar!(
            "SELECT tally.run FROM run CROSS JOIN run AS other ON other.change = run.change
             CROSS JOIN tally ON (tally.repo, figure, tally.run) = (run.repo, ?, other.id) WHERE run.id = ? LIMIT 1",
            figure.key(),
            self.run.0
        );
        let earlier = earlier.fetch_optional(&mut *self.db).await?;
        Ok(earlier.is_none().then(|| (figure, Tally::of(1))))
    }

    async fn note_health(&mut self, answer: &Answer) -> Result<()> {
        let model = &*answer.call.model;
        match answer.reply.failure().map(|failure| failure.cause) {
            None => {
                self.execute(query!(
                    "DELETE FROM failing_seat WHERE model = ? AND NOT (SELECT is_backtest FROM run WHERE id = ?)",
                    model,
                    self.run.0
                ))
                .await
            }
            Some(FailureCause::OverBudget | FailureCause::NoSource) => Ok(()),
            Some(_) if answer.reply.was_asked_again() => Ok(()),
            Some(_) => {
                self.execute(query!(
                    "INSERT INTO failing_seat SELECT ?1, ?2, 1, ?3 FROM run WHERE id = ?4 AND NOT is_backtest
                     ON CONFLICT DO UPDATE SET times = times + 1, seq = ?3",
                    model,
                    self.at.as_millisecond(),
                    self.seq,
                    self.run.0
                ))
                .await
            }
        }
    }
}

fn cost(model: &Model, kind: impl ToString, Receipt { usage, .. }: &Receipt) -> Tallies {
    let tally = Tally {
        count: usage.calls,
        amount: usage.tokens(),
        nano_usd: (usage.known_usd * 1e9).round() as u64,
    };
    vec![
        (Figure::Cost, tally),
        (Figure::CostOfModel(model.clone()), tally),
        (Figure::CostOfKind(kind.to_string()), tally),
        (Figure::Unpriced, Tally::of(usage.unpriced_calls as usize)),
    ]
}
