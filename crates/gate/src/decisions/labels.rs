//! What people know about a run. A label scores the models, and never lets a change through.

use ledger::{Event, Labels, RunRow, Texts, event::Labelled};
use rules::{
    FindingId, RunId, limits::REASON_CHARS, people::Role, report::finding_label, scoreboard::Truth,
    verdict::Ruling,
};
use serde::Deserialize;

use crate::{Actor, Decisions, Error, Result, access, error::bounded};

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
    /// And of those whose label is withdrawn.
    pub withdraw: Vec<String>,
    /// Withdraws the label of the change itself.
    pub withdraw_truth: bool,
}

impl LabelRequest {
    fn read(&self, rulings: &[Ruling]) -> Result<Labelled> {
        let named = || self.real.iter().chain(&self.not_real).chain(&self.withdraw);
        let find = |field: &str, ids: &[String]| -> Result<Vec<FindingId>> {
            let one = |id: &String| {
                let index = (0..rulings.len()).find(|index| finding_label(*index) == *id);
                let index = index.filter(|_| {
                    named().filter(|other| *other == id).count()
                        == ids.iter().filter(|other| *other == id).count()
                });
                let problem = || {
                    format!(
                        "{} is no grounded finding of this run, or is in two lists",
                        rules::one_line(id, 20)
                    )
                };
                index
                    .map(|index| rulings[index].finding.id)
                    .ok_or_else(|| Error::invalid(field, problem()))
            };
            ids.iter().map(one).collect()
        };
        let not_real = find("not_real", &self.not_real)?
            .into_iter()
            .map(|id| (id, false));
        let real = find("real", &self.real)?.into_iter().map(|id| (id, true));
        if self.truth.is_none() && !self.withdraw_truth && named().next().is_none() {
            return Err(Error::invalid(
                "truth",
                "label the change, or one of its findings",
            ));
        }
        Ok(Labelled {
            truth: self.truth,
            findings: real.chain(not_real).collect(),
            withdrawn: find("withdraw", &self.withdraw)?,
            withdraws_truth: self.withdraw_truth && self.truth.is_none(),
            note: bounded("note", &self.note, REASON_CHARS)?.into(),
        })
    }
}

impl Decisions {
    /// Labels are of the run's content. A later one takes the place of an earlier one on the same thing.
    pub async fn label(&self, actor: &Actor, run: RunId, request: &LabelRequest) -> Result<()> {
        let (mut tx, row) = self.access.write_run(actor, Role::Operator, run).await?;
        let concluded = tx.concluded(run, Texts::Omit).await?;
        let concluded =
            concluded.ok_or_else(|| Error::conflict("This run has no verdict to label."))?;
        let rulings = &concluded.body.outcome.rulings;
        let label = request.read(rulings)?;
        let is_admission = request.truth != Some(Truth::Clean)
            && request.not_real.is_empty()
            && request.withdraw.is_empty()
            && !request.withdraw_truth;
        if !is_admission {
            access::require_impartial_labeller(&mut tx, actor, &row, &concluded.body.outcome)
                .await?;
        }
        let after = Labels::after(&tx.labels(&row).await?).with(&label);
        let is_real_and_serious = |ruling: &Ruling| {
            after.on(ruling.finding.id) == Some(true)
                && (ruling.finding.severity.is_serious() || ruling.status.is_open())
        };
        if let (Some(Truth::Clean), Some(index)) =
            (after.truth, rulings.iter().position(is_real_and_serious))
        {
            let id = finding_label(index);
            return Err(Error::invalid(
                "truth",
                format!(
                    "a change cannot be clean while its serious finding {id} is labelled real; label it defective, or change the label of {id}"
                ),
            ));
        }
        tx.append(Some(run), actor.name(), Event::Labelled(label))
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
