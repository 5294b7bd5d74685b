//! The inbox's list, and its filters.

use gate::{Eligibility, Inbox, InboxRow, RunRow, ledger::InboxFilter};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use rules::{RunId, report::Explain};

use crate::{
    form::{Form, Input, Kind},
    pages::query::which,
    ui::{self, controls, each, marks, prelude::*, when},
    visit::url,
};

const APPEALED: &str = "appealed";
const REPO: Input = Input::text("repo", "Repository");
const FILTERS: [Input; 3] = [
    Input::new(
        "why",
        "Why it waits",
        Kind::Choice(&[
            ("", "Any reason"),
            (APPEALED, "Appealed"),
            ("human_path", "A protected path"),
            ("unresolved", "An unsettled finding"),
            ("no_quorum", "Too few votes"),
            ("no_consensus", "No agreement"),
            ("low_confidence", "Low confidence"),
            ("incomplete", "Not all read"),
            ("audit_unavailable", "No audit"),
            ("new_source", "A new source"),
            ("denied", "Denied before"),
        ]),
    ),
    Input::new(
        "hours",
        "For",
        Kind::Choice(&[
            ("", "Any time"),
            ("1", "Over an hour"),
            ("24", "Over a day"),
            ("168", "Over a week"),
        ]),
    ),
    Input::new(
        "mine",
        "Who can decide",
        Kind::Maybe(["Anyone", "Me", "Someone else"]),
    ),
];

pub(super) fn filter(form: &Form) -> InboxFilter {
    let hours = form.parsed::<u16>("hours").ok();
    InboxFilter {
        repo: form.given("repo").map(str::to_owned),
        held_for: form.parsed("why").ok(),
        is_appealed: form.get("why") == APPEALED,
        since: hours.map(|hours| Timestamp::now() - SignedDuration::from_hours(hours.into())),
    }
}

fn values(form: &Form) -> Vec<(&str, &str)> {
    FILTERS
        .iter()
        .chain([&REPO])
        .map(|input| (input.name, form.get(input.name)))
        .collect()
}

pub(super) fn address(form: &Form, more: &[(&str, &str)]) -> String {
    url("/appeals", &[more, &values(form)].concat())
}

/// So that a decision leads back to the same list.
pub(super) fn carried(form: &Form) -> AnyView {
    let place = [("offset", form.get("offset"))];
    each(values(form).into_iter().chain(place), |(name, value)| {
        controls::hidden(name, value)
    })
}

pub(super) fn filters(form: &Form, repos: &[String]) -> AnyView {
    view! {
        <form class="filters" method="get" action="/appeals" autocomplete="off">
            {controls::field(form, &REPO, repos)}{controls::fields(form, &FILTERS)}<button>"Filter"</button>
        </form>
        {which(form, "repo", repos, "/appeals")}
    }
    .rendered()
}

pub(super) fn later(inbox: &Inbox, form: &Form) -> Option<AnyView> {
    let href = address(form, &[("offset", &inbox.next?.to_string())]);
    Some(ui::button(href, "Later"))
}

pub(super) fn list(inbox: &Inbox, chosen: RunId, form: &Form) -> AnyView {
    let items = each(&inbox.waiting, |InboxRow { row, eligibility }| {
        let href = address(
            form,
            &[("run", &row.id.to_string()), ("offset", form.get("offset"))],
        );
        let waited = row
            .waiting_since
            .map(|since| marks::duration(Timestamp::now().duration_since(since).as_secs_f64()));
        let whose = if *eligibility == Eligibility::May {
            "you can decide"
        } else {
            "you cannot decide"
        };
        view! {
            <li>
                <a href=href aria-current=(row.id == chosen).then_some("true")>
                    <strong>{marks::title(row)}</strong>
                    <small>{format!("{} · {}", rules::visible(&row.subject.repo), rules::visible(&row.author))}</small>
                    <small class="cause">{why(row)}{waited.map(|waited| format!(" · waiting {waited}"))}</small>
                    <span class="marks">{marks::run_state(row)}{marks::tag(whose)}</span>
                </a>
            </li>
        }
    });
    view! {
        <nav aria-label="Waiting changes">
            <ul class="card queue">{items}</ul>
            <div class="pager">
                {when(form.parsed("offset").unwrap_or(0) > 0, || ui::button(address(form, &[]), "Longest waiting"))}
                {later(inbox, form)}
            </div>
        </nav>
    }
    .rendered()
}

fn why(run: &RunRow) -> String {
    let holds = run.hold_reasons.iter().map(Explain::explain);
    run.appealed
        .then_some("it was appealed")
        .into_iter()
        .chain(holds)
        .chain(run.merge_wait.map(rules::pull::MergeWait::reason))
        .join("; ")
}
