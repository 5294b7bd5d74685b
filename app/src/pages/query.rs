//! The history's filters, as they stand in a URL. The page, the CSV and the API share them.

use gate::{Error, RunFilter, ledger::ScoreFilter};
use itertools::Itertools;
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use rules::RunId;
use serde::Deserialize;

use crate::{
    form::Form,
    ui::{each, prelude::*, when},
    visit::url,
};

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

/// The start of a period of so many days that ends today.
pub(super) fn since(days: &str) -> Result<Option<Timestamp>, Error> {
    let days = parsed("days", days, "a whole number of days, from 1 to 65535")?;
    Ok(days.map(ScoreFilter::first_of_last))
}

/// The names that what was typed may stand for: itself, or else those that contain it in any case.
pub(super) fn meant<'a>(typed: &str, names: &'a [String]) -> Vec<&'a str> {
    let lower = typed.to_lowercase();
    let tests: [&dyn Fn(&str) -> bool; 3] = [
        &|name| name == typed,
        &|name| name.to_lowercase() == lower,
        &|name| name.to_lowercase().contains(&lower),
    ];
    let found = tests.map(|test| {
        names
            .iter()
            .map(String::as_str)
            .filter(|name| test(name))
            .collect_vec()
    });
    found
        .into_iter()
        .find(|found| !found.is_empty())
        .unwrap_or_default()
}

/// Puts the whole name in `field`, if what it holds can mean only one.
pub(super) fn completed(form: Form, field: &str, names: &[String]) -> Form {
    match form
        .given(field)
        .map(|typed| meant(typed, names))
        .as_deref()
    {
        Some([only]) => form.with(field, only),
        _ => form,
    }
}

/// A link for each name that `field` may mean, if there are several.
pub(super) fn which(form: &Form, field: &str, names: &[String], path: &str) -> Option<AnyView> {
    let meant = meant(form.given(field)?, names);
    let links = each(meant.iter().take(50), |name| {
        let chosen = form.clone().with(field, name);
        view! { " "<a class="button" href=url(path, &chosen.values().collect_vec())>{rules::visible(name)}</a> }
    });
    let words = format!(
        "{} names contain “{}”. Which one?",
        meant.len(),
        rules::one_line(form.get(field), 100)
    );
    when(
        meant.len() > 1,
        || view! { <p class="actions"><span>{words}</span>{links}</p> },
    )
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
            is_live: false,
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

    pub(crate) fn from_form(form: &Form) -> Self {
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
