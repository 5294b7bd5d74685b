//! The overview's tables, and which seats are failing.

use itertools::Itertools;
use rules::{
    Status, VerdictKind,
    overview::{CASES_REPO, Figure, Tally, Wait},
    people::{Decided, Decision},
    reading::{Answer, FailureCause, Receipt},
    settings::Model,
    verdict::{Outcome, Ruling},
};
use sqlx::{query, query_scalar};

use super::runs::Deriver;
use crate::{Event, Result, columns::json, event::Concluded};

type Tallies = Vec<(Figure, Tally)>;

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
        let rows = json(
            rows.map(|(figure, tally)| {
                serde_json::json!({
                    "figure": figure.key(),
                    "sum": figure.sum_key(*tally),
                    "count": tally.count,
                    "amount": tally.amount,
                    "nano_usd": tally.nano_usd,
                })
            })
            .collect_vec(),
        );
        self.execute(query!(
            "INSERT INTO tally SELECT repo, value ->> 'figure', run.id, value ->> 'count', value ->> 'amount', value ->> 'nano_usd'
             FROM run, json_each(?) WHERE run.id = ? AND repo <> ? AND NOT is_backtest ON CONFLICT DO UPDATE
             SET count = count + excluded.count, amount = amount + excluded.amount, nano_usd = nano_usd + excluded.nano_usd",
            rows,
            self.run.0,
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
            self.run.0,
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
        self.note_defects(outcome).await?;
        let fixed = outcome
            .all_rulings()
            .filter(|ruling| ruling.status == Status::Fixed);
        tallies.push(self.catch(fixed.map(id).collect()).await?);
        Ok(tallies)
    }

    async fn of_decision(&mut self, decided: &Decided) -> Result<Tallies> {
        let run = query!(
            "SELECT verdict, waiting_since FROM run JOIN change ON change.id = run.change WHERE run.id = ?",
            self.run.0
        );
        let run = run.fetch_one(&mut *self.db).await?;
        let upheld = decided
            .findings
            .iter()
            .filter(|(_, decision)| *decision != Decision::Overturn);
        let upheld = upheld
            .map(|(finding, _)| finding.0.to_string())
            .collect_vec();
        let mut tallies = Vec::new();
        match (
            run.verdict.and_then(|verdict| verdict.parse().ok()),
            run.waiting_since,
        ) {
            (Some(VerdictKind::Hold), Some(since)) => {
                tallies.push(self.waited(Wait::Decision, since))
            }
            (Some(VerdictKind::Block), _) if upheld.is_empty() => {
                tallies.extend(self.once_for_the_change(Figure::FalseBlocks).await?)
            }
            _ => {}
        }
        tallies.push(self.catch(upheld).await?);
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

    /// A new wording joins the defect of any that it is grouped with.
    async fn note_defects(&mut self, outcome: &Outcome) -> Result<()> {
        let blocking = outcome
            .all_rulings()
            .filter(|ruling| ruling.status == Status::Blocking);
        let groups = blocking
            .map(|ruling| (ruling.group, id(ruling)))
            .into_group_map();
        for (_, wordings) in groups.into_iter().sorted() {
            self.execute(query!(
                "INSERT OR IGNORE INTO defect (repo, finding, defect)
                 SELECT repo, value, coalesce((
                    SELECT min(defect) FROM defect WHERE repo = run.repo AND finding IN (SELECT value FROM json_each(?1))
                 ), ?1 ->> 0) FROM run, json_each(?1) WHERE run.id = ?2",
                json(wordings),
                self.run.0
            ))
            .await?;
        }
        Ok(())
    }

    /// Of the defects that these findings are wordings of, those that have blocked and are not yet counted.
    async fn catch(&mut self, findings: Vec<String>) -> Result<(Figure, Tally)> {
        if findings.is_empty() {
            return Ok((Figure::Caught, Tally::default()));
        }
        let newly = query!(
            "UPDATE defect SET caught = 1 WHERE NOT caught AND (repo, finding) IN (
                SELECT run.repo, defect FROM run CROSS JOIN json_each(?)
                CROSS JOIN defect ON (defect.repo, finding) = (run.repo, value) WHERE run.id = ?
             )",
            json(findings),
            self.run.0
        );
        let newly = newly.execute(&mut *self.db).await?.rows_affected();
        Ok((Figure::Caught, Tally::of(newly as usize)))
    }

    async fn note_health(&mut self, answer: &Answer) -> Result<()> {
        let model = &*answer.call.model;
        match answer.reply.failure().map(|failure| failure.cause) {
            None => self.execute(query!("DELETE FROM failing_seat WHERE model = ?", model)).await,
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

fn id(ruling: &Ruling) -> String {
    ruling.finding.id.0.to_string()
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
