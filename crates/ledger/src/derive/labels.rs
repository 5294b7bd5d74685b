//! What a decision or a label changes on the scoreboard.

use rules::{
    RunId,
    people::Decided,
    scoreboard::{Card, Statement, Truth},
};
use sqlx::{query, query_scalar};

use super::runs::Deriver;
use crate::{
    Result,
    columns::{json, parsed},
    event::Labelled,
};

impl Deriver<'_> {
    pub(super) async fn decide(&mut self, decided: &Decided) -> Result<()> {
        self.testify(|card| card.decide(decided)).await?;
        if decided.decision.grants() {
            self.note_pass().await?;
        }
        Ok(())
    }

    pub(super) async fn label(&mut self, label: &Labelled) -> Result<()> {
        let is_of_the_change = label.truth.is_some() || label.withdraws_truth;
        let given = label
            .findings
            .iter()
            .map(|&(finding, is_real)| Statement::label(finding, Some(is_real)));
        let withdrawn = label
            .withdrawn
            .iter()
            .map(|&finding| Statement::label(finding, None));
        let mut statements: Vec<_> = given.chain(withdrawn).collect();
        let truth = self.testify(|card| {
            if is_of_the_change {
                statements.extend(card.label(label.truth));
            }
            statements
        });
        let truth = truth.await?;
        if is_of_the_change {
            self.keep_truth(self.run, truth, label.truth.map(|_| self.seq))
                .await?;
        }
        Ok(())
    }

    /// Has `say` change the card of this run's content, and tells every card what it says of their
    /// findings. Gives what is then known of the content.
    async fn testify(
        &mut self,
        say: impl FnOnce(&mut Card) -> Vec<Statement>,
    ) -> Result<Option<Truth>> {
        let Some(mut own) = self.cards(&[]).await?.0 else {
            return Ok(None);
        };
        let statements = say(&mut own.card);
        own.card.hear(statements.iter().copied());
        let findings: Vec<_> = statements.iter().map(|said| said.finding).collect();
        let mut others = self.cards(&findings).await?.1;
        for other in &mut others {
            let its = statements
                .iter()
                .filter(|said| other.card.knows(said.finding));
            other.card.hear(Vec::from_iter(its.copied()));
        }
        let truth = own.card.truth;
        let cards = Vec::from_iter(others.into_iter().chain([own]));
        for changed in cards
            .iter()
            .filter(|loaded| loaded.card.truth != loaded.stored.truth)
        {
            let label = self.label_entry(changed.run).await?;
            self.keep_truth(changed.run, changed.card.truth, label)
                .await?;
        }
        let judged = Vec::from_iter(cards.iter().map(|loaded| &loaded.card));
        self.judge_defects(&findings, &judged).await?;
        self.save(cards).await?;
        Ok(truth)
    }

    /// The entry in which a person labelled the content of `run`.
    async fn label_entry(&mut self, run: RunId) -> Result<Option<i64>> {
        let seq = query_scalar!(
            "SELECT seq FROM run JOIN run AS other INDEXED BY run_by_content USING (content, repo)
             JOIN label ON label.run = other.id WHERE run.id = ?",
            run.0
        );
        Ok(seq.fetch_optional(&mut *self.db).await?.flatten())
    }

    /// What a person has labelled this run's content, on any of its runs.
    pub(super) async fn labelled_truth(&mut self) -> Result<Option<Truth>> {
        let truth = query_scalar!(
            "SELECT truth FROM run JOIN run AS other INDEXED BY run_by_content USING (content, repo)
             JOIN label ON label.run = other.id WHERE run.id = ? AND seq IS NOT NULL",
            self.run.0
        );
        truth
            .fetch_optional(&mut *self.db)
            .await?
            .as_deref()
            .map(parsed)
            .transpose()
    }

    /// A content has one, whichever of its runs was given it. `label` is its entry, unless what was said
    /// of its findings only implies it.
    async fn keep_truth(
        &mut self,
        run: RunId,
        truth: Option<Truth>,
        label: Option<i64>,
    ) -> Result<()> {
        let runs = query_scalar!(
            "SELECT other.id FROM run JOIN run AS other INDEXED BY run_by_content USING (content, repo) WHERE run.id = ?",
            run.0
        );
        let runs = json(runs.fetch_all(&mut *self.db).await?);
        self.execute(query!(
            "DELETE FROM spot_check WHERE run IN (SELECT value FROM json_each(?))",
            runs
        ))
        .await?;
        self.execute(query!(
            "DELETE FROM label WHERE run IN (SELECT value FROM json_each(?))",
            runs
        ))
        .await?;
        if let Some(truth) = truth {
            self.execute(query!(
                "INSERT INTO label VALUES (?, ?, ?)",
                run.0,
                truth.to_string(),
                label
            ))
            .await?;
        }
        Ok(())
    }
}
