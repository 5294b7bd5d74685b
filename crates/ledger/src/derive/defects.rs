//! Follows each defect that has blocked through its wordings, to count it as caught at most once.

use itertools::Itertools;
use rules::{
    FindingId, RunId, Status, VerdictKind,
    overview::Figure,
    scoreboard::{Card, is_caught, is_real},
    verdict::{Outcome, Ruling},
};
use sqlx::{query, query_scalar};

use super::runs::Deriver;
use crate::{Result, columns::json};

impl Deriver<'_> {
    /// Notes the wordings that a verdict blocks on, and which defects it finds fixed.
    pub(super) async fn follow_defects(&mut self, outcome: &Outcome) -> Result<()> {
        let blocking = outcome
            .all_rulings()
            .filter(|ruling| ruling.status == Status::Blocking);
        let groups = blocking.into_group_map_by(|ruling| ruling.group);
        for (_, group) in groups.into_iter().sorted_by_key(|(number, _)| *number) {
            let reworded = outcome
                .all_rulings()
                .filter(|earlier| group.iter().any(|new| new.rewords(earlier)));
            if self
                .note_defect(&ids(group.iter().copied()), &ids(reworded))
                .await?
            {
                self.hear_earlier_labels(&group).await?;
            }
        }

        // In this order, so that a defect with one wording fixed and another open is not fixed.
        let fixed = outcome
            .all_rulings()
            .filter(|ruling| ruling.status == Status::Fixed);
        let open = outcome
            .all_rulings()
            .filter(|ruling| ruling.status.is_open());
        self.set_fixed(&ids(fixed), true).await?;
        self.set_fixed(&ids(open), false).await?;

        if outcome.verdict.kind() == VerdictKind::Merge {
            self.note_pass().await?;
        }
        Ok(())
    }

    /// Joins `wordings` to the defect that any of them, or of those `reworded`, is known by. Returns whether it is a new one.
    async fn note_defect(&mut self, wordings: &[String], reworded: &[String]) -> Result<bool> {
        let known = self.defects_of(&[wordings, reworded].concat()).await?;
        let Some(defect) = known.first().or(wordings.first()) else {
            return Ok(false);
        };
        self.execute(query!(
            "INSERT INTO defect (repo, id, change) SELECT repo, ?, change FROM run WHERE id = ? AND NOT is_backtest
             ON CONFLICT DO UPDATE SET change = excluded.change",
            defect,
            self.run.0
        ))
        .await?;
        self.execute(query!(
            "INSERT OR IGNORE INTO wording SELECT repo, value, ? FROM run, json_each(?) WHERE run.id = ? AND NOT is_backtest",
            defect,
            json(wordings), self.run.0 )).await?;
        Ok(known.is_empty())
    }

    /// A finding may have been labelled while it only held the change.
    async fn hear_earlier_labels(&mut self, group: &[&Ruling]) -> Result<()> {
        let findings = group.iter().map(|ruling| ruling.finding.id).collect_vec();
        let (own, others) = self.cards(&findings).await?;
        let cards = others
            .iter()
            .chain(&own)
            .map(|loaded| &loaded.card)
            .collect_vec();
        self.judge_defects(&findings, &cards).await
    }

    /// The ids of the defects that these findings are wordings of.
    async fn defects_of(&mut self, findings: &[String]) -> Result<Vec<String>> {
        if findings.is_empty() {
            return Ok(Vec::new());
        }
        let defects = query_scalar!(
            "SELECT DISTINCT defect FROM run CROSS JOIN json_each(?)
             CROSS JOIN wording ON (wording.repo, finding) = (run.repo, value)
             WHERE run.id = ? AND NOT is_backtest ORDER BY defect",
            json(findings),
            self.run.0
        );
        Ok(defects.fetch_all(&mut *self.db).await?)
    }

    async fn set_fixed(&mut self, findings: &[String], is_fixed: bool) -> Result<()> {
        for defect in self.defects_of(findings).await? {
            self.execute(query!(
                "UPDATE defect SET is_fixed = ? WHERE id = ? AND repo = (SELECT repo FROM run WHERE id = ?)",
                is_fixed,
                defect,
                self.run.0
            ))
            .await?;
        }
        Ok(())
    }

    /// Notes that the change has passed, by a verdict or a decision, with whatever is fixed by now.
    pub(super) async fn note_pass(&mut self) -> Result<()> {
        let fixed = query_scalar!(
            r#"UPDATE defect SET has_passed = 1
               WHERE is_fixed AND NOT has_passed AND change = (SELECT change FROM run WHERE id = ?) RETURNING id AS "id!""#,
            self.run.0
        );
        for defect in fixed.fetch_all(&mut *self.db).await? {
            self.recount(&defect).await?;
        }
        Ok(())
    }

    /// Takes over what `cards` now say of the defects that these findings are wordings of.
    pub(super) async fn judge_defects(
        &mut self,
        findings: &[FindingId],
        cards: &[&Card],
    ) -> Result<()> {
        let findings = findings
            .iter()
            .map(|finding| finding.0.to_string())
            .collect_vec();
        for defect in self.defects_of(&findings).await? {
            let wordings = query_scalar!(
                r#"SELECT json_group_array(finding) AS "findings!: String" FROM wording
                   WHERE defect = ? AND repo = (SELECT repo FROM run WHERE id = ?)"#,
                defect,
                self.run.0
            );
            let wordings: Vec<FindingId> =
                serde_json::from_str(&wordings.fetch_one(&mut *self.db).await?)?;
            self.execute(query!(
                "UPDATE defect SET is_real = ? WHERE id = ? AND repo = (SELECT repo FROM run WHERE id = ?)",
                is_real(cards.iter().copied(), &wordings),
                defect,
                self.run.0
            ))
            .await?;
            self.recount(&defect).await?;
        }
        Ok(())
    }

    /// Counts a defect as caught in this run, or takes back its count, if either is due.
    async fn recount(&mut self, defect: &str) -> Result<()> {
        let row = query!(
            r#"SELECT repo, is_real AS "is_real: bool", has_passed AS "has_passed: bool", caught_in FROM defect
               WHERE id = ? AND repo = (SELECT repo FROM run WHERE id = ?)"#,
            defect,
            self.run.0
        );
        let row = row.fetch_one(&mut *self.db).await?;
        let caught_in = match (is_caught(row.is_real, row.has_passed), row.caught_in) {
            (true, None) => {
                self.adjust_count(self.run, &Figure::Caught, 1).await?;
                Some(self.run.0)
            }
            (false, Some(run)) => {
                self.adjust_count(RunId(run), &Figure::Caught, -1).await?;
                None
            }
            _ => return Ok(()),
        };
        self.execute(query!(
            "UPDATE defect SET caught_in = ? WHERE id = ? AND repo = ?",
            caught_in,
            defect,
            row.repo
        ))
        .await
    }
}

fn ids<'a>(rulings: impl Iterator<Item = &'a Ruling>) -> Vec<String> {
    rulings
        .map(|ruling| ruling.finding.id.0.to_string())
        .collect()
}
