//! Finds out who is calling. A route is closed to strangers unless it is listed here.

use std::time::Duration;

use app::Refusal;
use axum::{
    body::Body,
    extract::{Request, State},
    http::{Method, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use gate::{Actor, Gate};
use tower_sessions::Session;

use super::guards::{is_for_programs, refuse};

/// All that a stranger's request may make the server hold, and how long it may take to arrive.
const SIGN_IN_BYTES: usize = 16 << 10;
const STRANGERS_PATIENCE: Duration = Duration::from_secs(20);

/// Reads all of the body of a request to sign in, or refuses it.
async fn arrived(request: Request) -> Result<Request, Box<Response>> {
    let (parts, body) = request.into_parts();
    let (status, problem) = match tokio::time::timeout(
        STRANGERS_PATIENCE,
        axum::body::to_bytes(body, SIGN_IN_BYTES),
    )
    .await
    {
        Ok(Ok(bytes)) => return Ok(Request::from_parts(parts, bytes.into())),
        Ok(Err(_)) => (
            StatusCode::PAYLOAD_TOO_LARGE,
            format!(
                "The request is cut off, or larger than the limit of {} KiB.",
                SIGN_IN_BYTES >> 10
            ),
        ),
        Err(_) => (
            StatusCode::REQUEST_TIMEOUT,
            "The body took too long to arrive.".to_owned(),
        ),
    };
    Err(refuse(
        &Request::from_parts(parts, Body::empty()),
        Refusal::new(status, problem),
    )
    .into())
}

fn is_open(request: &Request) -> bool {
    matches!(
        (request.method(), request.uri().path()),
        (_, "/sign-in" | "/setup" | "/what-now") | (&Method::POST, "/api/v1/session")
    ) || request.uri().path().starts_with("/sign-in/")
}

/// One that may hold something which was typed.
fn is_form(request: &Request) -> bool {
    request.method() == Method::POST
        && !is_for_programs(request)
        && request.uri().path() != "/sign-out"
}

pub async fn identify(
    State((gate, guest)): State<(Gate, Option<Actor>)>,
    session: Session,
    mut request: Request,
    next: Next,
) -> Response {
    if is_open(&request) {
        return match arrived(request).await {
            Ok(request) => next.run(request).await,
            Err(refusal) => *refusal,
        };
    }
    let credentials = request
        .headers()
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.split_once(' '));
    // Other schemes belong to a proxy in front.
    let bearer = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    // A request with a token is that token's, whatever cookie comes with it.
    let mut expires_soon = None;
    let caller = match bearer {
        Some((_, token)) => match gate.access.authenticate(token.trim()).await {
            Ok(bearer) => {
                expires_soon = bearer.as_ref().and_then(|bearer| bearer.expires_soon);
                Ok(bearer.map(|bearer| bearer.actor))
            }
            Err(error) => Err(error.into()),
        },
        None => app::session::actor(&gate, &session).await,
    };
    match caller.map(|actor| actor.or(guest)) {
        Ok(Some(actor)) => {
            request.extensions_mut().insert(actor);
            let warning =
                expires_soon.map(|end| [(crate::wire::TOKEN_EXPIRES, format!("{end:.0}"))]);
            (warning, next.run(request).await).into_response()
        }
        Ok(None) if is_form(&request) => app::unsent_form(request).await,
        Ok(None) if !is_for_programs(&request) => {
            let wanted = request
                .uri()
                .path_and_query()
                .filter(|_| request.method() == Method::GET);
            Redirect::to(&app::sign_in_url(
                wanted.map_or("/", |wanted| wanted.as_str()),
            ))
            .into_response()
        }
        Ok(None) => refuse(
            &request,
            Refusal::new(
                StatusCode::UNAUTHORIZED,
                "Send a valid bearer token, or sign in.",
            ),
        ),
        Err(refusal) => refuse(&request, refusal),
    }
}
