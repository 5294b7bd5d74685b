//! A panel tried on a repository's own history.

mod compare;
mod regressions;
mod summary;

pub use compare::{BacktestComparison, ComparedPanel};
use itertools::Itertools;
pub use regressions::{blamed_in, fixed_spans, is_revert, reverted_subject};
use serde::{Deserialize, Serialize};
pub use summary::{BacktestSummary, Mean, MergedCommits, Regressions, SeatPart};

use crate::{
    RunId, VerdictKind,
    change::Span,
    reading::Usage,
    settings::Model,
    verdict::{HoldReason, Outcome, Ruling},
};

crate::vocabulary! {
    /// What became of a commit that the history calls defective.
    pub enum Catch {
        /// An open finding lies on or near the lines that its fix touched.
        Caught,
        /// It was blocked or held for something else.
        Stopped,
        Missed,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Backtest {
    pub repo: String,
    pub voters: Vec<Model>,
    pub runs: Vec<Tested>,
    /// How many commits it stopped short of.
    pub unfinished: usize,
}

/// One commit's review.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tested {
    pub id: RunId,
    pub commit: String,
    pub verdict: VerdictKind,
    pub hold_reasons: Vec<HoldReason>,
    /// Both are present for a regression.
    pub fixed_by: Option<String>,
    pub result: Option<Catch>,
    /// The seats that raised an open finding, and those whose finding caught the regression.
    pub raised_by: Vec<Model>,
    pub caught_by: Vec<Model>,
    pub no_vote_from: Vec<Model>,
    /// With what its reused answers once cost.
    pub usage: Usage,
}

/// The later commit that calls one defective. No seat is ever shown it.
#[derive(Debug, Clone, PartialEq)]
pub struct LaterFix {
    pub commit: String,
    /// In the defective commit's own line numbers.
    pub spans: Vec<Span>,
}

impl Tested {
    pub fn new(
        id: RunId,
        commit: &str,
        fix: Option<&LaterFix>,
        outcome: &Outcome,
        usage: Usage,
    ) -> Self {
        let open = || {
            outcome
                .rulings
                .iter()
                .filter(|ruling| ruling.status.is_open())
        };
        let is_on_the_fix = |ruling: &&Ruling| {
            let place = &ruling.finding.place;
            fix.iter()
                .flat_map(|fix| &fix.spans)
                .any(|span| span.contains(&place.path, place.at))
        };
        let verdict = outcome.verdict.kind();
        let result = fix.map(|_| match verdict {
            VerdictKind::Merge => Catch::Missed,
            _ if open().any(|ruling| is_on_the_fix(&ruling)) => Catch::Caught,
            _ => Catch::Stopped,
        });
        Self {
            id,
            commit: commit.to_owned(),
            verdict,
            hold_reasons: outcome
                .verdict
                .holds()
                .iter()
                .map(|hold| hold.reason)
                .collect(),
            fixed_by: fix.map(|fix| fix.commit.clone()),
            result,
            raised_by: raisers(open()),
            caught_by: raisers(open().filter(is_on_the_fix)),
            no_vote_from: Vec::new(),
            usage,
        }
    }
}

fn raisers<'a>(rulings: impl Iterator<Item = &'a Ruling>) -> Vec<Model> {
    rulings
        .filter_map(|ruling| ruling.source.model())
        .sorted()
        .dedup()
        .cloned()
        .collect()
}
