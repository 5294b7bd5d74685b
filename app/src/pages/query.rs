//! The history's filters, as they stand in a URL. The page, the CSV and the API share them.

use gate::{Error, RunFilter};
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use rules::RunId;
use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HistoryQuery {
    /// Words to find in titles, paths, names and findings.
    pub q: String,
    pub repo: String,
    /// `merge`, `block` or `hold`.
    pub verdict: String,
    pub author: String,
    pub model: String,
    /// The first UTC day, as 2026-01-31.
    pub from: String,
    /// The last UTC day.
    pub to: String,
    /// The `next` of the page before.
    pub cursor: String,
    /// From 1 to 200; 50 if left out.
    pub limit: String,
}

pub(super) fn given(value: &str) -> Option<&str> {
    Some(value.trim()).filter(|value| !value.is_empty())
}

pub(super) fn parsed<T: std::str::FromStr>(
    field: &str,
    value: &str,
    expected: &str,
) -> Result<Option<T>, Error> {
    given(value)
        .map(|value| {
            value
                .parse()
                .map_err(|_| Error::invalid(field, format!("expected {expected}")))
        })
        .transpose()
}

/// The start of the day that is `offset` days after `date`.
fn midnight(field: &str, date: &str, offset: i64) -> Result<Option<Timestamp>, Error> {
    let date: Option<Date> = parsed(field, date, "a date such as 2026-01-31")?;
    Ok(date.map(|date| {
        let start = date
            .saturating_add(jiff::Span::new().days(offset))
            .to_zoned_datetime(TimeZone::UTC);
        start.map_or(
            if date.year() > 0 {
                Timestamp::MAX
            } else {
                Timestamp::MIN
            },
            |start| start.timestamp(),
        )
    }))
}

impl HistoryQuery {
    pub fn filter(&self) -> Result<RunFilter, Error> {
        let text = |value| given(value).map(str::to_owned);
        Ok(RunFilter {
            repo: text(&self.repo),
            verdict: parsed("verdict", &self.verdict, "merge, block or hold")?,
            author: text(&self.author),
            model: text(&self.model),
            since: midnight("from", &self.from, 0)?,
            until: midnight("to", &self.to, 1)?,
            search: text(&self.q),
            before: parsed("cursor", &self.cursor, "the `next` of an earlier page")?.map(RunId),
        })
    }

    pub fn limit(&self) -> Result<u32, Error> {
        let limit = parsed("limit", &self.limit, "a number from 1 to 200")?.unwrap_or(50);
        if (1..=200).contains(&limit) {
            Ok(limit)
        } else {
            Err(Error::invalid("limit", "expected a number from 1 to 200"))
        }
    }

    pub(crate) fn filters(&self) -> [(&'static str, &str); 7] {
        [
            ("q", &self.q),
            ("repo", &self.repo),
            ("verdict", &self.verdict),
            ("author", &self.author),
            ("model", &self.model),
            ("from", &self.from),
            ("to", &self.to),
        ]
    }

    pub(crate) fn from_form(form: &crate::form::Form) -> Self {
        let [q, repo, verdict, author, model, from, to, cursor, limit] = [
            "q", "repo", "verdict", "author", "model", "from", "to", "cursor", "limit",
        ]
        .map(|name| form.get(name).to_owned());
        Self {
            q,
            repo,
            verdict,
            author,
            model,
            from,
            to,
            cursor,
            limit,
        }
    }
}
