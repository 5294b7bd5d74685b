//! The scoreboard's filters, and the links that carry them from a number to the runs behind it.

use gate::{Error, ledger::ScoreFilter};
use rules::{
    scoreboard::{Count, Measure, ModelRecord, Rate},
    settings::Model,
};
use serde::Deserialize;

use super::{charts, no_data};
use crate::{
    form::{Form, Input, Kind},
    pages::query::{completed, given, parsed, since, which},
    ui::{controls, prelude::*},
    visit::url,
};

const PERIODS: &[(&str, &str)] = &[
    ("", "All time"),
    ("7", "Last 7 days"),
    ("30", "Last 30 days"),
    ("90", "Last 90 days"),
];

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScoreQuery {
    pub repo: String,
    /// Only runs of the last so many UTC days, today included.
    pub days: String,
    pub prompt_version: String,
}

impl ScoreQuery {
    pub(super) fn of(form: &Form) -> Self {
        let [repo, days, prompt_version] =
            ["repo", "days", "prompt_version"].map(|name| form.get(name).to_owned());
        Self {
            repo,
            days,
            prompt_version,
        }
    }

    /// With no filter if the form is refused.
    pub(super) fn read(form: Form, repos: &[String]) -> (Self, Option<ScoreFilter>, Form) {
        let form = completed(form, "repo", repos);
        let scope = Self::of(&form);
        match scope.filter() {
            Ok(filter) => (scope, Some(filter), form),
            Err(error) => (Self::default(), None, form.refused(error)),
        }
    }

    pub fn filter(&self) -> Result<ScoreFilter, Error> {
        let version = self.prompt_version.trim().trim_start_matches(['v', 'V']);
        Ok(ScoreFilter {
            repo: given(&self.repo).map(str::to_owned),
            since: since(&self.days)?,
            prompt_version: parsed("prompt_version", version, "a version such as 3 or v3")?,
        })
    }

    pub(super) fn url(&self, path: &str, more: &[(&str, &str)]) -> String {
        url(
            path,
            &[
                more,
                &[
                    ("repo", &self.repo),
                    ("days", &self.days),
                    ("prompt_version", &self.prompt_version),
                ],
            ]
            .concat(),
        )
    }

    /// What its record says, unless it is only the filter that leaves it none.
    pub(super) fn sentence(&self, record: &ModelRecord) -> String {
        let is_filtered = self
            .filter()
            .is_ok_and(|filter| filter != ScoreFilter::default());
        if is_filtered && record.count(Count::Asked) + record.count(Count::Ballots) == 0 {
            return "None of its reviews matches this filter.".to_owned();
        }
        record.sentence()
    }

    pub(super) fn model_url(&self, model: &Model) -> String {
        self.url("/models/record", &[("model", model)])
    }

    pub(super) fn runs_behind_url(&self, model: &Model, measure: impl Into<Measure>) -> String {
        self.url(
            "/models/evidence",
            &[("model", model), ("measure", &measure.into().key())],
        )
    }

    pub(super) fn number(&self, record: &ModelRecord, measure: impl Into<Measure>) -> AnyView {
        let measure = measure.into();
        number(
            record,
            &measure,
            self.runs_behind_url(&record.model, measure.clone()),
        )
    }

    /// A rate with its interval. Both of its counts lead to their runs.
    pub(super) fn rate(
        &self,
        record: &ModelRecord,
        (hits, yes): (Count, &str),
        (misses, no): (Count, &str),
    ) -> AnyView {
        let counts = view! { {self.number(record, hits)}{format!(" {yes}, ")}{self.number(record, misses)}{format!(" {no}")} };
        record
            .rate(hits, misses)
            .map_or_else(no_data, |rate| gauge(rate, counts))
    }

    pub(super) fn form(
        form: &Form,
        action: &'static str,
        repos: &[String],
        versions: &[u32],
    ) -> AnyView {
        let versions: Vec<_> = versions.iter().map(u32::to_string).collect();
        view! {
            <form class="filters scope" method="get" action=action autocomplete="off">
                {form.given("model").map(|model| controls::hidden("model", model))}
                {controls::field(form, &Input::text("repo", "Repository"), repos)}
                {controls::field(form, &Input::new("days", "Period", Kind::Choice(PERIODS)), &[])}
                {controls::field(form, &Input::text("prompt_version", "Prompt version"), &versions)}
                <button>"Filter"</button>
            </form>
            {which(form, "repo", repos, action)}
        }
        .rendered()
    }
}

pub fn gauge(rate: Rate, counts: impl RenderHtml) -> AnyView {
    view! {
        <div class="gauge">
            <span><strong>{rate.percent()}</strong>" "<span class="muted">{rate.interval()}</span></span>
            {charts::interval(rate)}
            <small>{counts.rendered()}</small>
        </div>
    }
    .rendered()
}

/// `href` leads to the runs that were counted.
pub(super) fn number(record: &ModelRecord, measure: &Measure, href: String) -> AnyView {
    match record.count(measure.clone()) {
        0 => "0".rendered(),
        count => view! { <a title=measure.title() href=href>{count}</a> }.rendered(),
    }
}
