//! Puts the API, the dashboard and the operational routes behind one set of guards.

mod assets;
mod caller;
pub mod connections;
mod drain;
mod guards;
pub mod memory;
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

/// `guest` is whom every caller with no credentials is taken for. Only the demo has one.
pub fn router(gate: Gate, guest: Option<Actor>) -> Router {
    // `guards::secure` marks the cookie Secure on each request that came over TLS.
    let sessions = SessionManagerLayer::new(gate.access.session_store())
        .with_name(api::COOKIE)
        .with_secure(false)
        .with_same_site(SameSite::Lax)
        .with_expiry(Expiry::OnInactivity(time::Duration::days(14)));

    Router::new()
        .nest(api::PREFIX, api::router())
        .route("/metrics", get(metrics::render))
        .merge(app::router(assets::version(), guest.is_some()))
        .layer(from_fn(connections::while_answering))
        .layer(from_fn_with_state((gate.clone(), guest), caller::identify))
        .layer(sessions)
        .route("/healthz", get(health))
        .route("/webhooks/{forge}", post(webhooks::receive))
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

#[cfg(test)]
mod tests {
    use gate::{NewAccount, Secrets, ledger::Ledger};
    use reqwest::{RequestBuilder, Response, StatusCode, header};
    use rules::people::Role;
    use serde_json::json;

    use super::*;

    const PASSWORD: &str = "correct-horse-battery";

    /// The last page has room for a few more sessions.
    async fn first_refusal(sign_in: RequestBuilder) -> Response {
        for _ in 0..1_000 {
            let response = sign_in.try_clone().unwrap().send().await.unwrap();
            if !response.headers().contains_key(header::SET_COOKIE) {
                return response;
            }
        }
        panic!("the disk never filled");
    }

    #[tokio::test]
    async fn signing_in_on_a_full_disk_names_the_cause() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Ledger::open(folder.path()).await.unwrap();
        let gate = Gate::over(ledger.clone(), Secrets::new(|_| None)).unwrap();
        let ana = NewAccount {
            name: "ana".into(),
            role: Role::Admin,
            emails: vec![],
            password: Some(PASSWORD.into()),
        };
        gate.people.add_account(&Actor::Local, ana).await.unwrap();
        ledger.limit_pages(1).await.unwrap();
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (url, http) = (
            format!("http://{}", listener.local_addr().unwrap()),
            test_forges::http(),
        );
        tokio::spawn(axum::serve(listener, router(gate, None)).into_future());

        let api = http
            .post(format!("{url}/api/v1/session"))
            .json(&json!({"username": "ana", "password": PASSWORD}));
        let form = http
            .post(format!("{url}/sign-in"))
            .body(format!("name=ana&password={PASSWORD}"));
        for sign_in in [
            api,
            form.header(header::CONTENT_TYPE, "application/x-www-form-urlencoded"),
        ] {
            let refusal = first_refusal(sign_in.header(header::ORIGIN, &url)).await;
            assert_eq!(refusal.status(), StatusCode::INSUFFICIENT_STORAGE);
            assert!(refusal.text().await.unwrap().contains("disk is full"));
        }
    }
}
