//! What calls cost, and the receipt that each leaves.

use std::{iter::Sum, ops::Add};

use serde::{Deserialize, Serialize};

use crate::Text;

/// Tokens and money spent on one call or many.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Usage {
    pub calls: u64,
    /// Cached tokens included.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    /// Hidden reasoning included.
    pub output_tokens: u64,
    /// The cost of the calls whose price is known.
    pub known_usd: f64,
    pub unpriced_calls: u64,
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// An unknown price is unknown, not zero.
    pub fn cost(&self) -> String {
        match self.unpriced_calls {
            0 => format!("${:.4}", self.known_usd),
            _ if self.known_usd > 0.0 => format!("over ${:.4}", self.known_usd),
            _ => "price unknown".to_owned(),
        }
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            calls: self.calls + other.calls,
            input_tokens: self.input_tokens + other.input_tokens,
            cached_tokens: self.cached_tokens + other.cached_tokens,
            output_tokens: self.output_tokens + other.output_tokens,
            known_usd: self.known_usd + other.known_usd,
            unpriced_calls: self.unpriced_calls + other.unpriced_calls,
        }
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), Add::add)
    }
}

/// What a call takes from a daily budget: its usage, or an estimate if the provider reported none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Charge {
    pub tokens: u64,
    pub usd: f64,
}

impl Add for Charge {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            tokens: self.tokens + other.tokens,
            usd: self.usd + other.usd,
        }
    }
}

/// Everything that came back from one call.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub attempts: Vec<Attempt>,
    pub usage: Usage,
    pub charge: Charge,
    pub millis: u64,
}

impl Add for Receipt {
    type Output = Self;

    fn add(self, later: Self) -> Self {
        Self {
            attempts: [self.attempts, later.attempts].concat(),
            usage: self.usage + later.usage,
            charge: self.charge + later.charge,
            millis: self.millis + later.millis,
        }
    }
}

/// In the order sent. Each later turn of a call sends them again byte for byte, so provider caches hit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub system: Text,
    pub pack: Text,
    pub question: Text,
    /// Whether the reply's schema has `lookups`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub offers_lookups: bool,
    /// Whether lookups in its reply will be answered, in a turn that sends all of this again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_go_on: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub turns: Vec<Turn>,
}

/// A reply that asked for lookups, and the message that answered it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub reply: Text,
    pub answers: Text,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    /// Absent when no response came.
    pub status: Option<u16>,
    /// The response's body, or what went wrong on the way.
    pub body: Text,
    pub millis: u64,
}
