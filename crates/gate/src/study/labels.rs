//! What people know about a run. A label scores the models, and never lets a change through.

use ledger::{Event, RunRow, Texts, event::Labelled};
use rules::{RunId, limits::REASON_CHARS, people::Role, report::finding_label, scoreboard::Truth};
use serde::Deserialize;

use crate::{Actor, Error, Gate, Result, error::bounded};

const SPOT_CHECKS_SHOWN: u32 = 5;

#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields, default)]
pub struct LabelRequest {
    /// `defective` on a run that merged is a missed defect.
    pub truth: Option<Truth>,
    /// What the defect is, or why there is none.
    pub note: String,
    /// The ids, as in the report, of findings that are real.
    pub real: Vec<String>,
    /// And of those that are false.
    pub not_real: Vec<String>,
}

impl Gate {
    /// A later label takes the place of an earlier one.
    pub async fn label(&self, actor: &Actor, run: RunId, request: &LabelRequest) -> Result<()> {
        actor.require(Role::Operator)?;
        let mut tx = self.ledger.write().await?;
        crate::runs::find(&mut tx, run).await?;
        let concluded = tx
            .concluded(run, Texts::Omit)
            .await?
            .ok_or_else(|| Error::Conflict("This run has no verdict to label.".to_owned()))?;
        let rulings = &concluded.body.outcome.rulings;
        let mut findings = Vec::new();
        for (field, ids, is_real) in [("real", &request.real, true), ("not_real", &request.not_real, false)] {
            for id in ids {
                let index = (0..rulings.len())
                    .find(|index| finding_label(*index) == *id)
                    .filter(|_| is_real || !request.real.contains(id));
                let unknown = || {
                    Error::invalid(
                        field,
                        format!("{} is no grounded finding of this run, or is in both lists", rules::one_line(id, 20)),
                    )
                };
                findings.push((rulings[index.ok_or_else(unknown)?].finding.id, is_real));
            }
        }
        if request.truth.is_none() && findings.is_empty() {
            return Err(Error::invalid("truth", "label the change, or one of its findings"));
        }
        let note = bounded("note", &request.note, REASON_CHARS)?.into();
        tx.append(Some(run), actor.name(), Event::Labelled(Labelled { truth: request.truth, note, findings })).await?;
        Ok(tx.commit().await?)
    }

    /// A random sample of merges and blocks, since appeals are a biased one.
    pub async fn spot_checks(&self, actor: &Actor) -> Result<Vec<RunRow>> {
        actor.require(Role::Service)?;
        Ok(self.ledger.read().await?.spot_checks(SPOT_CHECKS_SHOWN).await?)
    }
}
