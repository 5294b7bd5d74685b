//! The scoreboard's tables. A run's facts are always the sum of its calls, its drills and its
//! scorecard.

use rules::{
    FindingId, RunId, VerdictKind,
    scoreboard::{Card, Count, Fact},
    verdict::Outcome,
};
use sqlx::{query, query_scalar};

use super::runs::Deriver;
use crate::{Event, Result, columns::json, event::Concluded};

/// One run in about twenty is drawn for a spot check, by its verdict's hash, which no author can
/// steer.
const SPOT_CHECK_BELOW: &str = "0d";
/// How far back a finding that is raised again is recognised.
const REVISIONS: u32 = 50;

/// A card, with what it was when loaded, so that only the difference is written.
pub(super) struct Loaded {
    pub run: RunId,
    pub stored: Card,
    pub card: Card,
}

impl Deriver<'_> {
    pub async fn score(&mut self, event: &Event, hash: &str) -> Result<()> {
        match event {
            Event::Answered(call) => {
                let has_failed_before = call.answer.reply.failure().is_some()
                    && self.has_earlier_non_vote(&call.answer.call.model).await?;
                self.add(
                    self.run,
                    Fact::of_call(&call.answer, &call.receipt, has_failed_before),
                )
                .await
            }
            Event::LookedUp(asked) => {
                let turn = &asked.turn;
                self.add(
                    self.run,
                    Fact::of_turn(&turn.call.model, turn.looked.len(), &asked.receipt),
                )
                .await
            }
            Event::Concluded(concluded) => self.open_card(concluded, hash).await,
            Event::Tried(ballots) => {
                let (mut own, mut others) = self.cards(&[]).await?;
                if let Some(own) = &mut own {
                    for ballot in ballots {
                        own.card.add_trial(ballot);
                    }
                    // Trial seats may finish a later push first.
                    for other in &mut others {
                        own.card.follow(&mut other.card);
                    }
                }
                self.save(own.into_iter().chain(others)).await
            }
            Event::Drilled(drill) => {
                let facts = drill.results.iter().filter_map(|result| {
                    Some(drill.kind.count(result.reaction)?.once(&result.model))
                });
                self.add(self.run, facts.collect()).await
            }
            Event::Decided(decided) => self.decide(decided).await,
            Event::Labelled(label) => self.label(label).await,
            _ => Ok(()),
        }
    }

    /// Whether `model` has a non-vote in an earlier run of this content.
    async fn has_earlier_non_vote(&mut self, model: &str) -> Result<bool> {
        let found = query_scalar!(
        "SELECT other.id FROM run JOIN run AS other INDEXED BY run_by_content USING (content, repo)
             CROSS JOIN fact ON fact.run = other.id
             WHERE run.id = ?1 AND other.id < ?1 AND model = ?2 AND measure = ?3 AND count > 0 LIMIT 1",
        self.run.0, model, Count::NonVotes.to_string()
    );
        Ok(found.fetch_optional(&mut *self.db).await?.is_some())
    }

    async fn open_card(
        &mut self,
        Concluded { outcome, reused }: &Concluded,
        hash: &str,
    ) -> Result<()> {
        let (replaced, mut earlier) = self.cards(&[]).await?;
        let is_backtest = query_scalar!(
            r#"SELECT is_backtest AS "is: bool" FROM run WHERE id = ?"#,
            self.run.0
        );
        let is_backtest = is_backtest.fetch_one(&mut *self.db).await?;
        // One content is scored once, and its real review comes first.
        if is_backtest && replaced.is_some() {
            return Ok(());
        }
        let mut card = Card::new(outcome);
        if let Some(replaced) = replaced {
            self.add(replaced.run, negated(replaced.stored.facts()))
                .await?;
            card.replace(replaced.card);
        } else if let Some(truth) = self.labelled_truth().await? {
            // It was labelled under other prompts.
            card.label(Some(truth));
        }
        // A recount too: a seat that was down may only now repeat itself.
        for other in &mut earlier {
            card.follow(&mut other.card);
            other.card.hear_of(outcome);
        }
        self.save(earlier).await?;
        let mut holds = holds_caused(outcome);
        holds.retain(|hold| !reused && card.note_holder(&hold.model));

        self.execute(query!(
            "INSERT INTO scorecard SELECT id, repo, content, prompt_version, ?1 FROM run WHERE id = ?2
             ON CONFLICT DO UPDATE SET card = ?1, run = ?2",
            json(&card),
            self.run.0
        ))
        .await?;

        self.add(self.run, [card.facts(), holds].concat()).await?;
        if !reused
            && !is_backtest
            && outcome.verdict.kind() != VerdictKind::Hold
            && !outcome.parts.is_empty()
            && hash < SPOT_CHECK_BELOW
        {
            self.execute(query!("INSERT INTO spot_check VALUES (?)", self.run.0))
                .await?;
        }
        Ok(())
    }

    /// The card of this run's content, and those of its change's other contents, oldest first.
    ///
    /// A blocker follows its line into other changes, so the changes that `ruled_on` findings block
    /// are included.
    pub(super) async fn cards(
        &mut self,
        ruled_on: &[FindingId],
    ) -> Result<(Option<Loaded>, Vec<Loaded>)> {
        let rows = query!(
            r#"WITH own AS MATERIALIZED (SELECT change, content, repo, prompt_version FROM run WHERE id = ?1),
             related (change) AS (
                SELECT change FROM own
                UNION SELECT blocker.change FROM own, json_each(?3) CROSS JOIN blocker INDEXED BY blocker_by_finding
                    ON finding = value AND blocker.repo = own.repo
             )
             SELECT run AS "run!: i64", card AS "card!: String", true AS "is_own!: bool"
             FROM own JOIN scorecard USING (content, repo, prompt_version)
             UNION ALL SELECT run, card, false FROM scorecard WHERE run IN (
                SELECT DISTINCT scorecard.run
                FROM related CROSS JOIN run USING (change) CROSS JOIN scorecard USING (content, repo, prompt_version)
                WHERE run.content <> (SELECT content FROM own) ORDER BY scorecard.run DESC LIMIT ?2
             ) ORDER BY 1"#,
            self.run.0,
            REVISIONS,
            json(ruled_on)
        );
        let (mut own, mut others) = (None, Vec::new());
        for row in rows.fetch_all(&mut *self.db).await? {
            let card: Card = serde_json::from_str(&row.card)?;
            let loaded = Loaded {
                run: RunId(row.run),
                stored: card.clone(),
                card,
            };
            if row.is_own {
                own = Some(loaded)
            } else {
                others.push(loaded)
            }
        }
        Ok((own, others))
    }

    pub(super) async fn save(&mut self, cards: impl IntoIterator<Item = Loaded>) -> Result<()> {
        for Loaded { run, stored, card } in Vec::from_iter(cards) {
            if card != stored {
                self.execute(query!(
                    "UPDATE scorecard SET card = ? WHERE run = ?",
                    json(&card),
                    run.0
                ))
                .await?;
                self.add(run, [negated(stored.facts()), card.facts()].concat())
                    .await?;
            }
        }
        Ok(())
    }

    async fn add(&mut self, run: RunId, facts: Vec<Fact>) -> Result<()> {
        let facts = net(facts);
        if facts.is_empty() {
            return Ok(());
        }
        let facts = json(facts);
        self.execute(query!(
            "INSERT INTO fact SELECT ?1, value ->> 'model', value ->> 'measure', value ->> 'count', value ->> 'amount'
             FROM json_each(?2) WHERE true
             ON CONFLICT DO UPDATE SET count = count + excluded.count, amount = amount + excluded.amount",
            run.0,
            facts
        ))
        .await?;
        self.execute(query!(
            "INSERT INTO fact_total
             SELECT iif(scope.column1, '', repo), iif(scope.column2, -1, opened_at / 86400000), prompt_version,
                value ->> 'model', value ->> 'measure', value ->> 'count', value ->> 'amount'
             FROM run, (VALUES (0, 0), (0, 1), (1, 0), (1, 1)) AS scope, json_each(?2) WHERE run.id = ?1
             ON CONFLICT DO UPDATE SET count = count + excluded.count, amount = amount + excluded.amount",
            run.0,
            facts
        ))
        .await
    }
}

