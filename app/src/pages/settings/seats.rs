//! The panel's seats, and the presets to add one from.

use rules::settings::{PRESETS, Seat, SeatRole, SkippedOnly};

use super::{frame, save, seen, start};
use crate::{
    form::Form,
    ui::{self, controls, each, marks, notice, prelude::*, when},
    visit::{PageResult, Visit, url},
};

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let (settings, form) = start(&visit, form).await?;
    let is_unasked = settings.validate().is_ok() && settings.rule.skipped_only.is_none();
    let seats = settings.seats;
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
    let presets = each(
        PRESETS
            .iter()
            .filter(|preset| !preset.provider.is_program()),
        |preset| {
            let href = url("/settings/seats/edit", &[("preset", preset.name)]);
            ui::button(href, preset.title)
        },
    );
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
        {when(is_unasked, || question(&form))}
        {ui::table_of("Seats", &headings, &seats, row)}
        {ui::section("add", "Add a seat", "For any other OpenAI-compatible server, start from vLLM.", view! {
            <div class="actions">{presets}</div>
        })}
    };
    frame(&visit, "/settings/seats", &form, &[], content)
}

/// The one guard that only a team can choose to give up.
fn question(form: &Form) -> AnyView {
    view! {
        <form class="card padded" method="post" action="/settings/seats">
            <p><strong>"Should a change of only images or fonts wait for a person?"</strong></p>
            <p>{SkippedOnly::CHOICE}</p>
            {controls::hidden("version", form.get("version"))}
            <div class="actions">
                <button name="skipped_only" value="hold">"Hold it for a person"</button>
                <button name="skipped_only" value="merge">"Let it merge"</button>
            </div>
        </form>
    }
    .rendered()
}

pub async fn choose(visit: Visit, form: Form) -> PageResult {
    let mut draft = seen(&visit, &form).await?;
    draft.rule.skipped_only = Some(form.parsed("skipped_only")?);
    let form = form.with(
        "reason",
        "Chose what becomes of a change that no seat reads",
    );
    match save(&visit, &draft, &form, "/settings/seats").await {
        Ok(redirect) => redirect.go(),
        Err(error) => page(visit, form.refused(error)).await,
    }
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
            <td class="wide">{seat.address()}<small>{format!("{} API", seat.provider)}{key}</small></td>
            <td>{format!("{} tokens", seat.context_tokens)}</td>
            <td>{price}</td>
        </tr>
    }
    .rendered()
}
