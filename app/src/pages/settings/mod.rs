//! Settings: what would this change do?

mod access;
mod forge;
mod forges;
mod history;
mod labelled_errors;
mod limits;
mod oidc;
mod overrides;
mod patterns;
mod people;
mod person;
mod preview;
mod repo;
mod repos;
mod rule;
mod seat;
mod seats;
mod team;

use axum::{
    Router,
    routing::{get, post},
};
use gate::{Check, Edit, Error, Gate, Health, StoredSettings};
use rules::settings::{Consent, Settings};

use crate::{
    form::{Form, Input},
    redirect::Redirect,
    ui::{
        self, controls, layout,
        marks::{self, Tone},
        prelude::*,
    },
    visit::{PageResult, Visit},
};

const TABS: [(&str, &str); 7] = [
    ("/settings", "Rule"),
    ("/settings/repos", "Repositories"),
    ("/settings/seats", "Seats"),
    ("/settings/forges", "Forges"),
    ("/settings/server", "Budgets and server"),
    ("/settings/people", "People"),
    ("/settings/history", "Changes"),
];

pub fn router() -> Router<Gate> {
    Router::new()
        .route("/settings", get(rule::page).post(rule::submit))
        .route("/settings/preview", post(rule::preview_fragment))
        .route("/settings/repos", get(repos::page))
        .route("/settings/seats", get(seats::page).post(seats::choose))
        .route("/settings/access", get(access::page).post(access::submit))
        .route("/settings/team", get(team::page).post(team::submit))
        .route("/settings/oidc", get(oidc::page).post(oidc::submit))
        .route("/settings/seats/edit", get(seat::page).post(seat::submit))
        .route("/settings/forges", get(forges::page))
        .route(
            "/settings/forges/edit",
            get(forge::page).post(forge::submit),
        )
        .route("/settings/forges/repo", get(repo::page).post(repo::submit))
        .route("/settings/server", get(limits::page).post(limits::submit))
        .route("/settings/people", get(people::page).post(people::add))
        .route(
            "/settings/people/{name}",
            get(person::page).post(person::act),
        )
        .route(
            "/settings/history",
            get(history::page).post(history::revert),
        )
}

/// `inputs` are those of the page's form, by whose labels a refusal names them.
fn frame(
    visit: &Visit,
    tab: &str,
    form: &Form,
    inputs: &[Input],
    content: impl RenderHtml,
) -> PageResult {
    let title = TABS
        .iter()
        .find(|(href, _)| *href == tab)
        .map_or("Settings".to_owned(), |(_, name)| {
            format!("{name} · Settings")
        });
    let alert = controls::alert(form, &[inputs, &[REASON], &rule::INPUTS].concat());
    let page = view! { <h1>"Settings"</h1>{layout::tabs("Settings", tab, &TABS)}{alert}{content.rendered()} };
    visit.page(form.status(), &title, page)
}

/// The settings in force, and the form that starts from them.
async fn start(visit: &Visit, form: Form) -> Result<(Settings, Form), Error> {
    let StoredSettings {
        version, settings, ..
    } = visit.settings().await?;
    Ok((settings, form.with("version", version)))
}

/// The settings that the form started from. A draft is made from these, so that it differs from them
/// only in what this person changed.
async fn seen(visit: &Visit, form: &Form) -> Result<Settings, Error> {
    match form.parsed("version") {
        Ok(version) => visit.gate.settings.version(&visit.actor, version).await,
        Err(_) => Ok(visit.settings().await?.settings),
    }
}

const REASON: Input = Input::text("reason", "Reason for the change")
    .required()
    .help("Kept with your name in the list of changes.");

/// The inputs that every change of settings ends with.
fn signature(form: &Form, reason: &Input) -> AnyView {
    let version = controls::hidden("version", form.get("version"));
    (
        controls::field(form, reason, &[]),
        version,
        consent_input(form),
        controls::once(),
    )
        .rendered()
}

/// Warns that reviews will hold, if `names` has any.
pub(super) fn unset_keys(names: &[String]) -> Option<AnyView> {
    let words = format!(
        "The server's environment does not have {}, so the seats that need it cannot answer. Set it, and start the server again.",
        rules::shortlist(names.iter().cloned(), 5)
    );
    ui::when(
        !names.is_empty(),
        || view! { <p class="notice wary">{words}</p> },
    )
}

/// The results of a Test button.
fn checks(results: &[Check]) -> Option<AnyView> {
    let headings = ["Check", "Result", "Detail"];
    ui::table_of("Test results", &headings, results, |check| {
        let result = match check.health {
            Health::Good => marks::badge(Tone::Good, "ok"),
            Health::Doubtful => marks::badge(Tone::Wary, "check"),
            Health::Broken => marks::badge(Tone::Bad, "failed"),
        };
        let detail = rules::one_line(&check.detail, 500);
        view! { <tr><th scope="row">{check.subject}</th><td>{result}</td><td class="wide">{detail}</td></tr> }
    })
}

/// `draft` was made from what was [`seen`].
async fn save(
    visit: &Visit,
    draft: &Settings,
    form: &Form,
    next_page: &str,
) -> Result<Redirect, Error> {
    let (based_on, before) = (form.parsed("version")?, visit.settings().await?.version);
    let edit = Edit {
        draft,
        reason: form.get("reason"),
        based_on,
        consent: consent(form),
    };
    let version = visit.gate.settings.apply(&visit.actor, edit).await?;
    let words = if version == before {
        format!("Nothing differed. Version {version} still governs.")
    } else if before == based_on {
        saved(version)
    } else {
        format!(
            "{} What others changed while you were editing is kept.",
            saved(version)
        )
    };
    Ok(Redirect::to(next_page).saying(words))
}

/// Makes sending the form again a yes to the question that it was refused with.
fn consent_input(form: &Form) -> Option<AnyView> {
    let consent = form.refusal.as_ref()?.consent.as_ref()?;
    Some(controls::hidden("consent", serde_json::json!(consent)).rendered())
}

fn consent(form: &Form) -> Option<Consent> {
    serde_json::from_str(form.get("consent")).ok()
}

fn saved(version: i64) -> String {
    format!("Saved. Version {version} governs the next run.")
}
