//! Two panels, on the commits that both reviewed.

use rules::backtest::{Backtest, BacktestComparison, ComparedPanel};

use super::{Commits, panel, share, subject};
use crate::ui::{self, each, notice, prelude::*};

/// `known` has the commits of both.
pub(super) fn view(first: &Backtest, second: &Backtest, known: &Commits) -> AnyView {
    let BacktestComparison { panels, findings } = BacktestComparison::of(first, second);
    let links = |commits: &[String], backtest: &Backtest| {
        if commits.is_empty() {
            return "None".rendered();
        }

        let runs = commits
            .iter()
            .filter_map(|commit| backtest.runs.iter().find(|run| run.commit == *commit));
        each(
            runs,
            |run| view! { <div><a href=format!("/runs/{}", run.id)>{subject(run, known)}</a></div> },
        )
    };
    let row = |name: &'static str, cell: &dyn Fn(&ComparedPanel, &Backtest) -> AnyView| {
        let cells = each(
            panels.iter().zip([first, second]),
            |(side, backtest)| view! { <td class="wrap">{cell(side, backtest)}</td> },
        );
        view! { <tr><th scope="row">{name}</th>{cells}</tr> }.rendered()
    };
    let rows = vec![
        row("Voters", &|_, backtest| panel(backtest).rendered()),
        row("Regressions caught", &|side, _| {
            share(side.caught, "caught")
        }),
        row("Caught by it alone", &|side, backtest| {
            links(&side.caught_alone, backtest)
        }),
        row("Merged commits blocked", &|side, _| {
            share(side.blocked, "blocked")
        }),
        row("Blocked by it alone", &|side, backtest| {
            links(&side.blocked_alone, backtest)
        }),
        row("Merged commits held", &|side, _| share(side.held, "held")),
        row("Cost for each change", &|side, _| {
            side.summary.cost().rendered()
        }),
    ];
    let table = ui::table(
        "Comparison",
        &["On the same commits", "First panel", "Second panel"],
        rows.rendered(),
    );
    let body = view! { {each(findings, notice)}<div class="versus">{table}</div> };
    ui::section("comparison", "Two panels", "", body)
}
