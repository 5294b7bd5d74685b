//! Whether a new run shares an earlier one's appeal and decision.

use itertools::Itertools;
use ledger::{RunRow, Texts, View, event::Opened};

use crate::Result;

/// A grant goes as far as an answer does: to the same target, or to the same commit, files and
/// documents. A denial goes everywhere, or a retarget would escape it.
pub(super) async fn of(view: &mut View, new: &Opened, into: &str) -> Result<u32> {
    let earlier = view.pull_runs_of(&new.subject).await?;
    let target = |run: &RunRow| run.pull.as_ref().map(|pull| pull.target.clone());
    let denied = earlier
        .iter()
        .find(|run| run.decision.is_some_and(|decision| !decision.grants()));
    let same_target = || {
        earlier
            .iter()
            .find(|run| target(run).as_deref() == Some(into))
    };
    if let Some(run) = denied.or_else(same_target) {
        return Ok(run.hearing());
    }
    let latest_of_each_target: Vec<_> = earlier.iter().unique_by(|run| target(run)).collect();
    for run in latest_of_each_target {
        let then = view.opened(run.id, Texts::Omit).await?.circumstances();
        if then.has_context_of(&new.circumstances()) {
            return Ok(run.hearing());
        }
    }
    Ok(earlier
        .iter()
        .map(|run| run.hearing() + 1)
        .max()
        .unwrap_or(0))
}
