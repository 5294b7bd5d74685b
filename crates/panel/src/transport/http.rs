//! A seat behind a provider's HTTP API.

use std::{error::Error, io};

use reqwest::RequestBuilder;
use rules::{limits::REPLY_BYTES, reading::FailureCause, settings::WebUrl};

use super::Attempted;
use crate::{
    Endpoint, Http, Request,
    providers::{self, Rejection, Response},
};

pub(super) async fn complete(
    clients: &Http,
    base: &WebUrl,
    endpoint: &Endpoint,
    request: &Request,
) -> Result<Attempted, Rejection> {
    let build = |http: &reqwest::Client| providers::request(http, base, &endpoint.seat, request);
    let response = fetch(clients, base, endpoint, &request.texts(), build).await?;
    Ok(Attempted {
        completion: providers::interpret(&endpoint.seat, &response),
        status: Some(response.status),
        body: response.body,
    })
}

/// Sends the request that `build` makes, and takes the seat's secrets out of the response.
pub(crate) async fn fetch(
    clients: &Http,
    url: &WebUrl,
    endpoint: &Endpoint,
    prompt: &[&str],
    build: impl FnOnce(&reqwest::Client) -> RequestBuilder,
) -> Result<Response, Rejection> {
    let unreachable = |problem: String| {
        format!(
            "{} could not be reached: {problem}",
            url.origin().ascii_serialization()
        )
    };
    let lost = |error: reqwest::Error| Rejection {
        // No wait mends a certificate.
        is_transient: !is_about_a_certificate(&error),
        ..Rejection::transient(unreachable(Http::describe(error)))
    };
    let http = clients
        .client_for(url)
        .map_err(|problem| Rejection::lasting(FailureCause::Unavailable, unreachable(problem)))?;
    let request = build(&http).headers(providers::headers(endpoint)?);
    let mut response = request.send().await.map_err(lost)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(lost)? {
        body.extend_from_slice(&chunk);
        if body.len() > REPLY_BYTES {
            let detail = format!(
                "The response is longer than the limit of {} MiB",
                REPLY_BYTES >> 20
            );
            return Err(Rejection::lasting(FailureCause::Unreadable, detail));
        }
    }
    let status = response.status().as_u16();
    // An error quotes no code.
    let prompt = if status == 200 { prompt } else { &[] };
    let body = endpoint.conceal_in_reply(rules::decode(&body).into_owned(), prompt);
    Ok(Response {
        status,
        headers: response.headers().clone(),
        body,
    })
}

fn is_about_a_certificate(error: &(dyn Error + 'static)) -> bool {
    // An I/O error does not give what it wraps as its source.
    let cause = match error.downcast_ref::<io::Error>() {
        Some(wrapper) => wrapper
            .get_ref()
            .map(|inner| inner as &(dyn Error + 'static)),
        None => error.source(),
    };
    matches!(
        error.downcast_ref(),
        Some(rustls::Error::InvalidCertificate(_))
    ) || cause.is_some_and(is_about_a_certificate)
}
