//! What every request and response passes through.

use std::time::Instant;

use app::Refusal;
use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use gate::Gate;
use tracing::Instrument;
use url::Url;

use crate::api::ApiError;

const HEADERS: [(HeaderName, &str); 5] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::X_FRAME_OPTIONS, "DENY"),
    // Stricter than this, and browsers send `Origin: null` with our own forms.
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

pub fn is_for_programs(request: &Request) -> bool {
    request.uri().path().starts_with("/api/") || request.uri().path() == "/metrics"
}

pub fn refuse(request: &Request, refusal: Refusal) -> Response {
    if is_for_programs(request) {
        ApiError::from(refusal).into_response()
    } else {
        refusal.into_response()
    }
}

/// Refuses writes from other sites, and sets the protective headers.
pub async fn secure(State(gate): State<Gate>, request: Request, next: Next) -> Response {
    let headers = request.headers().clone();
    let mut response = if request.method().is_safe() || is_from_here(&headers, &gate).await {
        next.run(request).await
    } else {
        let problem = "A write from another site is refused. Behind a proxy, pass the Host header on, or set server.public_url.";
        refuse(&request, Refusal::new(StatusCode::FORBIDDEN, problem))
    };
    for (name, value) in HEADERS {
        response
            .headers_mut()
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    // After the session's cookie, which a program may take for the only one.
    let mark = response
        .extensions()
        .get()
        .and_then(app::session::BrowserMark::cookie);
    if let Some(cookie) = mark {
        response.headers_mut().append(header::SET_COOKIE, cookie);
    }
    if response.headers().contains_key(header::SET_COOKIE) && came_over_tls(&headers, &gate).await {
        for (_, cookie) in response
            .headers_mut()
            .iter_mut()
            .filter(|(name, _)| *name == header::SET_COOKIE)
        {
            *cookie = HeaderValue::from_bytes(&[cookie.as_bytes(), b"; Secure"].concat())
                .unwrap_or_else(|_| cookie.clone());
        }
    }
    response
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers
        .get(name)
        .map(|value| value.to_str().unwrap_or_default())
}

/// Whether the request was addressed to the host and port of `url`.
fn is_addressed_to(headers: &HeaderMap, url: &Url) -> bool {
    let host = text(headers, "host")
        .and_then(|host| Url::parse(&format!("{}://{host}", url.scheme())).ok());
    host.is_some_and(|host| host.origin() == url.origin())
}

/// A browser names the page that made a write. A program names none, and holds no cookie that a
/// page could borrow.
async fn is_from_here(headers: &HeaderMap, gate: &Gate) -> bool {
    let site = text(headers, "sec-fetch-site");
    let Some(origin) = text(headers, "origin") else {
        return site.is_none_or(|site| matches!(site, "same-origin" | "none"));
    };
    let Ok(origin) = Url::parse(origin) else {
        return false;
    };
    match site {
        // The browser's own word, which holds whatever a proxy did to the Host header.
        Some(site) => site == "same-origin",
        None => {
            is_addressed_to(headers, &origin)
                || gate
                    .settings
                    .public_url()
                    .await
                    .ok()
                    .flatten()
                    .is_some_and(|url| url.origin() == origin.origin())
        }
    }
}

async fn came_over_tls(headers: &HeaderMap, gate: &Gate) -> bool {
    let says = |name, words: &str| {
        text(headers, name).is_some_and(|value| value.to_lowercase().contains(words))
    };
    says("x-forwarded-proto", "https")
        || says("forwarded", "proto=https")
        || says("origin", "https://")
        || gate
            .settings
            .public_url()
            .await
            .ok()
            .flatten()
            .is_some_and(|url| url.scheme() == "https" && is_addressed_to(headers, &url))
}

/// Logs each request, and gives its work a span. The query is left out, since the set-up link's holds its code.
pub async fn log(request: Request, next: Next) -> Response {
    let started = Instant::now();
    let method = request.method().clone();
    let path = request.uri().path().to_owned();
    let span = tracing::info_span!("request", %method, path);
    let response = next.run(request).instrument(span).await;
    let status = response.status().as_u16();
    let millis = started.elapsed().as_millis() as u64;
    if method.is_safe() && status < 500 {
        tracing::debug!(%method, path, status, millis, "request");
    } else {
        tracing::info!(%method, path, status, millis, "request");
    }
    response
}
