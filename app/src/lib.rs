//! The dashboard: Leptos pages rendered on the server, and their forms.
//!
//! Invariant: every page and form works without WebAssembly, and outside text reaches a page only
//! as a text node or an attribute value. Forms post to plain handlers, so a refusal has a real
//! status and shows what was typed.

#![recursion_limit = "256"]

mod form;
mod pages;
mod redirect;
mod refusal;
pub mod session;
mod ui;
mod visit;

use std::sync::Arc;

use axum::{
    Router,
    extract::DefaultBodyLimit,
    http::StatusCode,
    middleware::from_fn_with_state,
    routing::{get, post},
};
use gate::Gate;
use pages::{
    account, audit, backtests, export, forge_sign_in, history, inbox, models, oidc_sign_in,
    overview, problems, run, settings, sign_in, submit, what_now,
};
pub use pages::{
    models::ScoreQuery, overview::PeriodQuery, query::HistoryQuery, sign_in::sign_in_url,
    unsent::unsent_form,
};
pub use refusal::Refusal;
pub use ui::drop_unused_grammars;

/// Expects an [`gate::Actor`] on every request but those to `/sign-in` and `/setup`.
pub fn router(assets_version: &str, is_demo: bool) -> Router<Gate> {
    ui::layout::SITE.get_or_init(|| ui::layout::Site {
        assets: format!("/assets/{assets_version}"),
        is_demo,
    });
    let redirect = from_fn_with_state(Arc::default(), redirect::follow);
    let pasting = Router::new()
        .route("/reviews/new", get(submit::page).post(submit::send))
        .layer(redirect.clone())
        .layer(DefaultBodyLimit::max(rules::limits::SUBMISSION_BYTES));
    Router::new()
        .route("/", get(history::page))
        .route("/runs.csv", get(export::csv))
        .route("/runs/{id}", get(run::page))
        .route("/runs/{id}/live", get(run::live::fragment))
        .route("/runs/{id}/calls/{seq}", get(run::calls::page))
        .route("/runs/{id}/appeal", post(run::appeal))
        .route("/runs/{id}/decision", post(run::decide))
        .route("/runs/{id}/guidance", post(run::guide))
        .route("/runs/{id}/retry", post(run::retry))
        .route("/appeals", get(inbox::page).post(inbox::decide))
        .route("/runs/{id}/label", post(run::label))
        .route(
            "/models",
            get(models::overview::page).post(models::overview::drill),
        )
        .route("/models/record", get(models::model::page))
        .route("/models/evidence", get(models::runs_behind::page))
        .route("/models/compare", get(models::compare::page))
        .route("/overview", get(overview::page))
        .route("/overview/runs", get(overview::runs_behind::page))
        .route("/backtests", get(backtests::list))
        .route("/backtests/{id}", get(backtests::one::page))
        .route("/what-now", get(what_now::page))
        .route("/problems", get(problems::page).post(problems::try_again))
        .route("/audit", get(audit::page))
        .route("/account", get(account::page).post(account::act))
        .route("/sign-in", get(sign_in::page).post(sign_in::submit))
        .route("/sign-in/{forge}", get(forge_sign_in::leave))
        .route("/sign-in/{forge}/callback", get(forge_sign_in::come_back))
        .route("/sign-in/-/oidc", get(oidc_sign_in::leave))
        .route("/sign-in/-/oidc/callback", get(oidc_sign_in::come_back))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/setup", get(sign_in::setup_page).post(sign_in::set_up))
        .merge(settings::router())
        .layer(redirect)
        .merge(pasting)
        .fallback(async || Refusal::new(StatusCode::NOT_FOUND, "There is no such page."))
}
