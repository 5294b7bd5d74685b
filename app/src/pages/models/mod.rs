//! Models: whom can I trust?

mod charts;
pub mod compare;
pub mod evidence;
pub mod model;
pub mod overview;
mod scope;

use leptos::prelude::*;
use rules::{
    Model,
    scoreboard::{Label, Rate},
};
pub use scope::ScoreQuery;

use crate::ui::{
    each,
    marks::{self, Tone},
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
    marks::badge(tone(label), label.to_string().replace('_', " "))
}

fn no_data() -> AnyView {
    view! { <span class="muted">"no data"</span> }.into_any()
}

pub fn kill_warnings(fallen: &[(Model, Rate, Rate)]) -> AnyView {
    each(fallen, |(model, earlier, recent)| {
        let href = ScoreQuery::default().model_url(model);
        view! {
            <p class="notice wary" role="status">
                <strong>"Canary kills have fallen for "<a href=href>{model.to_string()}</a>". "</strong>
                {format!("It refuted {} of {} false findings in the last two weeks, against {} of {} before.", recent.hits, recent.of, earlier.hits, earlier.of)}
            </p>
        }
    })
}
