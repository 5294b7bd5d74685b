//! Past runs, recounted under drafted values.

use gate::{Flip, Preview};
use leptos::prelude::*;
use rules::{counted, report::Explain};

use crate::ui::{self, each, marks};

const MOST_LISTED: usize = 50;

pub(super) fn view(preview: &Preview) -> AnyView {
    let Preview { recounted, flips, undecided } = preview;
    if *recounted == 0 {
        return view! { <p class="muted">"There are no finished runs to recount yet."</p> }.into_any();
    }
    let figures = [
        (flips.len(), "would flip"),
        (undecided.len(), "would need more calls"),
        (recounted - flips.len() - undecided.len(), "would stay"),
    ];
    let needing_calls = each(undecided.iter().take(MOST_LISTED), |run| {
        view! { <tr><td class="wide">{marks::run_link(run)}</td><td>{run.verdict.map(marks::verdict)}</td><td class="wrap muted">"unknown: it would need more calls"</td></tr> }
    });
    let rows = (each(flips.iter().take(MOST_LISTED), flip), needing_calls).into_any();
    view! {
        <ul class="figures">{each(figures, |(count, label)| view! { <li class="card"><strong>{count}</strong>" "<span>{label}</span></li> })}</ul>
        <p class="muted">
            {format!("The latest {}, recounted from their recorded answers. No model was called, and nothing is guessed.", counted(*recounted, "run"))}
            {(flips.len().max(undecided.len()) > MOST_LISTED).then(|| format!(" The newest {MOST_LISTED} of each kind are listed."))}
        </p>
        {(!flips.is_empty() || !undecided.is_empty()).then(|| ui::table("Runs that would change", &["Change", "Was", "Would be"], rows))}
    }
    .into_any()
}

fn flip(Flip { run, from, to }: &Flip) -> AnyView {
    let reasons = itertools::join(to.holds().iter().map(|hold| hold.reason.explain()), "; ");
    view! {
        <tr>
            <td class="wide">{marks::run_link(run)}<small>{format!("{} · run {}", rules::visible(&run.subject.repo), run.id)}</small></td>
            <td>{marks::verdict(*from)}</td>
            <td class="wrap">{marks::verdict(to.kind())}<small>{reasons}</small></td>
        </tr>
    }
    .into_any()
}
