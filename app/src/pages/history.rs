//! History: what happened?

use gate::{Facets, RunList, RunRow};

use super::query::{HistoryQuery, completed, which};
use crate::{
    form::{Form, Input, Kind},
    ui::{
        self, Empty, controls, each,
        marks::{self, Tone},
        prelude::*,
        when,
    },
    visit::{PageResult, Visit, url},
};

const VERDICTS: &[(&str, &str)] = &[
    ("", "Any"),
    ("merge", "Merge"),
    ("block", "Block"),
    ("hold", "Hold"),
];

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let Visit { gate, actor, .. } = &visit;
    let facets = gate.runs.facets(actor).await?;
    let authors = gate.runs.authors(actor).await?;
    let named = [
        ("repo", &facets.repos),
        ("author", &authors),
        ("model", &facets.models),
    ];
    let form = named
        .iter()
        .fold(form, |form, (field, names)| completed(form, field, names));
    let query = HistoryQuery::from_form(&form);
    let (found, form) = match query
        .filter()
        .and_then(|filter| Ok((filter, query.limit()?)))
    {
        Ok((filter, limit)) => {
            let runs = gate.runs.history(actor, &filter, limit).await?;
            let doubt = named
                .iter()
                .find_map(|(field, names)| which(&form, field, names, "/"));
            (
                Some(
                    doubt
                        .filter(|_| runs.runs.is_empty())
                        .unwrap_or_else(|| listing(&runs, &query)),
                ),
                form,
            )
        }
        Err(error) => (None, form.refused(error)),
    };
    let has_panel = gate.settings.has_panel().await?;
    let unset = gate.doctor.unset_keys(actor).await?;
    let fallen = gate.study.falling_kills(actor).await?;
    let is_new = facets.repos.is_empty();
    let export = url("/runs.csv", &query.filters());
    let body = if is_new {
        first_steps(has_panel, actor.is_admin())
    } else {
        (filters(&form, &facets, &authors), found).rendered()
    };
    let content = view! {
        <div class="heading">
            <h1>"History"</h1>
            <div class="actions">
                {when(!is_new, || ui::button(export, "Export CSV"))}
                {when(has_panel, || view! { <a class="button primary" href="/reviews/new">"Review a diff"</a> })}
            </div>
        </div>
        {super::settings::unset_keys(&unset)}
        {super::models::kill_warnings(&fallen)}
        {body}
    };
    visit.page(form.status(), "History", content)
}

fn first_steps(has_panel: bool, is_admin: bool) -> AnyView {
    let seat = match (has_panel, is_admin) {
        (true, _) => view! { <li>"Seat two or more models. "{marks::badge(Tone::Good, "done")}</li> }.rendered(),
        (false, true) => view! {
            <li>
                <a href="/settings/seats">"Seat two or more models."</a>" Different families disagree more usefully."
            </li>
        }
        .rendered(),
        (false, false) => view! { <li>"Ask an admin to seat two or more models."</li> }.rendered(),
    };
    view! {
        <Empty title="Nothing has been reviewed yet">
            <ol class="steps">
                {seat}
                <li><a href="/reviews/new">"Paste a diff"</a>", or run "<code>"empanel review"</code>" on a branch."</li>
                {when(is_admin, || view! {
                    <li><a href="/settings/forges">"Connect a forge"</a>", to review each pull request."</li>
                    <li>
                        <a href="/settings/people">"Add a second operator"</a>
                        ", or give your agents accounts of their own. Nobody decides on their own change."
                    </li>
                })}
            </ol>
        </Empty>
    }
    .rendered()
}

/// A browser that restored what was typed would, after Back, show filters that are not the list's.
fn filters(form: &Form, facets: &Facets, authors: &[String]) -> AnyView {
    let inputs: [(Input, &[String]); 7] = [
        (Input::text("q", "Search"), &[]),
        (Input::text("repo", "Repository"), &facets.repos),
        (
            Input::new("verdict", "Verdict", Kind::Choice(VERDICTS)),
            &[],
        ),
        (Input::text("author", "Author"), authors),
        (Input::text("model", "Model"), &facets.models),
        (Input::new("from", "From", Kind::Date), &[]),
        (Input::new("to", "To", Kind::Date), &[]),
    ];
    view! {
        <form class="filters" role="search" method="get" action="/" autocomplete="off">
            {each(inputs, |(input, suggestions)| controls::field(form, &input, suggestions))}
            <button>"Filter"</button>
        </form>
        {controls::alert(form, &inputs.map(|(input, _)| input))}
    }
    .rendered()
}

fn listing(page: &RunList, query: &HistoryQuery) -> AnyView {
    let at = |cursor: &str| {
        url(
            "/",
            &[
                &query.filters()[..],
                &[("limit", &query.limit), ("cursor", cursor)],
            ]
            .concat(),
        )
    };
    if page.runs.is_empty() && !query.cursor.is_empty() {
        return ui::past_the_end(&at(""));
    }
    if page.runs.is_empty() {
        let is_symbols = !query.q.trim().is_empty() && !query.q.chars().any(char::is_alphanumeric);
        return view! {
            <Empty title="No run matches">
                {when(is_symbols, || view! { <p>"Search finds words and run numbers, and no symbols."</p> })}
                <p><a href="/">"Clear the filters"</a>" to see them all."</p>
            </Empty>
        }.rendered();
    }
    let headings = ["Verdict", "Change", "Author", "Size", "Cost", "When"];
    view! {
        <div class="runs">{ui::stacking_table("Runs", &headings, each(&page.runs, row))}</div>
        <nav class="pager" aria-label="Pages">
            {when(!query.cursor.is_empty(), || ui::button(at(""), "Newest"))}
            {ui::older(page.next.map(|next| at(&next.to_string())))}
        </nav>
    }
    .rendered()
}

fn row(run: &RunRow) -> AnyView {
    let repo = &run.subject.repo;
    let cost = match run.usage {
        usage if usage.calls == 0 => "none".to_owned(),
        usage if usage.unpriced_calls > 0 => format!("{:.1}k tokens", usage.tokens() as f64 / 1e3),
        usage => usage.cost(),
    };
    view! {
        <tr>
            <td>{marks::run_state(run)}</td>
            <td class="wide">
                {marks::run_link(run)}
                <small>
                    <a href=url("/", &[("repo", repo)])>{rules::visible(repo)}</a>
                    {format!(" · {} · run {}", rules::visible(&run.subject.change), run.id)}
                </small>
            </td>
            <td>{rules::one_line(&run.author, 32)}</td>
            <td>{marks::size(run.added, run.removed)}</td>
            <td class="muted cost">{cost}</td>
            <td class="muted">{marks::moment(run.opened_at)}</td>
        </tr>
    }
    .rendered()
}
