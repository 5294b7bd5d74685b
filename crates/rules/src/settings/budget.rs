//! The most that may be spent in one UTC day, or month.

use serde::{Deserialize, Serialize};

use super::Settings;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    pub daily_usd: Option<f64>,
    pub daily_usd_per_author: Option<f64>,
    pub daily_tokens: Option<u64>,
    pub daily_tokens_per_author: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub monthly_usd: Option<f64>,
    /// Shared by the pull requests of all who cannot write to their repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub daily_tokens_for_outsiders: Option<u64>,
}

impl Budget {
    const DEFAULT_TOKENS_FOR_OUTSIDERS: u64 = 2_000_000;

    pub fn tokens_for_outsiders(&self) -> u64 {
        self.daily_tokens_for_outsiders
            .unwrap_or(Self::DEFAULT_TOKENS_FOR_OUTSIDERS)
    }

    /// Each limit at the lower of the two.
    pub fn within(self, other: Self) -> Self {
        let usd = |a: Option<f64>, b| a.into_iter().chain(b).reduce(f64::min);
        let tokens = |a: Option<u64>, b| a.into_iter().chain(b).min();
        Self {
            daily_usd: usd(self.daily_usd, other.daily_usd),
            daily_usd_per_author: usd(self.daily_usd_per_author, other.daily_usd_per_author),
            daily_tokens: tokens(self.daily_tokens, other.daily_tokens),
            daily_tokens_per_author: tokens(
                self.daily_tokens_per_author,
                other.daily_tokens_per_author,
            ),
            monthly_usd: usd(self.monthly_usd, other.monthly_usd),
            daily_tokens_for_outsiders: tokens(
                self.daily_tokens_for_outsiders,
                other.daily_tokens_for_outsiders,
            ),
        }
    }

    /// The share for calls that no change waits for. The other half is kept for reviews, which hold
    /// when it runs out.
    pub fn halved(self) -> Self {
        Self {
            daily_usd: self.daily_usd.map(|usd| usd / 2.0),
            daily_usd_per_author: self.daily_usd_per_author.map(|usd| usd / 2.0),
            daily_tokens: self.daily_tokens.map(|tokens| tokens / 2),
            daily_tokens_per_author: self.daily_tokens_per_author.map(|tokens| tokens / 2),
            monthly_usd: self.monthly_usd.map(|usd| usd / 2.0),
            daily_tokens_for_outsiders: Some(self.tokens_for_outsiders() / 2),
        }
    }
}

impl Settings {
    /// These settings with no limit above that of `stored`, since a file lifts no stored budget.
    pub fn within_budget(self, stored: Budget) -> Self {
        Self {
            budget: self.budget.within(stored),
            ..self
        }
    }
}
