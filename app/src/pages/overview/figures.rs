//! The overview's numbers, each a link to its runs.

use gate::{Actor, BudgetUse, Figures};
use rules::{
    counted,
    overview::{Cost, Figure, HeldFor, Overview, Share, Spent, Wait, Waiting},
    report::Explain,
};

use super::{PeriodQuery, dollars, plots, runs_behind::title};
use crate::{
    ui::{self, each, marks, prelude::*, when},
    visit::url,
};

pub(super) fn view(figures: &Figures, query: &PeriodQuery, actor: &Actor) -> AnyView {
    let overview = &figures.overview;
    let sections = vec![
        ui::section(
            "trend",
            "Over time",
            "",
            plots::view(&figures.days, &overview.cost),
        ),
        ui::section(
            "holds",
            "Holds",
            "A change counts once for each reason, however often it was held.",
            holds(&overview.holds, query, actor),
        ),
        ui::section("waiting", "Waiting", "", waiting(overview, query)),
        ui::section(
            "cost",
            "Cost",
            "Reviews, trial seats and drills.",
            cost(&overview.cost, &figures.budgets, query),
        ),
    ];
    (headline(overview, query), sections).rendered()
}

fn link(query: &PeriodQuery, figure: &Figure, count: u64, words: String) -> AnyView {
    match count {
        0 => words.rendered(),
        _ => view! { <a data-sum=count href=query.runs_behind_url(figure)>{words}</a> }.rendered(),
    }
}

fn share(Share { of_changes, .. }: Share) -> String {
    of_changes.map_or_else(String::new, |rate| {
        format!("{} of changes ({})", rate.percent(), rate.interval())
    })
}

/// Tokens stand in where no call had a price.
fn amount(cost: &Cost, usd: f64, tokens: f64) -> String {
    match cost.unpriced_calls {
        0 => dollars(usd),
        unpriced if unpriced < cost.calls => format!("over {}", dollars(usd)),
        _ => format!("{:.0}k tokens", tokens / 1e3),
    }
}

fn headline(overview: &Overview, query: &PeriodQuery) -> AnyView {
    let Overview {
        changes,
        defects_caught,
        false_blocks,
        held,
        cost,
        ..
    } = overview;
    let count = |figure, count: u64| link(query, &figure, count, count.to_string());
    let spent = link(
        query,
        &Figure::Cost,
        cost.calls,
        amount(cost, cost.known_usd, cost.tokens as f64),
    );
    let for_each = [
        (cost.known_usd_per_change, changes, "change"),
        (cost.known_usd_per_defect, defects_caught, "defect caught"),
    ];
    let for_each = for_each.into_iter().filter_map(|(usd, count, what)| {
        Some(format!(
            "{} a {what}",
            amount(cost, usd?, cost.tokens as f64 / *count as f64)
        ))
    });
    let tiles = [
        (
            count(Figure::Changes, *changes),
            "Changes reviewed",
            String::new(),
        ),
        (
            count(Figure::Caught, *defects_caught),
            "Defects caught",
            "Upheld by a person, or fixed before the change passed".to_owned(),
        ),
        (
            count(Figure::FalseBlocks, false_blocks.count),
            "False blocks",
            share(*false_blocks),
        ),
        (count(Figure::Held(None), held.count), "Held", share(*held)),
        (spent, "Cost", itertools::join(for_each, ", ")),
    ];
    let tiles = each(
        tiles,
        |(number, name, note)| view! { <li class="card"><span>{name}</span><strong>{number}</strong><small>{note}</small></li> },
    );
    view! { <ul class="figures headlines">{tiles}</ul> }.rendered()
}

