//! The overview: is the gate worth it?

mod figures;
mod plots;
pub mod runs_behind;

use gate::{Error, ledger::Period};
use itertools::Itertools;
use jiff::{Timestamp, ToSpan, civil::Date, tz::TimeZone};
use rules::overview::Figure;
use serde::Deserialize;

use super::query::{completed, given, since, which};
use crate::{
    form::{Form, Input},
    ui::{Empty, controls, prelude::*},
    visit::{PageResult, Visit, url},
};

/// A period that is left out is the usual one, so all time needs a word.
const ALL_TIME: &str = "all";
const MONTHS_OFFERED: usize = 12;
const PERIODS: &[(&str, &str)] = &[
    ("7", "Last 7 days"),
    ("30", "Last 30 days"),
    ("90", "Last 90 days"),
    (ALL_TIME, "All time"),
];

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PeriodQuery {
    pub repo: String,
    /// Which UTC days: the last so many, today included, or those of a month such as `2026-03`.
    pub days: String,
}

impl PeriodQuery {
    fn of(form: &Form) -> Self {
        Self {
            repo: form.get("repo").to_owned(),
            days: form.given("days").unwrap_or("30").to_owned(),
        }
    }

    pub fn period(&self) -> Result<Period, Error> {
        let (since, until) = match month_named(&self.days) {
            Some(first) => (start_of(first), start_of(first.last_of_month())),
            None if self.days == ALL_TIME => (None, None),
            None => (since(&self.days)?, None),
        };
        Ok(Period {
            repo: given(&self.repo).map(str::to_owned),
            since,
            until,
        })
    }

    fn url(&self, path: &str, more: &[(&str, &str)]) -> String {
        url(
            path,
            &[more, &[("repo", &self.repo), ("days", &self.days)]].concat(),
        )
    }

    fn runs_behind_url(&self, figure: &Figure) -> String {
        self.url("/overview/runs", &[("figure", &figure.key())])
    }
}

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let Visit { gate, actor, .. } = &visit;
    let repos = gate.runs.facets(actor).await?.repos;
    let form = completed(form, "repo", &repos);
    let query = PeriodQuery::of(&form);
    let form = form.with("days", &query.days);
    let (body, form) = match query.period() {
        Ok(period) => {
            let found = gate.overview.figures(actor, &period).await?;
            let is_empty = found.overview.changes + found.overview.cost.calls == 0;
            (
                Some(if is_empty {
                    nothing()
                } else {
                    figures::view(&found, &query, actor)
                }),
                form,
            )
        }
        Err(error) => (None, form.refused(error)),
    };
    let content = view! {
        <h1>"Overview"</h1>
        <p class="lead">"What the gate has caught, what it stopped wrongly, and what that cost. Each number opens its runs."</p>
        <form class="filters scope" method="get" action="/overview" autocomplete="off">
            {controls::field(&form, &Input::text("repo", "Repository or pattern"), &repos)}
            {controls::select(&form, "days", "Period", periods(&query.days))}
            <button>"Filter"</button>
        </form>
        {which(&form, "repo", &repos, "/overview").or(body)}
    };
    visit.page(form.status(), "Overview", content)
}

/// The first day of a month that is written as `2026-03`.
fn month_named(text: &str) -> Option<Date> {
    Date::strptime("%Y-%m-%d", format!("{text}-01")).ok()
}

fn start_of(day: Date) -> Option<Timestamp> {
    Some(day.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp())
}

/// The values and labels to choose from: the usual periods, the latest months, and the month that is `chosen`.
fn periods(chosen: &str) -> Vec<(String, String)> {
    let this_month = Timestamp::now()
        .to_zoned_datetime(TimeZone::UTC)
        .date()
        .first_of_month();
    let months = this_month
        .series(-1.month())
        .take(MONTHS_OFFERED)
        .chain(month_named(chosen))
        .unique();
    let months = months.map(|first| {
        (
            first.strftime("%Y-%m").to_string(),
            first.strftime("%B %Y").to_string(),
        )
    });
    let usual = PERIODS
        .iter()
        .map(|(days, label)| (days.to_string(), label.to_string()));
    usual.chain(months).collect()
}

fn nothing() -> AnyView {
    view! {
        <Empty title="Nothing was reviewed here in this period">
            <p>"Choose "<a href="/overview?days=all">"all time and every repository"</a>", or review a change."</p>
        </Empty>
    }
    .rendered()
}

/// With the places that it takes to tell small sums apart.
fn dollars(usd: f64) -> String {
    if usd == 0.0 || usd >= 0.01 {
        format!("${usd:.2}")
    } else {
        format!("${usd:.4}")
    }
}
