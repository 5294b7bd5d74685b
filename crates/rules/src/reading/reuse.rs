//! Which answers of earlier reviews count in a new one of the same repository, content and prompts.
//! The ledger and a CI job's comment both offer their candidates here.

use super::Answer;
use crate::{ChangeKey, Digest, VerdictKind};

/// What the seats of a review could see besides its diff.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Circumstances {
    /// They could read the repository.
    pub has_source: bool,
    /// The branch that a pull request is to be merged into.
    pub target: Option<String>,
    /// Of the commit, files and documents around the diff, where that is known.
    pub context: Option<Digest>,
    /// Present for a backtest.
    pub backtest: Option<ChangeKey>,
}

impl Circumstances {
    /// Whether the answers that were given under `earlier` stand under these.
    pub fn trusts(&self, earlier: &Self) -> bool {
        // Any other run may have seen history that a backtest's commit did not have.
        let is_of_the_same_time = self.backtest == earlier.backtest;
        let has_seen_enough = earlier.has_source || !self.has_source;
        // A submitter can invent the files, guidance and repository around a diff.
        let is_genuine =
            self.target.is_none() || self.target == earlier.target || self.has_context_of(earlier);
        is_of_the_same_time && has_seen_enough && is_genuine
    }

    pub fn has_context_of(&self, other: &Self) -> bool {
        self.context.is_some() && self.context == other.context
    }
}

impl Answer {
    /// Whether this answer of a trusted review is counted again. A failed call is made afresh
    /// instead, until the content has a decision or a verdict other than hold.
    pub fn stands(&self, last_verdict: Option<VerdictKind>, is_decided: bool) -> bool {
        let is_settled =
            is_decided || last_verdict.is_some_and(|verdict| verdict != VerdictKind::Hold);
        is_settled || self.reply.failure().is_none()
    }
}
