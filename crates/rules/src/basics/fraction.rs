//! Confidences and rates, counted exactly.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A number from 0 to 1, held in millionths: in floating point, the mean of three 0.7s is below
/// 0.7.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Fraction(u32);

#[derive(Debug, thiserror::Error)]
#[error("{0} is not between 0 and 1")]
pub struct OutOfRange(f64);

impl Fraction {
    pub const fn percent(percent: u8) -> Self {
        assert!(percent <= 100);
        Self(percent as u32 * 10_000)
    }

    pub fn millionths(self) -> u32 {
        self.0
    }

    /// Rounded down, so that it is below a floor exactly when the true mean is.
    pub fn mean(values: impl IntoIterator<Item = Self>) -> Option<Self> {
        let (sum, count) = values.into_iter().fold((0, 0), |(sum, count), value| {
            (sum + u64::from(value.0), count + 1)
        });
        sum.checked_div(count).map(|mean| Self(mean as u32))
    }
}

impl TryFrom<f64> for Fraction {
    type Error = OutOfRange;

    fn try_from(value: f64) -> Result<Self, OutOfRange> {
        if (0.0..=1.0).contains(&value) {
            Ok(Self((value * 1e6).round() as u32))
        } else {
            Err(OutOfRange(value))
        }
    }
}

impl From<Fraction> for f64 {
    fn from(fraction: Fraction) -> f64 {
        f64::from(fraction.0) / 1e6
    }
}

impl fmt::Display for Fraction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f64::from(*self).fmt(f)
    }
}
