//! The panel's seats, and the presets to add one from.

use rules::settings::{PRESETS, Seat, SeatRole};

use super::frame;
use crate::{
    form::Form,
    ui::{self, Section, each, marks, notice, prelude::*, when},
    visit::{PageResult, Visit, url},
};

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let seats = visit.settings().await?.settings.seats;
    let is_new = visit.gate.runs.facets(&visit.actor).await?.repos.is_empty();
    let unset = visit.gate.doctor.unset_keys(&visit.actor).await?;
    let next = match seats
        .iter()
        .filter(|seat| seat.role == SeatRole::Voter)
        .count()
    {
        0 => notice(
            "A panel needs two voters, and three let it outvote one. Choose a provider to seat the first.",
        ),
        1 => notice(
            "One more voter, and the panel can review. A model of another family disagrees more usefully.",
        ),
        _ if is_new && unset.is_empty() => notice(
            view! { "The panel is ready. "<a href="/reviews/new">"Review a first diff."</a> },
        ),
        _ => ().rendered(),
    };
    let presets = each(PRESETS, |preset| {
        let href = url("/settings/seats/edit", &[("preset", preset.name)]);
        view! { <a class="button" href=href>{preset.title}</a> }
    });
    let headings = [
        "Model",
        "Role",
        "Endpoint",
        "Context",
        "Price per million tokens",
    ];
    let content = view! {
        {next}
        {super::unset_keys(&unset)}
        {when(!seats.is_empty(), || ui::stacking_table("Seats", &headings, each(&seats, row)))}
        <Section id="add" title="Add a seat" lead="For any other OpenAI-compatible server, start from vLLM.">
            <div class="actions">{presets}</div>
        </Section>
    };
    frame(&visit, "/settings/seats", &form, content.rendered())
}

fn row(seat: &Seat) -> AnyView {
    let price = seat.price.map_or("price unknown".to_owned(), |price| {
        format!("${} in, ${} out", price.input, price.output)
    });
    let href = url("/settings/seats/edit", &[("seat", &super::seat::key(seat))]);
    let key = seat
        .api_key_env
        .as_ref()
        .map(|name| format!(" · key in {name}"));
    view! {
        <tr>
            <th scope="row"><a href=href>{seat.model.to_string()}</a></th>
            <td>{marks::tag(seat.role)}</td>
            <td class="wide">{seat.base_url.to_string()}<small>{format!("{} API", seat.provider)}{key}</small></td>
            <td>{format!("{} tokens", seat.context_tokens)}</td>
            <td>{price}</td>
        </tr>
    }
    .rendered()
}
