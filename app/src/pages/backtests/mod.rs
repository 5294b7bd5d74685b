//! Backtests: what would the panel have done with our own history?

mod compare;
pub mod one;
mod plots;

use std::collections::HashMap;

use gate::{Entry, TestedCommit};
use itertools::Itertools;
use rules::{
    RunId,
    backtest::{Backtest, BacktestSummary, Tested},
    scoreboard::Rate,
};

use crate::{
    form::Form,
    ui::{
        self, Empty, each,
        marks::{self, Tone},
        prelude::*,
        when,
    },
    visit::{PageResult, Visit},
};

const PAGE: u32 = 20;

pub async fn list(visit: Visit, form: Form) -> PageResult {
    let from = form.parsed("from").ok();
    let mut found = visit
        .gate
        .study
        .backtests(&visit.actor, from, PAGE + 1)
        .await?;
    let older =
        ui::last_before_more(&mut found, PAGE).map(|(id, _)| format!("/backtests?from={}", id - 1));
    let headings = [
        "Backtest",
        "Merged commits blocked",
        "Regressions caught",
        "When",
    ];
    let body = match from {
        _ if !found.is_empty() => ui::stacking_table("Backtests", &headings, each(&found, row)),
        Some(_) => ui::past_the_end("/backtests"),
        None => view! {
            <Empty title="No backtest has been run">
                <p>"In a checkout, run "<code>"empanel backtest --last 50 --regressions 10"</code>". It says what it will cost first."</p>
            </Empty>
        }
        .rendered(),
    };
    let content = view! {
        <h1>"Backtests"</h1>
        <p class="lead">"What a panel would have done with a repository's own history."</p>
        {body}
        <div class="pager">{ui::older(older)}</div>
    };
    visit.page(form.status(), "Backtests", content)
}

fn row((id, Entry { at, body, .. }): &(i64, Entry<Backtest>)) -> AnyView {
    let BacktestSummary {
        merged,
        regressions,
        ..
    } = body.summary();
    view! {
        <tr>
            <td class="wide">
                <a class="title" href=format!("/backtests/{id}")>{format!("{id}: {}", rules::visible(&body.repo))}</a>
                " "{when(body.unfinished > 0, || marks::badge(Tone::Wary, "stopped early"))}
                <small>{panel(body)}</small>
            </td>
            <td>{share(rate(merged.block, merged.reviewed), "blocked")}</td>
            <td>{share(rate(regressions.caught, regressions.reviewed), "caught")}</td>
            <td class="muted">{marks::moment(*at)}</td>
        </tr>
    }
    .rendered()
}

type Commits = HashMap<RunId, TestedCommit>;

/// The commit's subject, or else the start of its id.
fn subject(run: &Tested, commits: &Commits) -> String {
    commits.get(&run.id).map_or_else(
        || format!("{:.10}", run.commit),
        |commit| marks::title(&commit.row),
    )
}

fn panel(backtest: &Backtest) -> String {
    rules::one_line(&backtest.voters.iter().join(", "), 300)
}

fn rate(hits: usize, of: usize) -> Option<Rate> {
    Rate::new(hits as u64, of as u64)
}

fn share(rate: Option<Rate>, fate: &str) -> AnyView {
    match rate {
        Some(rate) => super::models::gauge(rate, format!("{} of {} {fate}", rate.hits, rate.of)),
        None => view! { <span class="muted">"none reviewed"</span> }.rendered(),
    }
}