/// Without what cancels out, which is most of a card that has changed a little.
fn net(mut facts: Vec<Fact>) -> Vec<Fact> {
    facts.sort_by(|a, b| (&a.model, &a.measure).cmp(&(&b.model, &b.measure)));
    let sums = facts
        .chunk_by(|a, b| (&a.model, &a.measure) == (&b.model, &b.measure))
        .map(|same| Fact {
            count: same.iter().map(|fact| fact.count).sum(),
            amount: same.iter().map(|fact| fact.amount).sum(),
            ..same[0].clone()
        });
    sums.filter(|fact| (fact.count, fact.amount) != (0, 0))
        .collect()
}

fn negated(facts: Vec<Fact>) -> Vec<Fact> {
    facts
        .into_iter()
        .map(|fact| Fact {
            count: -fact.count,
            amount: -fact.amount,
            ..fact
        })
        .collect()
}

fn holds_caused(outcome: &Outcome) -> Vec<Fact> {
    // Running out of budget is not a seat's doing.
    let holds = outcome
        .verdict
        .holds()
        .iter()
        .filter(|hold| hold.reason != rules::verdict::HoldReason::Incomplete);
    let seats: std::collections::BTreeSet<_> = holds.flat_map(|hold| &hold.seats).collect();
    seats
        .into_iter()
        .map(|model| Count::HoldsCaused.once(model))
        .collect()
}
