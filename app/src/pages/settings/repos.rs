//! Every repository that has been reviewed or named, and which values each sets for itself.

use itertools::Itertools;
use rules::settings::Settings;

use super::{access, frame, overrides, rule};
use crate::{
    form::{Form, Input},
    ui::{
        self, controls, layout,
        marks::{self, Tone},
        prelude::*,
    },
    visit::{PageResult, Visit, url},
};

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let settings = visit.settings().await?.settings;
    let reviewed = visit.gate.runs.facets(&visit.actor).await?.repos;
    let names = settings
        .repos
        .iter()
        .map(|repo| &repo.name)
        .chain(&reviewed);
    let names = names.unique_by(|name| name.to_lowercase()).sorted();
    let headings = ["Repository", "Watched", "Readers", "Its own values"];
    let other = Input::text("repo", "Another repository, or a pattern such as team/*").required();
    let content = view! {
        <p class="lead">
            "Each repository follows "<a href="/settings">"the rule"</a>", except in what it, or a pattern that matches it, sets."
        </p>
        {ui::table_of("Repositories", &headings, names, |name| row(name, &settings, &reviewed))}
        <form class="inline" method="get" action="/settings">
            {controls::field(&form, &other, &[])}<button>"Open its page"</button>
        </form>
    };
    frame(&visit, "/settings/repos", &form, &[], content)
}

fn row(name: &str, settings: &Settings, reviewed: &[String]) -> AnyView {
    let pattern = settings.entry(name).filter(|entry| entry.is_pattern());
    let matches =
        pattern.map(
            |pattern| match reviewed.iter().filter(|repo| pattern.covers(repo)).count() {
                0 => marks::badge(Tone::Wary, "matches none that has been reviewed"),
                count => marks::tag(format!("matches {count}")),
            },
        );
    let own = overrides::stated(settings, name);
    let own = rule::INPUTS
        .iter()
        .filter(|input| own.contains_key(input.name))
        .map(|input| input.label)
        .collect_vec();
    let mode = settings
        .hosted(name)
        .map_or("not watched".to_owned(), |(repo, forge)| {
            format!("{} on {}", repo.mode, forge.name)
        });
    let readers = settings.stated_for(name, access::readers);
    let readers = readers.map_or("every account".to_owned(), |list| {
        rules::shortlist(list.into_iter(), 5)
    });
    view! {
        <tr>
            <th scope="row"><a href=url("/settings", &[("repo", name)])>{rules::visible(name)}</a>" "{matches}</th>
            <td>{marks::tag(mode)}</td>
            <td class="wrap"><a href=url("/settings/access", &[("repo", name)])>{readers}</a></td>
            <td class="wide">{marks::listed(&own, "None")}</td>
        </tr>
    }
    .rendered()
}

/// The top of each of one repository's pages.
pub(super) fn heading(name: &str, page: &str) -> AnyView {
    let [here, rule, access] =
        [page, "/settings", "/settings/access"].map(|page| url(page, &[("repo", name)]));
    let pages = layout::tabs(
        "Pages of the repository",
        &here,
        &[(&rule, "Its rule"), (&access, "Who may see and decide")],
    );
    view! { <h2>{rules::visible(name)}</h2><div class="subtabs">{pages}</div> }.rendered()
}
