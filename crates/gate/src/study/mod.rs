//! Learning about the models: trial seats, drills, labels, the scoreboard and replay.
//!
//! Invariant: all of this happens after a verdict, and none of it can change one.

mod aside;
mod cases;
mod drill;
mod estimate;
mod evidence;
mod labels;
mod replay;
mod scoreboard;
mod trial;

pub use cases::{CASES_REPO, NamedCase};
pub use estimate::Estimate;
pub use evidence::Evidence;
pub use labels::LabelRequest;
use ledger::{Entry, Texts, View, event::Concluded};
pub use replay::{Replay, Replayed, Specimen};
use rules::{Digest, Policy, RunId, settings::SeatRole};
pub use scoreboard::{Behind, Scoreboard};

use crate::{Gate, Result};

/// Whether a drill follows this verdict, and if so whether it is a reverse one. It is drawn from the verdict's hash.
fn drawn_drill(verdict: &Entry<Concluded>, policy: &Policy) -> Option<bool> {
    let [a, b, c, ..] = Digest::of(&verdict.hash).0;
    let is_drawn = f64::from(u16::from_be_bytes([a, b])) / 65_536.0 < policy.rule.canary_rate.into();
    (is_drawn && !verdict.body.reused).then_some(c % 3 == 0)
}

/// Whether there is anything to do after this run's verdict.
pub(crate) async fn is_due(view: &mut View, run: RunId, policy: &Policy) -> Result<bool> {
    let verdict = view.concluded(run, Texts::Omit).await?;
    Ok(policy.seated(SeatRole::Trial).next().is_some()
        || verdict.is_some_and(|verdict| drawn_drill(&verdict, policy).is_some()))
}

impl Gate {
    /// Has the trial seats review the run, and then, if `may_drill`, drills it at the rule's rate.
    /// Repeating it asks nothing twice.
    pub async fn study(&self, run: RunId, may_drill: bool) -> Result<()> {
        let mut view = self.ledger.read().await?;
        let row = crate::runs::find(&mut view, run).await?;
        let Some(verdict) = view.concluded(run, Texts::Omit).await? else { return Ok(()) };
        let (policy, is_drilled) = (view.policy(row.policy).await?, !view.drills(run).await?.is_empty());
        drop(view);
        self.try_out(&row, &policy, &verdict.body.outcome).await?;
        if let Some(is_reverse) = drawn_drill(&verdict, &policy).filter(|_| may_drill && !is_drilled) {
            self.drill_run(&row, &policy, is_reverse, Digest::of(format!("seed {}", verdict.hash))).await?;
        }
        Ok(())
    }
}
