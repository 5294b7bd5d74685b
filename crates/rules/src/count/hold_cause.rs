//! Why a run is held, and so what would end the hold.

use super::Case;
use crate::{
    reading::FailureCause,
    verdict::{HoldCause, HoldReason, Outcome},
};

/// Returns None unless the verdict is a hold. The first cause that applies is given, since only
/// once that is mended does it show whether a later one remains.
pub fn hold_cause(case: &Case, outcome: &Outcome) -> Option<HoldCause> {
    let holds = outcome.verdict.holds();
    if holds.is_empty() {
        return None;
    }
    let incomplete = holds
        .iter()
        .find(|hold| hold.reason == HoldReason::Incomplete);
    let rests_on_votes = holds.iter().any(|hold| !hold.needs_only_an_approval());
    let failures = || outcome.failed_calls().filter(|_| rests_on_votes);

    Some(match incomplete {
        _ if case.is_notebook_lost => HoldCause::NotebookLost,
        _ if case.has_crashed() => HoldCause::Crash,
        Some(hold) if hold.source_problem.is_some() => HoldCause::Outage,
        Some(hold) if !hold.seats.is_empty() => HoldCause::Budget,
        _ if failures().any(FailureCause::is_outage) => HoldCause::Outage,
        _ if failures().next().is_some() => HoldCause::UnreadableReply,
        _ => HoldCause::Review,
    })
}
