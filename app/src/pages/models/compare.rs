//! Should this model replace that one?

use rules::{
    one_line,
    scoreboard::{Comparison, Measure},
    settings::Model,
};

use super::{
    cost, no_data, or_unknown,
    scope::{gauge, number},
    seconds,
};
use crate::{
    form::Form,
    ui::{self, each, prelude::*},
    visit::{PageResult, Visit, url},
};

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let [challenger, incumbent] =
        ["model", "against"].map(|name| Model::from(one_line(form.get(name), 300).as_str()));
    let (study, actor) = (&visit.gate.study, &visit.actor);
    let known = study.scoreboard(actor, &Default::default()).await?.records;
    if ![&challenger, &incumbent]
        .iter()
        .all(|model| known.iter().any(|record| record.model == **model))
    {
        return Err(gate::Error::NotFound("such model".to_owned()).into());
    }
    let (records, comparison) = study.compare(actor, &challenger, &incumbent).await?;
    let rates = each(Comparison::ROWS, |(what, hits, misses)| {
        let cells = records
            .iter()
            .zip([&incumbent, &challenger])
            .map(|(record, other)| {
                let [yes, no] = [hits, misses].map(Measure::Count).map(|measure| {
                    let query = [
                        ("model", &*record.model),
                        ("measure", &measure.key()),
                        ("against", other),
                    ];
                    number(record, &measure, url("/models/evidence", &query))
                });
                record.rate(hits, misses).map_or_else(no_data, |rate| {
                    gauge(rate, view! { {yes}" yes, "{no}" no" })
                })
            });
        row(&format!("Share of {what}"), cells)
    });
    let amounts = vec![
        row(
            "Mean time for a call",
            records.iter().map(seconds).map(or_unknown),
        ),
        row(
            "Cost on these runs",
            records.iter().map(cost).map(or_unknown),
        ),
    ];
    let headings = ["On the runs that both sat on", &challenger, &incumbent];
    let title = format!("Should {challenger} replace {incumbent}?");
    let content = view! {
        <h1>{title.clone()}</h1>
        <ul class="facts"><li><a href="/models">"All models"</a></li></ul>
        <p class="notice info medium"><strong>{comparison.advice.clone()}</strong></p>
        <div class="versus medium">{ui::table("Comparison", &headings, (rates, amounts).rendered())}</div>
        <p class="muted medium">
            "One is ahead only where the intervals do not overlap. A trial seat takes no part in debate, so it costs "
            "less than it would as a voter, and what only it objects to stays open until a person labels it, or labels the run clean."
        </p>
    };
    visit.page(form.status(), &title, content)
}

fn row(what: &str, cells: impl Iterator<Item = AnyView>) -> AnyView {
    let cells = each(cells, |cell| view! { <td>{cell}</td> });
    view! { <tr><th scope="row">{what}</th>{cells}</tr> }.rendered()
}
