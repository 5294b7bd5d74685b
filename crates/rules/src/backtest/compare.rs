//! Two panels on the same commits.

use serde::Serialize;

use super::{Backtest, BacktestSummary, Catch, Tested};
use crate::{VerdictKind, counted, scoreboard::Rate};

/// Fewer commits than this on which the two differ cannot tell them apart, even if all go one way.
const LEAST_TO_TELL: usize = 6;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct BacktestComparison {
    pub panels: [ComparedPanel; 2],
    /// On regressions, and then on merged commits.
    pub findings: Vec<String>,
}

/// One panel, on only the commits that both reviewed.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ComparedPanel {
    #[serde(flatten)]
    pub summary: BacktestSummary,
    pub caught: Option<Rate>,
    pub blocked: Option<Rate>,
    pub held: Option<Rate>,
    /// The commits that it caught, and those that it blocked, where the other did not.
    pub caught_alone: Vec<String>,
    pub blocked_alone: Vec<String>,
}

impl BacktestComparison {
    pub fn of(first: &Backtest, second: &Backtest) -> Self {
        let panels = [
            ComparedPanel::of(first, second),
            ComparedPanel::of(second, first),
        ];
        let [a, b] = &panels;
        let mut findings = Vec::new();
        if let Some(caught) = a.caught {
            let alone = [a.caught_alone.len(), b.caught_alone.len()];
            findings.push(finding(
                caught.of,
                "regression",
                "catches more regressions",
                alone,
            ));
        }
        if let Some(blocked) = a.blocked {
            let alone = [a.blocked_alone.len(), b.blocked_alone.len()];
            findings.push(finding(
                blocked.of,
                "merged commit",
                "blocks more merged commits",
                alone,
            ));
        }
        Self { panels, findings }
    }
}

impl ComparedPanel {
    fn of(own: &Backtest, other: &Backtest) -> Self {
        let twin = |run: &Tested| {
            other.runs.iter().find(|twin| {
                (&twin.commit, twin.result.is_some()) == (&run.commit, run.result.is_some())
            })
        };
        let alone = |runs: Vec<&Tested>, is_it: fn(&Tested) -> bool| {
            let runs = runs
                .into_iter()
                .filter(|run| is_it(run) && twin(run).is_some_and(|twin| !is_it(twin)));
            runs.map(|run| run.commit.clone()).collect()
        };
        let runs = own
            .runs
            .iter()
            .filter(|run| twin(run).is_some())
            .cloned()
            .collect();
        let summary = Backtest {
            runs,
            ..own.clone()
        }
        .summary();
        let rate = |hits: usize, of: usize| Rate::new(hits as u64, of as u64);
        Self {
            caught: rate(summary.regressions.caught, summary.regressions.reviewed),
            blocked: rate(summary.merged.block, summary.merged.reviewed),
            held: rate(summary.merged.hold, summary.merged.reviewed),
            caught_alone: alone(own.regressions(), |run| run.result == Some(Catch::Caught)),
            blocked_alone: alone(own.merged(), |run| run.verdict == VerdictKind::Block),
            summary,
        }
    }
}

/// By the sign test on the commits where the two differ, at 5%.
fn finding(shared: u64, what: &str, more: &str, [first, second]: [usize; 2]) -> String {
    let differ = first + second;
    let shared = counted(shared, what);
    let counts = match differ {
        0 => format!("They differ on none of {shared}"),
        _ => format!("They differ on {differ} of {shared}, {first} against {second}"),
    };
    let mut chance = 0.5_f64.powi(differ as i32);
    let mut tail = 0.0;
    for heads in 0..=first.min(second) {
        tail += chance;
        chance *= (differ - heads) as f64 / (heads + 1) as f64;
    }
    match 2.0 * tail < 0.05 {
        true => format!(
            "The {} panel {more}. {counts}.",
            if first > second { "first" } else { "second" }
        ),
        false if differ < LEAST_TO_TELL => format!(
            "The sample is too small to tell which {more}. {counts}, and it takes at least {LEAST_TO_TELL}."
        ),
        false => format!("The sample is too small to tell which {more}. {counts}."),
    }
}

#[cfg(test)]
mod tests {
    use super::finding;

    #[test]
    fn a_panel_is_called_better_only_when_chance_would_seldom_do_that() {
        for (alone, opening) in [
            ([0, 0], "The sample"),
            ([5, 0], "The sample"),
            ([6, 0], "The first"),
            ([1, 7], "The sample"),
            ([1, 8], "The second"),
            ([60, 45], "The sample"),
        ] {
            assert!(
                finding(200, "regression", "catches more", alone).starts_with(opening),
                "{alone:?}"
            );
        }
    }
}
