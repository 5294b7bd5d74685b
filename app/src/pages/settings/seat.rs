//! Adding, testing, changing and removing one seat.

use gate::{Check, Error};
use rules::{
    counted,
    settings::{HeadersEnv, Preset, Seat, Settings},
};

use super::{REASON, checks, frame, save, seen, signature, start};
use crate::{
    form::{Form, Input, Kind},
    redirect::Redirect,
    ui::{controls, prelude::*, when},
    visit::{PageResult, Visit},
};

const ROLES: &[(&str, &str)] = &[
    ("voter", "Voter"),
    ("judge", "Judge: breaks ties"),
    ("auditor", "Security auditor"),
    ("trial", "Trial: never votes"),
];
const PROVIDERS: &[(&str, &str)] = &[
    ("openai", "OpenAI-compatible"),
    ("anthropic", "Anthropic"),
    ("ollama", "Ollama"),
];
const DIALECTS: &[(&str, &str)] = &[
    ("", "Told by the address"),
    ("openai", "OpenAI"),
    ("azure", "Azure"),
    ("xai", "xAI"),
    ("gemini", "Gemini"),
    ("openrouter", "OpenRouter"),
    ("compatible", "Another server"),
];
const FORMATS: &[(&str, &str)] = &[
    ("json_schema", "The server enforces the schema"),
    ("json_object", "Any JSON, with the schema in the prompt"),
];

/// A table, so it is read and shown apart from the rest.
const HEADERS: Input = Input::new("headers_env", "More headers", Kind::Lines)
    .help("One to a line, as X-Team=TEAM_ID: the header, and the server's environment variable that holds its value.");

const INPUTS: [Input; 17] = [
    Input::text("model", "Model")
        .required()
        .help("As the provider spells it."),
    Input::new("role", "Role", Kind::Choice(ROLES)),
    Input::text("base_url", "Address").required(),
    Input::text("api_key_env", "Key variable")
        .help("The name of the server's environment variable, never the key. For a new address, start it with EMPANEL_KEY_."),
    Input::new("provider", "API", Kind::Choice(PROVIDERS)),
    Input::number("context_tokens", "Context, in tokens")
        .help("Changes are split to fit the smallest seat."),
    Input::number("price.input", "Input price")
        .help("US dollars for a million tokens. Leave every price blank if you do not know them."),
    Input::number("price.output", "Output price"),
    Input::number("price.cached_input", "Cached input price"),
    Input::number("price.cache_write", "Cache write price"),
    Input::number("timeout_secs", "Timeout, in seconds")
        .help("For one call, its retries included."),
    Input::number("concurrency", "Calls at once")
        .help("To this address. Blank is 8, or 1 for Ollama."),
    Input::text("reasoning_effort", "Reasoning effort")
        .help("Such as none, low or high. Blank sends nothing."),
    Input::new("dialect", "Dialect", Kind::Choice(DIALECTS)).help("Needed only behind a proxy."),
    Input::number("reply_tokens", "Reply, in tokens")
        .help("Reasoning included. Blank is a quarter of the smallest context, up to 16000."),
    Input::new("reply_format", "Reply format", Kind::Choice(FORMATS)),
    Input::new("reserved", "Reserved", Kind::Switch).help("It sits only where a repository lists it."),
];

/// Names a seat in a URL. A model can have two: a voter's and the auditor's.
pub(super) fn key(seat: &Seat) -> String {
    format!("{}:{}", seat.role, seat.model)
}

fn read(form: &Form) -> Result<Seat, Error> {
    let seat = form.read(&INPUTS)?;
    let headers = HeadersEnv::from_lines(form.get(HEADERS.name).lines());
    Ok(Seat {
        headers_env: headers.map_err(|problem| Error::invalid(HEADERS.name, problem))?,
        ..seat
    })
}

fn position(settings: &Settings, form: &Form) -> Result<Option<usize>, Error> {
    let find = |wanted| {
        settings
            .seats
            .iter()
            .position(|seat| key(seat) == wanted)
            .ok_or_else(|| Error::NotFound("such seat".to_owned()))
    };
    form.given("seat").map(find).transpose()
}

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let (settings, form) = start(&visit, form).await?;
    let form = match (
        position(&settings, &form)?,
        Preset::named(form.get("preset")),
    ) {
        (Some(index), _) => {
            let seat = &settings.seats[index];
            form.showing(seat, &INPUTS)
                .with(HEADERS.name, seat.headers_env.to_lines())
        }
        (None, Some(preset)) => form
            .with("provider", preset.provider)
            .with("base_url", preset.address_form())
            .with("api_key_env", preset.api_key_env.unwrap_or_default())
            .with("context_tokens", preset.context_tokens)
            .with(
                "reply_tokens",
                preset
                    .reply_tokens()
                    .map(|tokens| tokens.to_string())
                    .unwrap_or_default(),
            ),
        (None, None) => form,
    };
    show(&visit, &form, &[], &[]).await
}

