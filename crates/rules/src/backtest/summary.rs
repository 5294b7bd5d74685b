//! What a backtest comes to.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use serde::Serialize;

use super::{Backtest, Catch, Tested};
use crate::{VerdictKind, settings::Model, verdict::HoldReason};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct BacktestSummary {
    pub merged: MergedCommits,
    /// Of the merged commits.
    pub holds: BTreeMap<HoldReason, usize>,
    pub regressions: Regressions,
    pub seats: Vec<SeatPart>,
    /// Absent if any call has no price.
    pub usd_per_change: Option<Mean>,
    pub tokens_per_change: Option<Mean>,
}

/// The commits that were taken as they came.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct MergedCommits {
    pub reviewed: usize,
    pub merge: usize,
    pub hold: usize,
    pub block: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Regressions {
    pub reviewed: usize,
    pub caught: usize,
    pub stopped: usize,
    pub missed: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct SeatPart {
    pub model: Model,
    /// Regressions.
    pub caught: usize,
    pub caught_alone: usize,
    /// Merged commits that a finding of its own stopped.
    pub stopped: usize,
    /// Reviews of either kind in which it cast no vote.
    pub no_vote: usize,
}

/// With its 95% interval, by the normal approximation.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Mean {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

impl Mean {
    fn of(values: &[f64]) -> Option<Self> {
        let count = values.len() as f64;
        let mean = values.iter().copied().reduce(|a, b| a + b)? / count;
        let variance = values
            .iter()
            .map(|value| (value - mean).powi(2))
            .sum::<f64>()
            / (count - 1.0).max(1.0);
        let margin = 1.96 * (variance / count).sqrt();
        Some(Self {
            mean,
            low: (mean - margin).max(0.0),
            high: mean + margin,
        })
    }
}

impl Backtest {
    pub const CAUTION: &str = "That a commit was merged does not prove it clean, so a block here may be right. \
        Read the runs that were stopped, and label them.";

    /// The commits that the history calls defective.
    pub fn regressions(&self) -> Vec<&Tested> {
        self.runs
            .iter()
            .filter(|run| run.result.is_some())
            .collect()
    }

    /// The commits that were taken as they came. One that is among the regressions too is left out, since to block it is right.
    pub fn merged(&self) -> Vec<&Tested> {
        let defective: HashSet<_> = self
            .regressions()
            .into_iter()
            .map(|run| &run.commit)
            .collect();
        self.runs
            .iter()
            .filter(|run| !defective.contains(&run.commit))
            .collect()
    }

    /// The regressions, and then the merged commits that were blocked or held.
    pub fn notable_runs(&self) -> impl Iterator<Item = &Tested> {
        let stopped = self
            .merged()
            .into_iter()
            .filter(|run| run.verdict != VerdictKind::Merge);
        self.regressions().into_iter().chain(stopped)
    }

    pub fn summary(&self) -> BacktestSummary {
        let regressions = self.regressions();
        let merged = self.merged();
        let count = |runs: &[&Tested], is_it: &dyn Fn(&Tested) -> bool| {
            runs.iter().filter(|run| is_it(run)).count()
        };
        let [merge, hold, block] = [VerdictKind::Merge, VerdictKind::Hold, VerdictKind::Block]
            .map(|kind| count(&merged, &|run| run.verdict == kind));
        let [caught, stopped, missed] = [Catch::Caught, Catch::Stopped, Catch::Missed]
            .map(|kind| count(&regressions, &|run| run.result == Some(kind)));
        let models = self
            .voters
            .iter()
            .chain(self.runs.iter().flat_map(|run| &run.raised_by))
            .unique();
        let seats = models.map(|model| SeatPart {
            model: model.clone(),
            caught: count(&regressions, &|run| run.caught_by.contains(model)),
            caught_alone: count(&regressions, &|run| run.caught_by == [model.clone()]),
            stopped: count(&merged, &|run| run.raised_by.contains(model)),
            no_vote: self
                .runs
                .iter()
                .filter(|run| run.no_vote_from.contains(model))
                .count(),
        });
        let usages = self
            .runs
            .iter()
            .unique_by(|run| &run.commit)
            .map(|run| run.usage)
            .collect_vec();
        let is_priced = usages.iter().all(|usage| usage.unpriced_calls == 0);
        BacktestSummary {
            merged: MergedCommits {
                reviewed: merged.len(),
                merge,
                hold,
                block,
            },
            holds: merged
                .iter()
                .flat_map(|run| run.hold_reasons.clone())
                .counts()
                .into_iter()
                .collect(),
            regressions: Regressions {
                reviewed: regressions.len(),
                caught,
                stopped,
                missed,
            },
            seats: seats.collect(),
            usd_per_change: Mean::of(&usages.iter().map(|usage| usage.known_usd).collect_vec())
                .filter(|_| is_priced),
            tokens_per_change: Mean::of(
                &usages
                    .iter()
                    .map(|usage| usage.tokens() as f64)
                    .collect_vec(),
            ),
        }
    }
}

impl BacktestSummary {
    /// Such as `$0.0120 (0.0100–0.0140)`.
    pub fn cost(&self) -> String {
        match (self.usd_per_change, self.tokens_per_change) {
            (Some(Mean { mean, low, high }), _) => format!("${mean:.4} ({low:.4}–{high:.4})"),
            (_, Some(Mean { mean, low, high })) => format!("{mean:.0} tokens ({low:.0}–{high:.0})"),
            _ => "nothing".to_owned(),
        }
    }
}
