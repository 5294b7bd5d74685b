//! Past runs, recounted under drafted values.

use gate::{Entry, Flip, Preview, RunRow};
use rules::{VerdictKind, backtest::Backtest, counted, report::Explain};

use crate::{
    form::Form,
    ui::{
        self, controls, each,
        marks::{self, Tone},
        prelude::*,
        when,
    },
};

const MOST_LISTED: usize = 50;

/// Lets the preview use one of these backtests in place of the live runs.
pub(super) fn choice(form: &Form, backtests: &[(i64, Entry<Backtest>)]) -> Option<AnyView> {
    let live = (
        String::new(),
        "The latest runs, or else the latest backtest".to_owned(),
    );
    let offered = backtests.iter().map(|(id, entry)| {
        (
            id.to_string(),
            format!("Backtest {id} of {}", rules::visible(&entry.body.repo)),
        )
    });
    when(!backtests.is_empty(), || {
        controls::select(
            form,
            "backtest",
            "Preview on",
            [live].into_iter().chain(offered).collect(),
        )
    })
}

pub(super) fn view(preview: &Preview) -> AnyView {
    let Preview {
        backtest,
        recounted,
        flips,
        undecided,
    } = preview;
    if *recounted == 0 {
        return view! { <p class="muted">"There are no finished runs to recount yet."</p> }
            .rendered();
    }
    let figures = [
        (flips.len(), "would flip"),
        (undecided.len(), "would need more calls"),
        (recounted - flips.len() - undecided.len(), "would stay"),
    ];
    let figures = each(figures, |(count, label)| {
        view! { <li class="card"><strong>{count}</strong>" "<span>{label}</span></li> }
    });
    let flipping = each(flips.iter().take(MOST_LISTED), |Flip { run, from, to }| {
        let reasons = itertools::join(to.holds().iter().map(|hold| hold.reason.explain()), "; ");
        row(run, Some(*from), marks::verdict(to.kind()), &reasons)
    });
    let needing_calls = each(undecided.iter().take(MOST_LISTED), |run| {
        row(
            run,
            run.verdict,
            marks::badge(Tone::Quiet, "unknown"),
            "it would need more calls",
        )
    });
    let runs = counted(*recounted, "run");
    let runs = match backtest {
        Some(id) => view! { {format!("The {runs} of ")}<a href=format!("/backtests/{id}")>{format!("backtest {id}")}</a> }.rendered(),
        None => format!("The latest {runs}").rendered(),
    };
    let longest = flips.len().max(undecided.len());
    let rows = (flipping, needing_calls).rendered();
    view! {
        <ul class="figures">{figures}</ul>
        <p class="muted">
            {runs}", recounted from their recorded answers. "
            "No model was called, and nothing is guessed."
            {when(longest > MOST_LISTED, || format!(" The newest {MOST_LISTED} of each kind are listed."))}
        </p>
        {when(longest > 0, || ui::stacking_table("Runs that would change", &["Change", "Was, and would be"], rows))}
    }
    .rendered()
}

fn row(run: &RunRow, was: Option<VerdictKind>, would_be: AnyView, why: &str) -> AnyView {
    view! {
        <tr>
            <td class="wrap">
                {marks::run_link(run)}
                <small>{format!("{} · run {}", rules::visible(&run.subject.repo), run.id)}</small>
            </td>
            <td class="wide">
                <span class="marks">{was.map(marks::verdict)}" → "{would_be}</span>
                <small>{why}</small>
            </td>
        </tr>
    }
    .rendered()
}
