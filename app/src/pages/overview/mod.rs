//! The overview: is the gate worth it?

mod figures;
mod plots;
pub mod runs_behind;

use gate::{Error, ledger::Period};
use rules::overview::Figure;
use serde::Deserialize;

use super::query::{completed, given, since, which};
use crate::{
    form::{Form, Input, Kind},
    ui::{Empty, controls, prelude::*},
    visit::{PageResult, Visit, url},
};

/// A period that is left out is the usual one, so all time needs a word.
const ALL_TIME: &str = "all";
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
    /// Only runs of the last so many UTC days, today included.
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
        let days = if self.days == ALL_TIME {
            ""
        } else {
            &self.days
        };
        Ok(Period {
            repo: given(&self.repo).map(str::to_owned),
            since: since(days)?,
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
            {controls::field(&form, &Input::text("repo", "Repository"), &repos)}
            {controls::field(&form, &Input::new("days", "Period", Kind::Choice(PERIODS)), &[])}
            <button>"Filter"</button>
        </form>
        {which(&form, "repo", &repos, "/overview").or(body)}
    };
    visit.page(form.status(), "Overview", content)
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
