//! Puts the API, the dashboard and the operational routes behind one set of guards.

mod assets;
mod caller;
mod drain;
mod guards;
mod metrics;
mod webhooks;

use axum::{
    Router,
    extract::{DefaultBodyLimit, State},
    middleware::{from_fn, from_fn_with_state, map_request},
    routing::{get, post},
};
use gate::{Actor, Gate};
use tower_http::{catch_panic::CatchPanicLayer, compression::CompressionLayer};
use tower_sessions::{Expiry, SessionManagerLayer, cookie::SameSite};

use crate::api::{self, ApiError};

pub const COOKIE: &str = "empanel_session";

/// `guest` is whom every caller with no credentials is taken for. Only the demo has one.
pub fn router(gate: Gate, guest: Option<Actor>) -> Router {
    // `guards::secure` marks the cookie Secure on each request that came over TLS.
    let sessions = SessionManagerLayer::new(gate.access.session_store())
        .with_name(COOKIE)
        .with_secure(false)
        .with_same_site(SameSite::Lax)
        .with_expiry(Expiry::OnInactivity(time::Duration::days(14)));

    Router::new()
        .nest(api::PREFIX, api::router())
        .route("/metrics", get(metrics::render))
        .merge(app::router(assets::version(), guest.is_some()))
        .layer(from_fn_with_state((gate.clone(), guest), caller::identify))
        .layer(sessions)
        .route("/healthz", get(health))
        .route(
            "/webhooks/{forge}",
            post(webhooks::receive).layer(DefaultBodyLimit::max(rules::limits::SUBMISSION_BYTES)),
        )
        .merge(assets::router())
        .layer(DefaultBodyLimit::max(rules::limits::REQUEST_BYTES))
        .layer(CatchPanicLayer::new())
        .layer(from_fn_with_state(gate.clone(), guards::secure))
        .layer(map_request(drain::when_refused))
        .layer(CompressionLayer::new())
        .layer(from_fn(guards::log))
        .with_state(gate)
}

async fn health(State(gate): State<Gate>) -> Result<&'static str, ApiError> {
    gate.upkeep.check_health().await?;
    Ok("ok\n")
}