fn holds(holds: &[HeldFor], query: &PeriodQuery, actor: &Actor) -> AnyView {
    let rows = each(holds, |hold| {
        let (reason, count) = (hold.reason, hold.share.count);
        let keys = each(&hold.settings, |key| {
            let page = match key.split('.').next() {
                Some("seat") => "/settings/seats".to_owned(),
                Some("budget") => "/settings/server".to_owned(),
                _ => url("/settings", &[("repo", &query.repo)]),
            };
            view! { <div><a href=actor.is_admin().then_some(page)><code>{key.clone()}</code></a></div> }
        });
        view! {
            <tr>
                <th scope="row" class="wrap cause">{reason.explain()}</th>
                <td>{link(query, &Figure::Held(Some(reason)), count, counted(count, "change"))}</td>
                <td>{share(hold.share)}</td>
                <td class="wrap">{keys}</td>
            </tr>
        }
    });
    if holds.is_empty() {
        return view! { <p class="muted">"No change was held."</p> }.rendered();
    }
    ui::stacking_table("Holds", &["Reason", "Held", "Share", "Governed by"], rows)
}

fn waiting(overview: &Overview, query: &PeriodQuery) -> AnyView {
    let waits = [
        (Wait::Verdict, overview.push_to_verdict),
        (Wait::Decision, overview.hold_to_decision),
    ];
    let tiles = each(waits, |(wait, waiting)| {
        let figure = Figure::Waited(wait);
        let at_least = |seconds: f64| {
            let millis = (seconds * 1e3).floor().to_string();
            let href = query.url(
                "/overview/runs",
                &[("figure", &figure.key()), ("at_least", &millis)],
            );
            view! { <a href=href>{marks::duration(seconds)}</a> }
        };
        let times = waiting.map(|Waiting { count, median_seconds, p90_seconds }| {
            let all = link(query, &figure, count, counted(count, "run"));
            view! {
                <strong>{at_least(median_seconds)}</strong>
                <small>"The median of "{all}". The 90th percentile is "{at_least(p90_seconds)}"."</small>
            }
        });
        let none = when(
            waiting.is_none(),
            || view! { <strong class="muted">"None"</strong> },
        );
        view! { <li class="card"><span>{title(&figure)}</span>{times}{none}</li> }
    });
    view! { <ul class="figures headlines">{tiles}</ul> }.rendered()
}

fn cost(cost: &Cost, budgets: &[BudgetUse], query: &PeriodQuery) -> AnyView {
    let table = |label, what, parts: &[Spent], figure: fn(&str) -> Figure| {
        let rows = each(parts, |part| {
            let usd = if part.known_usd == 0.0 && cost.unpriced_calls > 0 {
                "no price".to_owned()
            } else {
                dollars(part.known_usd)
            };
            view! {
                <tr>
                    <th scope="row" class="wide">{rules::visible(&part.name)}</th>
                    <td>{link(query, &figure(&part.name), part.calls, part.calls.to_string())}</td>
                    <td>{format!("{:.0}k", part.tokens as f64 / 1e3)}</td>
                    <td>{usd}</td>
                </tr>
            }
        });
        ui::table(label, &[what, "Calls", "Tokens", "Cost"], rows)
    };
    let by_model = table("Cost by model", "Model", &cost.by_model, |model| {
        Figure::CostOfModel(model.into())
    });
    let by_kind = table(
        "Cost by kind of call",
        "Kind of call",
        &cost.by_kind,
        |kind| Figure::CostOfKind(kind.to_owned()),
    );
    let budgets = each(budgets, |used| {
        let shown = |value: f64| {
            if used.budget.ends_with("usd") {
                dollars(value)
            } else {
                format!("{value:.0} tokens")
            }
        };
        let when = if used.budget.starts_with("monthly") {
            "This month"
        } else {
            "Today"
        };
        view! {
            <label class="budget">
                <span>{format!("{when}, in all repositories: {} of {}", shown(used.spent), shown(used.limit))}</span>
                <meter value=used.share().min(1.0) high="0.8" optimum="0"></meter>
            </label>
        }
    });
    view! { {budgets}<div class="halves">{by_model}{by_kind}</div> }.rendered()
}
