//! What labelled runs say about the current, the drafted and a suggested rule.

use gate::LabelledErrors;
use rules::{
    counted,
    scoreboard::{
        Rate,
        replay::{Errors, LEAST_OF_EACH, Suggestion},
    },
};

use crate::{
    ui::{self, each, prelude::*, when},
    visit::url,
};

fn cell(rate: Option<Rate>) -> AnyView {
    let Some(rate) = rate else {
        return view! { <td class="muted">"no data"</td> }.rendered();
    };
    view! {
        <td>
            <strong>{rate.percent()}</strong>" "<span class="muted">{rate.interval()}</span>
            <small>{format!("{} of {}", rate.hits, rate.of)}</small>
        </td>
    }
    .rendered()
}

fn table(label: &str, names: [&str; 2], errors: [Errors; 2]) -> AnyView {
    let rows = each(
        errors[0].rates().into_iter().zip(errors[1].rates()),
        |((name, first), (_, second))| {
            view! { <tr><th scope="row">{name}</th>{each([first, second], cell)}</tr> }
        },
    );
    let unknown = when(errors[0].unknown + errors[1].unknown > 0, || {
        let cells = each(
            errors,
            |errors| view! { <td>{counted(errors.unknown, "run")}</td> },
        );
        view! { <tr><th scope="row">"Would need more calls"</th>{cells}</tr> }
    });
    let table = ui::table(
        label,
        &[label, names[0], names[1]],
        (rows, unknown).rendered(),
    );
    view! { <div class="versus">{table}</div> }.rendered()
}

pub(super) fn view(LabelledErrors { current, drafted }: &LabelledErrors) -> AnyView {
    if *current == Errors::default() {
        let advice =
            "Label some runs, or decide some appeals, to see false blocks and missed defects here.";
        return view! { <p class="muted">{advice}</p> }.rendered();
    }
    table(
        "On labelled runs",
        ["Current", "Drafted"],
        [*current, *drafted],
    )
}

pub(super) fn suggestion(suggestion: &Suggestion, repo: &str) -> AnyView {
    let body = match suggestion {
        Suggestion::TooFewLabels => view! {
            <p class="muted">
                {format!("Too few labels. It takes about {0} clean and {0} defective runs: ", LEAST_OF_EACH * 2 + 4)}
                "half to choose values on, and half to judge them on."
            </p>
        }
        .rendered(),
        Suggestion::KeepCurrent => view! {
            <p>"Keep the current quorum and floors. No others did better on both halves of the labelled runs."</p>
        }
        .rendered(),
        Suggestion::Try { values, current, suggested } => {
            let quorum = values.quorum.to_string();
            let (vote, consensus) = (values.vote_confidence.to_string(), values.consensus_confidence.to_string());
            let href = url(
                "/settings",
                &[
                    ("repo", repo),
                    ("quorum", &quorum),
                    ("vote_confidence", &vote),
                    ("consensus_confidence", &consensus),
                ],
            );
            view! {
                <p>
                    {format!("Quorum {quorum}, vote floor {vote} and consensus floor {consensus}. ")}
                    <a href=href>"Draft these values"</a>
                </p>
                {table("On runs that it was not chosen on", ["Current", "Suggested"], [*current, *suggested])}
                <p class="muted">"A missed defect is weighed as five holds, and a false block as two."</p>
            }
            .rendered()
        }
    };
    view! { <h2>"Suggested values"</h2>{body} }.rendered()
}
