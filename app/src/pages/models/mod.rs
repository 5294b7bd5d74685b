//! Models: whom can I trust?

mod charts;
pub mod compare;
pub mod model;
pub mod overview;
pub mod runs_behind;
mod scope;

use rules::{
    scoreboard::{Label, ModelRecord, Rate},
    settings::Model,
};
pub use scope::ScoreQuery;
pub(super) use scope::gauge;

use crate::ui::{
    each,
    marks::{self, Tone},
    prelude::*,
};

fn tone(label: Label) -> Tone {
    match label {
        Label::Skeptic => Tone::Good,
        Label::Confabulator => Tone::Bad,
        Label::RubberStamp | Label::Contrarian => Tone::Wary,
        Label::Unproven => Tone::Quiet,
    }
}

fn label(label: Label) -> AnyView {
    marks::badge(tone(label), label_name(label))
}

fn label_name(label: Label) -> String {
    label.to_string().replace('_', " ")
}

fn seconds(record: &ModelRecord) -> Option<String> {
    record.mean_seconds().map(|seconds| {
        if seconds < 1.0 {
            format!("{:.0} ms", seconds * 1e3)
        } else {
            format!("{seconds:.1} s")
        }
    })
}

fn cost(record: &ModelRecord) -> Option<String> {
    record.usd().map(|usd| format!("${usd:.2}"))
}

fn or_unknown(value: Option<String>) -> AnyView {
    value.map_or_else(
        || view! { <span class="muted">"unknown"</span> }.rendered(),
        Rendered::rendered,
    )
}

fn no_data() -> AnyView {
    view! { <span class="muted">"no data"</span> }.rendered()
}

pub fn kill_warnings(fallen: &[(Model, Rate, Rate)]) -> AnyView {
    each(fallen, |(model, earlier, recent)| {
        let href = ScoreQuery::default().model_url(model);
        view! {
            <p class="notice wary" role="status">
                <strong>"Canary kills have fallen for "<a href=href>{model.to_string()}</a>". "</strong>
                {format!("It refuted {} of {} false findings in the last two weeks, ", recent.hits, recent.of)}
                {format!("against {} of {} before.", earlier.hits, earlier.of)}
            </p>
        }
    })
}
