//! What people know about a run. A label scores the models, and never lets a change through.

use itertools::{Either, Itertools};
use ledger::{Event, Labels, RunRow, Texts, event::Labelled};
use rules::{
    RunId,
    limits::REASON_CHARS,
    people::Role,
    report::finding_label,
    scoreboard::{TrialFinding, Truth},
    verdict::{Outcome, Ruling},
};
use serde::Deserialize;

use super::{ruling_named, said_of};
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
    /// A wording that is not named shares what is said of its defect.
    fn read(&self, outcome: &Outcome, trials: &[TrialFinding]) -> Result<Labelled> {
        let lists = [
            ("real", &self.real, Some(true)),
            ("not_real", &self.not_real, Some(false)),
            ("withdraw", &self.withdraw, None),
        ];
        let mut named: Vec<(&Ruling, Option<bool>)> = Vec::new();
        let mut of_trials = Vec::new();
        for (field, ids, said) in lists {
            for id in ids {
                if let Some(trial) = trials.iter().find(|trial| trial.id == *id) {
                    of_trials.push((trial.finding, said));
                    continue;
                }
                let agrees = |ruling: &&Ruling| {
                    named
                        .iter()
                        .all(|(other, word)| other.finding.id != ruling.finding.id || *word == said)
                };
                let Some(ruling) = ruling_named(outcome, id).filter(agrees) else {
                    let problem = "is no grounded finding of this run, or is in two lists";
                    return Err(Error::invalid(
                        field,
                        format!("{} {problem}", rules::one_line(id, 20)),
                    ));
                };
                named.push((ruling, said));
            }
        }
        if self.truth.is_none() && !self.withdraw_truth && named.is_empty() && of_trials.is_empty()
        {
            return Err(Error::invalid(
                "truth",
                "label the change, or one of its findings",
            ));
        }
        let said = outcome
            .all_rulings()
            .filter_map(|ruling| Some((ruling.finding.id, said_of(ruling, &named)?)));
        let (findings, withdrawn) = said
            .chain(of_trials)
            .partition_map(|(id, said)| match said {
                Some(is_real) => Either::Left((id, is_real)),
                None => Either::Right(id),
            });
        Ok(Labelled {
            truth: self.truth,
            findings,
            withdrawn,
            withdraws_truth: self.withdraw_truth && self.truth.is_none(),
            note: bounded("note", &self.note, REASON_CHARS)?.into(),
        })
    }
}

impl Decisions {
    /// Labels are of the run's content. A later one takes the place of an earlier one on the same thing.
    pub async fn label(&self, actor: &Actor, run: RunId, request: &LabelRequest) -> Result<()> {
        let (mut tx, row) = self.access.write_run(actor, Role::Operator, run).await?;
        let Some(concluded) = tx.concluded(run, Texts::Omit).await? else {
            return Err(Error::conflict("This run has no verdict to label."));
        };
        let outcome = concluded.body.outcome;
        let trials = tx.card(run).await?.trial_findings(&outcome);
        let label = request.read(&outcome, &trials)?;
        // An outage's hold has no finding, and shares its content with the retry that has.
        let of_content = tx.rulings_on_content(&row).await?;
        let is_admission = request.truth != Some(Truth::Clean)
            && request.not_real.is_empty()
            && request.withdraw.is_empty()
            && !request.withdraw_truth;
        if !is_admission {
            access::require_impartial_labeller(&mut tx, actor, &row, &of_content).await?;
        }
        let after = Labels::after(&tx.labels(&row).await?).with(&label);
        let is_real_and_serious = |ruling: &Ruling| {
            after.on(ruling.finding.id) == Some(true)
                && (ruling.finding.severity.is_serious() || ruling.status.is_open())
        };
        let real_trial = trials
            .iter()
            .find(|trial| after.on(trial.finding) == Some(true))
            .map(|trial| trial.id.clone());
        let elsewhere = of_content
            .iter()
            .any(is_real_and_serious)
            .then(|| "of another run".to_owned());
        let real = outcome
            .rulings
            .iter()
            .position(is_real_and_serious)
            .map(finding_label)
            .or(real_trial)
            .or(elsewhere);
        if let (Some(Truth::Clean), Some(id)) = (after.truth, real) {
            return Err(Error::invalid(
                "truth",
                format!(
                    "a change cannot be clean while its serious finding {id} is labelled real; label it defective, or change that label"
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
