//! What people know about a run. A label scores the models, and never lets a change through.

use ledger::{Event, RunRow, Texts, event::Labelled};
use rules::{RunId, limits::REASON_CHARS, people::Role, report::finding_label, scoreboard::Truth};
use serde::Deserialize;

use crate::{Actor, Decisions, Error, Result, error::bounded};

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

impl Decisions {
    /// A later label takes the place of an earlier one.
    pub async fn label(&self, actor: &Actor, run: RunId, request: &LabelRequest) -> Result<()> {
        let (mut tx, _) = self.access.write_run(actor, Role::Operator, run).await?;
        let concluded = tx.concluded(run, Texts::Omit).await?;
        let concluded =
            concluded.ok_or_else(|| Error::conflict("This run has no verdict to label."))?;
        let rulings = &concluded.body.outcome.rulings;
        let mut findings = Vec::new();
        for (field, ids, is_real) in [
            ("real", &request.real, true),
            ("not_real", &request.not_real, false),
        ] {
            for id in ids {
                let index = (0..rulings.len()).find(|index| finding_label(*index) == *id);
                let Some(index) = index.filter(|_| is_real || !request.real.contains(id)) else {
                    let problem = "is no grounded finding of this run, or is in both lists";
                    return Err(Error::invalid(
                        field,
                        format!("{} {problem}", rules::one_line(id, 20)),
                    ));
                };
                findings.push((rulings[index].finding.id, is_real));
            }
        }
        if request.truth.is_none() && findings.is_empty() {
            return Err(Error::invalid(
                "truth",
                "label the change, or one of its findings",
            ));
        }
        let note = bounded("note", &request.note, REASON_CHARS)?.into();
        tx.append(
            Some(run),
            actor.name(),
            Event::Labelled(Labelled {
                truth: request.truth,
                note,
                findings,
            }),
        )
        .await?;
        Ok(tx.commit().await?)
    }

    /// A random sample of merges and blocks, since appeals are a biased one.
    pub async fn spot_checks(&self, actor: &Actor) -> Result<Vec<RunRow>> {
        Ok(self
            .access
            .read(actor, Role::Service)
            .await?
            .spot_checks(SPOT_CHECKS_SHOWN)
            .await?)
    }
}
