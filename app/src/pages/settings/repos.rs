//! Every repository that has been reviewed or named, and which values each sets for itself.

use itertools::Itertools;
use rules::settings::Settings;

use super::{frame, overrides, rule};
use crate::{
    form::{Form, Input, Kind},
    ui::{self, controls, each, marks, prelude::*, when},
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
    let names = names
        .unique_by(|name| name.to_lowercase())
        .sorted()
        .collect_vec();
    let rows = each(&names, |name| row(name, &settings));
    let other = Input::new("repo", "Another repository", Kind::Text).required();
    let content = view! {
        <p class="lead">
            "Each repository follows "<a href="/settings">"the rule"</a>", except in the values that it sets for itself."
        </p>
        {when(!names.is_empty(), || ui::stacking_table("Repositories", &["Repository", "Watched", "Its own values"], rows))}
        <form class="inline" method="get" action="/settings">
            {controls::field(&form, &other, &[])}<button>"Open its page"</button>
        </form>
    };
    frame(&visit, "/settings/repos", &form, content.rendered())
}

fn row(name: &str, settings: &Settings) -> AnyView {
    let own = overrides::stated(settings, name);
    let own = rule::INPUTS
        .iter()
        .filter(|input| own.contains_key(input.name))
        .map(|input| input.label)
        .join(", ");
    let mode = settings
        .hosted(name)
        .map_or("not watched".to_owned(), |(repo, forge)| {
            format!("{} on {}", repo.mode, forge.name)
        });
    view! {
        <tr>
            <th scope="row"><a class="title" href=url("/settings", &[("repo", name)])>{rules::visible(name)}</a></th>
            <td>{marks::tag(mode)}</td>
            <td class="wide">{if own.is_empty() { "None".to_owned() } else { own }}</td>
        </tr>
    }
    .rendered()
}
