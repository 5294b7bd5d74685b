//! Should this model replace that one?

use leptos::prelude::*;
use rules::{Model, one_line};

use super::{ScoreQuery, no_data, scope::gauge};
use crate::{
    form::Form,
    ui::{self, each},
    visit::{Page, Visit},
};

pub async fn page(visit: Visit, form: Form) -> Page {
    let [challenger, incumbent] = ["model", "against"].map(|name| Model::from(one_line(form.get(name), 300).as_str()));
    let (records, comparison) = visit.gate.compare(&visit.actor, &challenger, &incumbent).await?;
    let scope = ScoreQuery::default();
    let rates = each(&comparison.rows, |(what, measure, rates)| {
        let cells = each(records.iter().zip(rates), |(record, rate)| {
            let href = scope.evidence_url(&record.model, *measure);
            view! { <td>{rate.map_or_else(no_data, |rate| gauge(rate, view! { <a href=href>{format!("{} of {}", rate.hits, rate.of)}</a> }.into_any()))}</td> }
        });
        view! { <tr><th scope="row" class="wide">{format!("Share of {what}")}</th>{cells}</tr> }
    });
    let amounts = [
        (
            "Mean time for a call",
            records.each_ref().map(|record| record.mean_seconds().map(|seconds| format!("{seconds:.1} s"))),
        ),
        ("Cost on these runs", records.each_ref().map(|record| record.usd().map(|usd| format!("${usd:.2}")))),
    ];
    let amounts = each(amounts, |(what, values)| {
        view! { <tr><th scope="row" class="wide">{what}</th>{each(values, |value| view! { <td>{value.unwrap_or("unknown".to_owned())}</td> })}</tr> }
    });
    let title = format!("Should {challenger} replace {incumbent}?");
    let content = view! {
        <h1>{title.clone()}</h1>
        <p class="notice info"><strong>{comparison.advice.clone()}</strong></p>
        {ui::table("Comparison", &["On the runs that both sat on", &challenger, &incumbent], (rates, amounts).into_any())}
        <p class="muted">
            "One is ahead only where the intervals do not overlap. A trial seat takes no part in debate, so it costs less than it would as a voter, "
            "and a defect that only it finds stays open, since no voter rules on it. "<a href="/models">"All models"</a>
        </p>
    };
    visit.page(form.status(), &title, content.into_any())
}
