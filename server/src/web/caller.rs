//! Finds out who is calling. A route is closed to strangers unless it is listed here.

use app::Refusal;
use axum::{
    extract::{Request, State},
    http::{Method, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use gate::{Actor, Gate};
use tower_sessions::Session;

use super::guards::{is_for_programs, refuse};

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
        return next.run(request).await;
    }
    let credentials = request
        .headers()
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.split_once(' '));
    // Other schemes belong to a proxy in front.
    let bearer = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    // A request with a token is that token's, whatever cookie comes with it.
    let caller = match bearer {
        Some((_, token)) => gate
            .access
            .authenticate(token.trim())
            .await
            .map_err(Refusal::from),
        None => app::session::actor(&gate, &session).await,
    };
    match caller.map(|actor| actor.or(guest)) {
        Ok(Some(actor)) => {
            request.extensions_mut().insert(actor);
            next.run(request).await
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
