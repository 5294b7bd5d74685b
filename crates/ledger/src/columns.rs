//! Values as columns hold them.

use jiff::Timestamp;
use serde::Serialize;

use crate::{Error, Result};

/// A row of `change`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, sqlx::Type)]
#[sqlx(transparent)]
pub(crate) struct ChangeId(i64);

pub(crate) fn day(at: Timestamp) -> i64 {
    at.as_second().div_euclid(86_400)
}

/// The first and last day to read in a table of sums, where day -1 stands for all time.
pub(crate) fn days_since(since: Option<Timestamp>) -> (i64, i64) {
    since.map_or((-1, -1), |since| (day(since).max(0), i64::MAX))
}

pub(crate) fn timestamp(millis: i64) -> Timestamp {
    Timestamp::from_millisecond(millis).unwrap_or_default()
}

pub(crate) fn parsed<T: std::str::FromStr>(stored: &str) -> Result<T> {
    stored
        .parse()
        .map_err(|_| Error::Damaged(format!("`{stored}` is not a known value")))
}

/// For a JSON column, or a list that `json_each` reads.
pub(crate) fn json(value: impl Serialize) -> String {
    serde_json::json!(value).to_string()
}
