//! Models against one another: how alike they vote, and whether one should replace another.

use itertools::Itertools;

use super::{Count, Measure, ModelRecord, Rate};

/// Fewer shared ballots than this say nothing about likeness.
const LEAST_SHARED: f64 = 10.0;

/// The correlation of two models' first votes, from -1 to 1, and how many ballots they shared.
///
/// There is none if either always voted the same way.
pub fn likeness(a: &ModelRecord, b: &ModelRecord) -> Option<(f64, u64)> {
    let (first, second) = if a.model < b.model { (a, b) } else { (b, a) };
    let count = |failed, other_failed| {
        first.count(Measure::Pair {
            other: second.model.clone(),
            failed,
            other_failed,
        }) as f64
    };
    let (both, only_first, only_second, neither) = (
        count(true, true),
        count(true, false),
        count(false, true),
        count(false, false),
    );
    let shared = both + only_first + only_second + neither;
    let spread = ((both + only_first)
        * (only_second + neither)
        * (both + only_second)
        * (only_first + neither))
        .sqrt();
    if spread == 0.0 || shared < LEAST_SHARED {
        return None;
    }
    Some((
        (both * neither - only_first * only_second) / spread,
        shared as u64,
    ))
}

/// How many independent opinions these seats are worth: n / (1 + (n - 1) × their mean correlation).
pub fn effective_seats(panel: &[&ModelRecord]) -> Option<f64> {
    let correlations: Vec<_> = panel
        .iter()
        .tuple_combinations()
        .filter_map(|(a, b)| Some(likeness(a, b)?.0))
        .collect();
    if correlations.is_empty() {
        return None;
    }
    let seats = panel.len() as f64;
    let mean = correlations.iter().sum::<f64>() / correlations.len() as f64;
    Some(seats / (1.0 + (seats - 1.0) * mean.max(0.0)))
}

#[derive(Debug)]
pub struct Comparison {
    /// What is compared, what counts as a success, and the challenger's and the incumbent's rates.
    pub rows: Vec<(&'static str, Count, [Option<Rate>; 2])>,
    pub advice: String,
}

impl Comparison {
    /// What is compared, with the count of its successes and that of its failures.
    pub const ROWS: [(&'static str, Count, Count); 6] = [
        ("objections that survive", Count::Survived, Count::Fell),
        ("defects found", Count::DefectsFailed, Count::DefectsPassed),
        (
            "canaries killed",
            Count::CanariesKilled,
            Count::CanariesNodded,
        ),
        (
            "planted defects confirmed",
            Count::PlantsConfirmed,
            Count::PlantsDenied,
        ),
        ("ballots that count", Count::Counted, Count::NonVotes),
        (
            "clean changes passed",
            Count::CleanPassed,
            Count::CleanFailed,
        ),
    ];
}

/// One model is ahead only where the two intervals do not overlap. Give it records of the runs that
/// both sat on.
pub fn compare(challenger: &ModelRecord, incumbent: &ModelRecord) -> Comparison {
    let rates = |hits, misses| [challenger, incumbent].map(|record| record.rate(hits, misses));
    let rows =
        Vec::from(Comparison::ROWS.map(|(what, hits, misses)| (what, hits, rates(hits, misses))));
    let leads = |ahead: usize| {
        let record = [challenger, incumbent][ahead];
        let is_ahead = |hits: Count, rates: &[Option<Rate>; 2]| {
            // Nobody rules on what a trial seat alone objects to, so a lead must not rest on that.
            let open = if hits == Count::Survived {
                record.count(Count::Open)
            } else {
                0
            };
            let at_worst = rates[ahead].and_then(|rate| Rate::new(rate.hits, rate.of + open));
            at_worst
                .zip(rates[1 - ahead])
                .is_some_and(|(a, b)| a.low > b.high)
        };
        rows.iter()
            .filter(|(_, hits, rates)| is_ahead(*hits, rates))
            .map(|(what, ..)| what)
            .join(" and ")
    };
    let (new, old, shared) = (
        &challenger.model,
        &incumbent.model,
        challenger
            .count(Count::Ballots)
            .min(incumbent.count(Count::Ballots)),
    );
    let advice = match (leads(0).as_str(), leads(1).as_str()) {
        ("", "") => format!(
            "Not yet. On {}, nothing tells {new} from {old}. Keep it on trial, or choose on cost.",
            crate::counted(shared, "shared ballot")
        ),
        (better, "") => format!(
            "Yes. {new} is clearly ahead of {old} on {better}, and clearly behind on nothing."
        ),
        ("", worse) => {
            format!("No. {new} is clearly behind {old} on {worse}, and clearly ahead on nothing.")
        }
        (better, worse) => {
            format!(
                "It is a trade. {new} is clearly ahead of {old} on {better}, and behind on {worse}."
            )
        }
    };
    Comparison { rows, advice }
}
