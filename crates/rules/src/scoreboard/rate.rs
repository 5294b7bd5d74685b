//! A proportion with its uncertainty.

use serde::Serialize;

/// For 95% of a normal distribution.
const Z: f64 = 1.959_964;

/// There is no rate of nothing: with no trials there is no `Rate`, and so nothing can show it as
/// zero.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Rate {
    pub hits: u64,
    pub of: u64,
    pub rate: f64,
    /// The ends of the 95% Wilson interval.
    pub low: f64,
    pub high: f64,
}

impl Rate {
    pub fn new(hits: u64, of: u64) -> Option<Self> {
        if of == 0 {
            return None;
        }
        let (n, rate) = (of as f64, hits.min(of) as f64 / of as f64);
        let centre = rate + Z * Z / (2.0 * n);
        let spread = Z * (rate * (1.0 - rate) / n + Z * Z / (4.0 * n * n)).sqrt();
        let end = |edge: f64| (edge / (1.0 + Z * Z / n)).clamp(0.0, 1.0);
        Some(Self {
            hits,
            of,
            rate,
            low: end(centre - spread),
            high: end(centre + spread),
        })
    }

    pub fn between(hits: u64, misses: u64) -> Option<Self> {
        Self::new(hits, hits + misses)
    }

    pub fn is_surely_under_half(&self) -> bool {
        self.high < 0.5
    }

    pub fn is_surely_over_half(&self) -> bool {
        self.low > 0.5
    }

    /// How many more trials at this rate would put the interval on one side of a half, if a
    /// thousand would.
    pub fn trials_to_settle(&self) -> Option<u64> {
        let at = |more: u64| {
            Self::new(
                (self.rate * (self.of + more) as f64).round() as u64,
                self.of + more,
            )
        };
        (0..=1_000).find(|more| {
            at(*more).is_some_and(|rate| rate.is_surely_over_half() || rate.is_surely_under_half())
        })
    }

    pub fn percent(&self) -> String {
        format!("{:.0}%", self.rate * 100.0)
    }

    pub fn interval(&self) -> String {
        format!("{:.0}–{:.0}%", self.low * 100.0, self.high * 100.0)
    }
}

impl std::fmt::Display for Rate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} of {} ({}, likely {})",
            self.hits,
            self.of,
            self.percent(),
            self.interval()
        )
    }
}
