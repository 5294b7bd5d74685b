//! History: what happened?

use gate::{Facets, RunList, RunRow};

use super::query::HistoryQuery;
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
    let query = HistoryQuery::from_form(&form);
    let (runs, form) = match query
        .filter()
        .and_then(|filter| Ok((filter, query.limit()?)))
    {
        Ok((filter, limit)) => (
            visit
                .gate
                .runs
                .history(&visit.actor, &filter, limit)
                .await?,
            form,
        ),
        Err(error) => (
            RunList {
                runs: Vec::new(),
                next: None,
            },
            form.refused(error),
        ),
    };
    let (facets, has_panel) = (
        visit.gate.runs.facets(&visit.actor).await?,
        visit.gate.settings.has_panel().await?,
    );
    let fallen = visit.gate.study.falling_kills(&visit.actor).await?;
    let is_new = facets.repos.is_empty();
    let export = url("/runs.csv", &query.filters());
    let body = if is_new {
        first_steps(has_panel, visit.actor.is_admin())
    } else {
        (
            filters(&form, &facets),
            when(form.refusal.is_none(), || listing(&runs, &query)),
        )
            .rendered()
    };
    let content = view! {
        <div class="heading">
            <h1>"History"</h1>
            <div class="actions">
                {when(!is_new, || view! { <a class="button" href=export>"Export CSV"</a> })}
                {when(has_panel, || view! { <a class="button primary" href="/reviews/new">"Review a diff"</a> })}
            </div>
        </div>
        {super::models::kill_warnings(&fallen)}
        {body}
    };
    visit.page(form.status(), "History", content.rendered())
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

fn filters(form: &Form, facets: &Facets) -> AnyView {
    let field = |name, label, kind, suggestions: &[String]| {
        controls::field(form, &Input::new(name, label, kind), suggestions)
    };
    view! {
        <form class="filters" role="search" method="get" action="/">
            {vec![
                field("q", "Search", Kind::Text, &[]),
                field("repo", "Repository", Kind::Text, &facets.repos),
                field("verdict", "Verdict", Kind::Choice(VERDICTS), &[]),
                field("author", "Author", Kind::Text, &[]),
                field("model", "Model", Kind::Text, &facets.models),
                field("from", "From", Kind::Date, &[]),
                field("to", "To", Kind::Date, &[]),
            ]}
            <button>"Filter"</button>
        </form>
        {controls::alert(form)}
    }
    .rendered()
}

fn listing(page: &RunList, query: &HistoryQuery) -> AnyView {
    if page.runs.is_empty() {
        return view! {
            <Empty title="No run matches"><p><a href="/">"Clear the filters"</a>" to see them all."</p></Empty>
        }
        .rendered();
    }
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
    let headings = ["Verdict", "Change", "Author", "Size", "Cost", "When"];
    view! {
        <div class="runs">{ui::stacking_table("Runs", &headings, each(&page.runs, row))}</div>
        <nav class="pager" aria-label="Pages">
            {when(!query.cursor.is_empty(), || view! { <a class="button" href=at("")>"Newest"</a> })}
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