pub async fn submit(visit: Visit, form: Form) -> PageResult {
    match act(&visit, &form).await {
        Ok(page) => page,
        Err(error) => show(&visit, &form.refused(error), &[], &[]).await,
    }
}

/// The outer error is the one to show in the form.
async fn act(visit: &Visit, form: &Form) -> Result<PageResult, Error> {
    let Visit { gate, actor, .. } = visit;
    Ok(match form.get("do") {
        "test" => {
            show(
                visit,
                form,
                &gate.doctor.examine(actor, &read(form)?).await?,
                &[],
            )
            .await
        }
        "list" => {
            let seat = read(&form.clone().with("model", "any"))?;
            let offered = gate
                .doctor
                .offered_models(actor, &seat)
                .await
                .map_err(|error| blame_headers(&seat, error))?;
            if offered.is_empty() {
                return Err(Error::invalid("base_url", "answers, and lists no model"));
            }
            show(
                visit,
                form,
                &[],
                &Vec::from_iter(offered.into_iter().map(|offered| offered.model)),
            )
            .await
        }
        action => store(visit, form, action == "remove").await?.go(),
    })
}

/// A missing variable is otherwise shown as the key's.
fn blame_headers(seat: &Seat, error: Error) -> Error {
    match error {
        Error::MissingKey(missing) if seat.api_key_env.as_ref() != Some(&missing.variable) => {
            Error::invalid(HEADERS.name, missing)
        }
        other => other,
    }
}

async fn store(visit: &Visit, form: &Form, is_removal: bool) -> Result<Redirect, Error> {
    let (mut draft, mut form) = (seen(visit, form).await?, form.clone());
    match position(&draft, &form)? {
        Some(index) if is_removal => drop(draft.seats.remove(index)),
        Some(index) => {
            // No input shows it.
            let api_key_file = draft.seats[index].api_key_file.take();
            draft.replace_seat(
                index,
                Seat {
                    api_key_file,
                    ..read(&form)?
                },
            );
        }
        None => {
            let seat = read(&form)?;
            if form.given("reason").is_none() {
                form = form.with("reason", format!("Seated {}", seat.model));
            }
            draft.seats.push(seat);
        }
    }
    save(visit, &draft, &form, "/settings/seats").await
}

async fn show(visit: &Visit, form: &Form, results: &[Check], offered: &[String]) -> PageResult {
    let is_seated = form.given("seat").is_some();
    let listed = when(!offered.is_empty(), || {
        let names = rules::one_line(&offered.join(", "), 400);
        let words = format!(
            "The Model field now suggests the {} on offer: {names}",
            counted(offered.len(), "model")
        );
        view! { <p class="notice info" role="status">{words}</p> }
    });
    let content = view! {
        <h2>{if is_seated { "Change a seat" } else { "Add a seat" }}</h2>
        <div class="medium">{listed}{checks(results)}</div>
        <form class="card padded medium" method="post" action="/settings/seats/edit">
            {controls::hidden("seat", form.get("seat"))}
            <div class="columns">
                {controls::field(form, &INPUTS[0], offered)}
                {controls::fields(form, &INPUTS[1..8])}
            </div>
            <details open=INPUTS[8..].iter().chain([&HEADERS]).any(|input| form.is_at_fault(input.name))>
                <summary>"Cache prices, timeout and more"</summary>
                <div class="columns">{controls::fields(form, &INPUTS[8..])}</div>
                {controls::field(form, &HEADERS, &[])}
            </details>
            {signature(form, &Input { is_required: is_seated, ..REASON })}
            <div class="actions">
                <button class="primary" name="do" value="save">"Save seat"</button>
                <button name="do" value="test" formnovalidate title="Makes one small call">"Test"</button>
                <button name="do" value="list" formnovalidate>"List the models on offer"</button>
                {controls::remove_button(is_seated, "Remove")}
            </div>
        </form>
    };
    frame(
        visit,
        "/settings/seats",
        form,
        &[&INPUTS[..], &[HEADERS]].concat(),
        content,
    )
}
