//! Settings: what would this change do?

mod forge;
mod forges;
mod history;
mod labelled_errors;
mod limits;
mod people;
mod person;
mod preview;
mod repo;
mod rule;
mod seat;
mod seats;

use axum::{
    Router,
    routing::{get, post},
};
use gate::{Check, Error, Gate, Health, StoredSettings};
use rules::settings::Settings;

use crate::{
    form::{Form, Input, Kind},
    ui::{
        self, controls, layout,
        marks::{self, Tone},
        prelude::*,
    },
    visit::{PageResult, Visit},
};

const TABS: [(&str, &str); 6] = [
    ("/settings", "Rule"),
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
        .route("/settings/seats", get(seats::page))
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

fn frame(visit: &Visit, tab: &str, form: &Form, content: AnyView) -> PageResult {
    let saved = form.parsed::<i64>("saved").ok().map(|version| {
        controls::confirmation(
            true,
            format!("Saved. Version {version} governs the next run."),
        )
    });
    let title = TABS
        .iter()
        .find(|(href, _)| *href == tab)
        .map_or("Settings".to_owned(), |(_, name)| {
            format!("{name} · Settings")
        });
    let page = view! { <h1>"Settings"</h1>{layout::tabs("Settings", tab, &TABS)}{saved}{controls::alert(form)}{content} };
    visit.page(form.status(), &title, page.rendered())
}

/// The inputs that every change of settings ends with.
fn signature(form: &Form, stored: &StoredSettings) -> AnyView {
    let reason = Input::new("reason", "Reason for the change", Kind::Text)
        .help("Kept with your name in the list of changes.");
    // After a clash the form is shown against the new version, so that saving again is a considered
    // choice.
    let version = form
        .parsed("version")
        .ok()
        .filter(|_| form.status() != axum::http::StatusCode::CONFLICT);
    (
        controls::field(form, &reason, &[]),
        controls::hidden("version", version.unwrap_or(stored.version)),
    )
        .rendered()
}

/// The results of a Test button.
fn checks(results: &[Check]) -> Option<AnyView> {
    let rows = ui::each(results, |check| {
        let result = match check.health {
            Health::Good => marks::badge(Tone::Good, "ok"),
            Health::Doubtful => marks::badge(Tone::Wary, "check"),
            Health::Broken => marks::badge(Tone::Bad, "failed"),
        };
        let detail = rules::one_line(&check.detail, 500);
        view! { <tr><th scope="row">{check.subject}</th><td>{result}</td><td class="wide">{detail}</td></tr> }
    });
    if results.is_empty() {
        return None;
    }
    Some(ui::stacking_table(
        "Test results",
        &["Check", "Result", "Detail"],
        rows,
    ))
}

async fn save(visit: &Visit, draft: &Settings, form: &Form) -> Result<i64, Error> {
    visit
        .gate
        .settings
        .save(
            &visit.actor,
            draft,
            form.get("reason"),
            Some(form.parsed("version")?),
        )
        .await
}
