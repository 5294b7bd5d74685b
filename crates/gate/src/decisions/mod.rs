//! Appeals, labels, and decisions by someone other than the author.

mod inbox;
mod labels;
mod retry;

use std::sync::Arc;

pub use inbox::{Inbox, InboxRow};
use itertools::Itertools;
pub use labels::LabelRequest;
use ledger::{Event, Notice, RunRow, Texts, Tx};
use rules::{
    FindingId, RunId,
    limits::REASON_CHARS,
    people::{Appeal, Decided, Decision, Role},
    report::{Report, finding_label},
    verdict::{HoldReason, Outcome, Ruling},
};
use serde::Deserialize;

use crate::{
    Access, Actor, Error, Result, Reviews,
    access::{require_decider, why_closed},
    error::required,
    queue::{Queue, tasks},
    stored,
};

#[derive(Debug, Clone, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DecisionRequest {
    pub decision: Decision,
    pub reason: String,
    /// Exceptions to `decision`. A change goes in only if no finding is denied.
    #[serde(default)]
    pub findings: Vec<FindingRuling>,
}

#[derive(Debug, Clone, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FindingRuling {
    /// As in the report, such as `F1`.
    pub id: String,
    pub decision: Decision,
}

pub struct Decisions {
    access: Arc<Access>,
    queue: Arc<Queue>,
    reviews: Arc<Reviews>,
}

impl Decisions {
    pub(crate) fn new(access: Arc<Access>, queue: Arc<Queue>, reviews: Arc<Reviews>) -> Self {
        Self {
            access,
            queue,
            reviews,
        }
    }

    /// Returns the appeal's number.
    pub async fn appeal(&self, actor: &Actor, run: RunId, reason: &str) -> Result<i64> {
        let reason = required("reason", reason, REASON_CHARS)?.into();
        let appeal = Appeal {
            by: actor.name().unwrap_or("command line").to_owned(),
            reason,
        };
        let (mut tx, row) = self.access.write_run(actor, Role::Service, run).await?;
        let id = record_appeal(&mut tx, actor.name(), &row, appeal).await?;
        self.queue.commit(tx).await?;
        Ok(id)
    }

    /// Every check is made inside the write, so two operators deciding at once yield one decision.
    pub async fn decide(
        &self,
        actor: &Actor,
        run: RunId,
        request: &DecisionRequest,
    ) -> Result<Report> {
        let (mut tx, row) = self.access.write_run(actor, Role::Service, run).await?;
        require_decider(&mut tx, actor, &row).await?;
        let closed = why_closed(&mut tx, &row).await?;
        let (None, Some(concluded), Some(by)) =
            (&closed, tx.concluded(run, Texts::Omit).await?, actor.name())
        else {
            return Err(Error::Conflict(closed.unwrap_or_default()));
        };
        let decided = Decided {
            by: by.to_owned(),
            decision: request.decision,
            reason: required("reason", &request.reason, REASON_CHARS)?.into(),
            findings: rulings(&concluded.body.outcome, request)?,
        };
        tx.append(Some(run), Some(by), Event::Decided(decided))
            .await?;
        tasks::republish(&mut tx, &row).await?;
        self.queue.commit(tx).await?;
        stored::report_of(&self.queue.ledger, run).await
    }
}

/// Someone who appeals on the forge has no `account`.
pub(crate) async fn record_appeal(
    tx: &mut Tx,
    account: Option<&str>,
    run: &RunRow,
    appeal: Appeal,
) -> Result<i64> {
    if let Some(refusal) = why_closed(tx, run).await? {
        return Err(Error::Conflict(refusal));
    }
    if run.appealed {
        return Err(Error::conflict("This content has already been appealed."));
    }
    let id = tx
        .append(Some(run.id), account, Event::Appealed(appeal))
        .await?;
    tasks::republish(tx, run).await?;
    tasks::announce(tx, run.id, Notice::Appealed).await?;
    Ok(id)
}

/// `id` is as in the report, such as `F1`.
fn ruling_named<'a>(outcome: &'a Outcome, id: &str) -> Option<&'a Ruling> {
    let index = (0..outcome.rulings.len()).find(|index| finding_label(*index) == id)?;
    outcome.rulings.get(index)
}

/// What is said of this wording, or else of another of its defect.
fn said_of<T: Copy>(ruling: &Ruling, named: &[(&Ruling, T)]) -> Option<T> {
    let in_group = named
        .iter()
        .filter(|(other, _)| other.group == ruling.group);
    let closest = in_group.find_or_first(|(other, _)| other.finding.id == ruling.finding.id);
    closest.map(|(_, said)| *said)
}

/// A ruling on each finding that stands in the way. One that is not named shares the ruling on its
/// defect.
fn rulings(outcome: &Outcome, request: &DecisionRequest) -> Result<Vec<(FindingId, Decision)>> {
    let mut named: Vec<(&Ruling, Decision)> = Vec::new();
    let has_open_finding = outcome.rulings.iter().any(|ruling| ruling.status.is_open());
    let mut decisions = request
        .findings
        .iter()
        .map(|ruling| ruling.decision)
        .chain([request.decision]);
    if has_open_finding && decisions.any(|decision| decision == Decision::Approve) {
        return Err(Error::invalid(
            "decision",
            "approve is for a hold with no open finding; overturn the findings, accept their risk, or deny",
        ));
    }
    for FindingRuling { id, decision } in &request.findings {
        let refusal =
            |problem| Error::invalid("findings", format!("{} {problem}", rules::one_line(id, 20)));
        let Some(ruling) = ruling_named(outcome, id).filter(|ruling| ruling.status.is_open())
        else {
            return Err(refusal(
                "is not a blocking or unresolved finding of this run",
            ));
        };
        if named
            .iter()
            .any(|(earlier, _)| earlier.finding.id == ruling.finding.id)
        {
            return Err(refusal("is ruled on twice"));
        }
        if request.decision.grants() && !decision.grants() {
            return Err(refusal(
                "is denied, so the change cannot go in; deny the whole, or rule otherwise on it",
            ));
        }
        named.push((ruling, *decision));
    }
    let open = outcome
        .all_rulings()
        .filter(|ruling| ruling.status.is_open());
    let ruled = open
        .map(|ruling| {
            (
                ruling.finding.id,
                said_of(ruling, &named).unwrap_or(request.decision),
            )
        })
        .collect_vec();
    let is_held_otherwise = outcome
        .verdict
        .holds()
        .iter()
        .any(|hold| hold.reason != HoldReason::Unresolved);
    if !request.decision.grants()
        && !is_held_otherwise
        && ruled.iter().all(|(_, decision)| decision.grants())
    {
        return Err(Error::invalid(
            "decision",
            "to deny the change, at least one finding must stand; overturn it or accept the risk instead",
        ));
    }
    Ok(ruled)
}
