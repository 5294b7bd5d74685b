//! Looks for rule values that would have done better on labelled runs.

use itertools::iproduct;

use super::Errors;
use crate::{
    Digest, Fraction, VerdictKind,
    count::{Case, recount},
    reading::Transcript,
    scoreboard::Truth,
    settings::{Policy, SeatRole},
};

/// Each half, the one chosen on and the one judged on, needs this many clean and this many
/// defective runs.
pub const LEAST_OF_EACH: usize = 8;

/// A recorded run that a person has labelled.
pub struct LabelledRun {
    pub content: Digest,
    pub truth: Truth,
    pub case: Case,
    /// The seats that it had, and the rule to count it under.
    pub policy: Policy,
    pub transcript: Transcript,
}

impl LabelledRun {
    fn under(&self, values: Option<Values>) -> (Truth, Option<VerdictKind>) {
        let mut policy = self.policy.clone();
        if let Some(values) = values {
            policy.rule.quorum = values.quorum;
            policy.rule.vote_confidence = values.vote_confidence;
            policy.rule.consensus_confidence = values.consensus_confidence;
        }
        let verdict = recount(&self.case, &policy, &self.transcript);
        (self.truth, verdict.map(|verdict| verdict.kind()))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Values {
    pub quorum: usize,
    pub vote_confidence: Fraction,
    pub consensus_confidence: Fraction,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Suggestion {
    TooFewLabels,
    /// Nothing did better on the half that it was chosen on, or what did failed to on the other.
    KeepCurrent,
    /// Both scores are from the runs that it was not chosen on.
    Try {
        values: Values,
        current: Errors,
        suggested: Errors,
    },
}

/// Chooses on half of `runs`, split by their content's hash, and judges the choice on the other
/// half.
pub fn suggest(runs: &[LabelledRun], seated: &Policy) -> Suggestion {
    let (chosen_on, judged_on): (Vec<_>, Vec<_>) =
        runs.iter().partition(|run| run.content.0[0] % 2 == 0);
    let has_enough = |half: &[&LabelledRun], truth| {
        half.iter().filter(|run| run.truth == truth).count() >= LEAST_OF_EACH
    };
    if !iproduct!([&chosen_on, &judged_on], [Truth::Clean, Truth::Defective])
        .all(|(half, truth)| has_enough(half, truth))
    {
        return Suggestion::TooFewLabels;
    }
    let total_cost =
        |half: &[&LabelledRun], values| half.iter().map(|run| cost(run.under(values))).sum::<u32>();
    let grid = iproduct!(
        2..=seated.seated(SeatRole::Voter).count(),
        [30, 50, 70],
        [50, 60, 70, 80, 90]
    );
    let grid = grid.map(|(quorum, vote, consensus)| Values {
        quorum,
        vote_confidence: Fraction::percent(vote),
        consensus_confidence: Fraction::percent(consensus),
    });
    let distance = |values: &Values| {
        let apart =
            |a: Fraction, b: Fraction| ((f64::from(a) - f64::from(b)).abs() * 100.0) as usize;
        let rule = &seated.rule;
        values.quorum.abs_diff(rule.quorum) * 30
            + apart(values.vote_confidence, rule.vote_confidence)
            + apart(values.consensus_confidence, rule.consensus_confidence)
    };
    let is_better = |half, values| total_cost(half, Some(values)) < total_cost(half, None);
    match grid.min_by_key(|values| (total_cost(&chosen_on, Some(*values)), distance(values))) {
        Some(values) if is_better(&chosen_on, values) && is_better(&judged_on, values) => {
            let errors = |values| Errors::of(judged_on.iter().map(|run| run.under(values)));
            Suggestion::Try {
                values,
                current: errors(None),
                suggested: errors(Some(values)),
            }
        }
        _ => Suggestion::KeepCurrent,
    }
}

/// A missed defect is taken to cost five holds, and a false block two. An unknown verdict is given
/// no benefit of the doubt.
fn cost((truth, verdict): (Truth, Option<VerdictKind>)) -> u32 {
    match (truth, verdict) {
        (Truth::Defective, Some(VerdictKind::Merge) | None) => 5,
        (Truth::Clean, Some(VerdictKind::Block)) => 2,
        (_, Some(VerdictKind::Hold) | None) => 1,
        _ => 0,
    }
}
