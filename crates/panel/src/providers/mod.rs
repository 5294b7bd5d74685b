//! The three APIs. A usable reply has status 200, no error object, no refusal and a normal stop reason.

mod anthropic;
mod errors;
mod ollama;
mod openai;

pub(crate) use errors::{Rejection, envelope};
use reqwest::RequestBuilder;
use rules::{
    Failure, FailureCause,
    settings::{Dialect, Provider, Seat},
};
use secrecy::ExposeSecret;
use serde_json::Value;
use url::Url;

use crate::{Endpoint, Request, client::Response};

/// A generation that ended, well or badly. Either way it is paid for.
pub(crate) struct Completion {
    pub content: Result<String, Failure>,
    pub tokens: Option<Tokens>,
}

#[derive(Debug, Default)]
pub(crate) struct Tokens {
    /// With those read from and written to the cache.
    pub input: u64,
    pub cached: u64,
    pub cache_write: u64,
    pub output: u64,
    /// The charge, if the provider states it.
    pub usd: Option<f64>,
}

/// People write these addresses both with and without the API's own prefix.
pub(crate) fn url(seat: &Seat, path: &str) -> Url {
    let prefix = match seat.provider {
        Provider::Openai => return seat.base_url.at(path),
        Provider::Anthropic => "v1",
        Provider::Ollama => "api",
    };
    let mut url = Url::clone(&seat.base_url);
    let root =
        seat.base_url.path().trim_end_matches('/').trim_end_matches("/v1").trim_end_matches(&format!("/{prefix}"));
    url.set_path(&format!("{root}/{prefix}/{path}"));
    url
}

pub(crate) fn authorise(mut request: RequestBuilder, endpoint: &Endpoint) -> RequestBuilder {
    let seat = &endpoint.seat;
    if seat.provider == Provider::Anthropic {
        request = request.header("anthropic-version", anthropic::VERSION);
    }
    match (endpoint.key.as_ref().map(ExposeSecret::expose_secret), seat.provider, seat.dialect()) {
        (None, ..) => request,
        (Some(key), Provider::Anthropic, _) => request.header("x-api-key", key),
        (Some(key), Provider::Openai, Dialect::Azure) => request.header("api-key", key),
        (Some(key), ..) => request.bearer_auth(key),
    }
}

pub(crate) fn request(http: &reqwest::Client, endpoint: &Endpoint, request: &Request) -> RequestBuilder {
    let (seat, schema) = (&endpoint.seat, rules::reading::wire::schema(request.kind));
    let (path, body) = match seat.provider {
        Provider::Openai => ("chat/completions", openai::body(seat, request, schema)),
        Provider::Anthropic => ("messages", anthropic::body(seat, request, schema)),
        Provider::Ollama => ("chat", ollama::body(seat, request, schema)),
    };
    http.post(url(seat, path)).json(&body)
}

pub(crate) fn interpret(seat: &Seat, response: &Response) -> Result<Completion, Rejection> {
    let reply = envelope(response)?;
    let completion = match seat.provider {
        Provider::Openai => openai::completion(seat, &reply),
        Provider::Anthropic => anthropic::completion(&reply),
        Provider::Ollama => ollama::completion(&reply),
    }?;
    // A count of zero is a server that does not count.
    Ok(Completion { tokens: completion.tokens.filter(|tokens| tokens.input > 0), ..completion })
}

/// The system prompt, and then the pack and the question as one message.
fn chat_messages(request: &Request) -> Value {
    let prompt = &request.prompt;
    serde_json::json!([
        {"role": "system", "content": prompt.system.as_str()},
        {"role": "user", "content": format!("{}\n\n{}", prompt.pack, prompt.question)},
    ])
}

/// Bounded, so that no sum of a provider's claims can overflow.
fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default().min(u32::MAX.into())
}

fn stopped(cause: FailureCause, reason: Option<&str>) -> Result<String, Failure> {
    let detail = format!("The provider's stop reason was {}", rules::one_line(reason.unwrap_or("not given"), 200));
    Err(Failure { cause, detail: detail.into() })
}
