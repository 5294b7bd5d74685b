//! Appeals, labels, and decisions by someone other than the author.

mod inbox;
mod labels;
mod retry;

use std::sync::Arc;

pub use inbox::{Inbox, InboxRow};
use itertools::Itertools;
pub use labels::LabelRequest;
use ledger::{Event, Notice, RunRow, Texts, Tx};
pub(crate) use retry::request_retry;
use rules::{
    FindingId, RunId,
    limits::REASON_CHARS,
    people::{Appeal, Decided, Decision, Role},
    report::{Report, finding_label},
    verdict::{HoldReason, Outcome, Ruling, Verdict},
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
        record_decision(&mut tx, actor, &row, request).await?;
        self.queue.commit(tx).await?;
        stored::report_of(&self.queue.ledger, run).await
    }
}

/// The outcome that `actor` may decide now, and their name.
async fn open_to<'a>(tx: &mut Tx, actor: &'a Actor, run: &RunRow) -> Result<(Outcome, &'a str)> {
    require_decider(tx, actor, run).await?;
    let closed = why_closed(tx, run).await?;
    match (
        closed,
        tx.concluded(run.id, Texts::Omit).await?,
        actor.name(),
    ) {
        (None, Some(concluded), Some(by)) => Ok((concluded.body.outcome, by)),
        (closed, ..) => Err(Error::Conflict(closed.unwrap_or_default())),
    }
}

/// Decides a run. To grant one that has passed is to let its head in.
pub(crate) async fn record_decision(
    tx: &mut Tx,
    actor: &Actor,
    run: &RunRow,
    request: &DecisionRequest,
) -> Result<()> {
    let (outcome, by) = open_to(tx, actor, run).await?;
    let reason = required("reason", &request.reason, REASON_CHARS)?.into();
    let mut findings = rulings(&outcome, request)?;
    // What a person has already said of one defect stands, unless the request names that defect.
    let groups = Vec::from_iter(
        request
            .findings
            .iter()
            .filter_map(|named| Some(ruling_named(&outcome, &named.id)?.group)),
    );
    let is_named = |id| {
        outcome
            .all_rulings()
            .any(|ruling| ruling.finding.id == id && groups.contains(&ruling.group))
    };
    for (id, decision) in tx
        .partial_rulings(run)
        .await?
        .into_iter()
        .flat_map(|ruled| ruled.findings)
    {
        let ruled = findings.iter_mut().find(|(other, _)| *other == id);
        if let Some((_, unnamed)) = ruled.filter(|_| !is_named(id)) {
            *unnamed = decision;
        }
    }
    let event = if outcome.verdict == Verdict::Merge && request.decision.grants() {
        Event::LetIn {
            by: by.to_owned(),
            reason,
        }
    } else {
        Event::Decided(Decided {
            by: by.to_owned(),
            decision: request.decision,
            reason,
            findings,
        })
    };
    tx.append(Some(run.id), Some(by), event).await?;
    tasks::republish(tx, run).await
}

/// Rules on the one defect that `finding` is of, and returns how many others still wait for a
/// ruling. The last ruling decides the run, and so does any denial.
pub(crate) async fn record_ruling(
    tx: &mut Tx,
    actor: &Actor,
    run: &RunRow,
    finding: &FindingRuling,
    reason: &str,
) -> Result<usize> {
    let (outcome, by) = open_to(tx, actor, run).await?;
    let named = ruling_named(&outcome, &finding.id).filter(|ruling| ruling.status.is_open());
    let named = named.ok_or_else(|| Error::conflict("That finding is not open."))?;
    if finding.decision == Decision::Approve {
        return Err(Error::conflict(
            "A finding is overturned, accepted or denied, and not approved.",
        ));
    }
    let open = || {
        outcome
            .all_rulings()
            .filter(|ruling| ruling.status.is_open())
    };
    let wordings = open().filter(|ruling| ruling.group == named.group);
    let mut decided = Decided {
        by: by.to_owned(),
        decision: finding.decision,
        reason: required("reason", reason, REASON_CHARS)?.into(),
        findings: wordings
            .map(|ruling| (ruling.finding.id, finding.decision))
            .collect(),
    };
    let earlier = tx
        .partial_rulings(run)
        .await?
        .into_iter()
        .rev()
        .flat_map(|ruled| ruled.findings);
    let all = decided
        .findings
        .iter()
        .copied()
        .chain(earlier)
        .unique_by(|(id, _)| *id)
        .collect_vec();
    let unruled = open().filter(|ruling| all.iter().all(|(id, _)| *id != ruling.finding.id));
    let left = unruled.unique_by(|ruling| ruling.group).count();
    let is_final = left == 0 || !finding.decision.grants();
    let event = if is_final {
        decided.findings = all;
        Event::Decided(decided)
    } else {
        Event::Ruled(decided)
    };
    tx.append(Some(run.id), Some(by), event).await?;
    tasks::republish(tx, run).await?;
    Ok(if is_final { 0 } else { left })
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
    let is_held_otherwise = outcome.verdict == Verdict::Merge
        || outcome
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
