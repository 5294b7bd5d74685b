//! Appeals, and decisions by someone other than the author.

mod eligibility;
mod retry;

pub use eligibility::Eligibility;
use eligibility::{why_closed, why_not};
use ledger::{Event, Notice, RunRow, Texts};
use rules::{
    FindingId, Outcome, RunId,
    limits::REASON_CHARS,
    people::{Appeal, Decided, Decision, Role},
    report::{Report, finding_label},
};
use serde::Deserialize;

use crate::{Actor, Error, Gate, Result, error::required, pulls, runs};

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

pub struct Inbox {
    pub total: i64,
    pub waiting: Vec<Waiting>,
}

pub struct Waiting {
    pub row: RunRow,
    pub eligibility: Eligibility,
}

impl Gate {
    /// Returns the appeal's number.
    pub async fn appeal(&self, actor: &Actor, run: RunId, reason: &str) -> Result<i64> {
        actor.require(Role::Service)?;
        self.record_appeal(actor.name(), actor.name().unwrap_or("command line").to_owned(), run, reason).await
    }

    /// `by` is the appellant's name, which is not an account's if they appealed on the forge.
    pub(crate) async fn record_appeal(
        &self,
        account: Option<&str>,
        by: String,
        run: RunId,
        reason: &str,
    ) -> Result<i64> {
        let reason = required("reason", reason, REASON_CHARS)?.into();
        let mut tx = self.ledger.write().await?;
        let row = runs::find(&mut tx, run).await?;
        let again = row.appealed.then(|| "This content has already been appealed.".to_owned());
        if let Some(refusal) = why_closed(&mut tx, &row).await?.or(again) {
            return Err(Error::Conflict(refusal));
        }
        let id = tx.append(Some(run), account, Event::Appealed(Appeal { by, reason })).await?;
        pulls::republish(&mut tx, &row).await?;
        self.announce_later(&mut tx, run, Notice::Appealed).await?;
        tx.commit().await?;
        self.leases.announce_work();
        Ok(id)
    }

    /// Every check is made inside the write, so two operators deciding at once yield one decision.
    pub async fn decide(&self, actor: &Actor, run: RunId, request: &DecisionRequest) -> Result<Report> {
        let mut tx = self.ledger.write().await?;
        let row = runs::find(&mut tx, run).await?;
        if let Some(refusal) = why_not(&mut tx, actor, &row).await? {
            return Err(Error::Forbidden(refusal));
        }
        let closed = why_closed(&mut tx, &row).await?;
        let (None, Some(concluded), Some(by)) = (&closed, tx.concluded(run, Texts::Omit).await?, actor.name()) else {
            return Err(Error::Conflict(closed.unwrap_or_default()));
        };
        let decided = Decided {
            by: by.to_owned(),
            decision: request.decision,
            reason: required("reason", &request.reason, REASON_CHARS)?.into(),
            findings: rulings(&concluded.body.outcome, request)?,
        };
        tx.append(Some(run), Some(by), Event::Decided(decided)).await?;
        pulls::republish(&mut tx, &row).await?;
        tx.commit().await?;
        self.leases.announce_work();
        self.report(actor, run).await
    }

    pub async fn inbox(&self, actor: &Actor, offset: u32, limit: u32) -> Result<Inbox> {
        actor.require(Role::Service)?;
        let mut view = self.ledger.read().await?;
        let mut waiting = Vec::new();
        for row in view.inbox(offset, limit).await? {
            waiting.push(Waiting { eligibility: Eligibility::of(&mut view, actor, &row).await?, row });
        }
        Ok(Inbox { total: view.inbox_size().await?, waiting })
    }

    pub async fn inbox_size(&self, actor: &Actor) -> Result<i64> {
        actor.require(Role::Service)?;
        Ok(self.ledger.read().await?.inbox_size().await?)
    }
}

/// A ruling on each finding that stands in the way.
fn rulings(outcome: &Outcome, request: &DecisionRequest) -> Result<Vec<(FindingId, Decision)>> {
    let open = outcome.rulings.iter().enumerate().filter(|(_, ruling)| ruling.status.is_open());
    let open: Vec<_> = open.map(|(index, ruling)| (finding_label(index), ruling.finding.id)).collect();
    for (index, FindingRuling { id, decision }) in request.findings.iter().enumerate() {
        let problem = if !open.iter().any(|(label, _)| label == id) {
            "is not a blocking or unresolved finding of this run"
        } else if request.findings[..index].iter().any(|earlier| earlier.id == *id) {
            "is ruled on twice"
        } else if request.decision.grants() && !decision.grants() {
            "is denied, so the change cannot go in; deny the whole, or rule otherwise on it"
        } else {
            continue;
        };
        return Err(Error::invalid("findings", format!("{} {problem}", rules::one_line(id, 20))));
    }
    let ruling = |label: &str| {
        request.findings.iter().find(|ruling| ruling.id == label).map_or(request.decision, |r| r.decision)
    };
    Ok(open.iter().map(|(label, finding)| (*finding, ruling(label))).collect())
}
