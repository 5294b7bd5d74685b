//! The three APIs. A usable reply has status 200, no error object, no refusal and no stop reason
//! against it.

mod anthropic;
mod cache;
mod errors;
mod message;
mod ollama;
mod openai;

pub(crate) use anthropic::tokens as anthropic_tokens;
pub(crate) use errors::{Rejection, envelope};
use reqwest::{
    RequestBuilder,
    header::{HeaderMap, HeaderName, HeaderValue},
};
use rules::{
    reading::{Failure, FailureCause},
    settings::{Dialect, Provider, Seat, WebUrl},
};
use secrecy::ExposeSecret;
use serde_json::Value;
use url::Url;

use crate::{Endpoint, Request, usage::Tokens};

/// A generation that ended, well or badly. Either way it is paid for.
pub(crate) struct Completion {
    pub content: Result<String, Failure>,
    pub used: Tokens,
}

pub(crate) struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

/// People write `base` with and without the API's own prefix, and some paste a whole endpoint.
pub(crate) fn url(base: &WebUrl, provider: Provider, path: &str) -> Url {
    const ENDPOINTS: [&str; 5] = [
        "/chat/completions",
        "/responses",
        "/messages",
        "/api/chat",
        "/api/generate",
    ];
    let written = base.path().trim_end_matches('/');
    let root = ENDPOINTS
        .iter()
        .find_map(|endpoint| written.strip_suffix(endpoint))
        .unwrap_or(written);
    let unversioned = root.trim_end_matches("/v1");
    let mut url = Url::clone(base);
    url.set_path(&match provider {
        Provider::Openai => format!("{root}/{path}"),
        Provider::Anthropic | Provider::ClaudeCode => format!("{unversioned}/v1/{path}"),
        Provider::Ollama => format!("{}/api/{path}", unversioned.trim_end_matches("/api")),
    });
    url
}

/// The seat's own headers come last, and replace any other of the same name.
pub(crate) fn headers(endpoint: &Endpoint) -> Result<HeaderMap, Rejection> {
    let (seat, mut headers) = (&endpoint.seat, HeaderMap::new());
    if seat.provider == Provider::Anthropic {
        headers.insert(
            "anthropic-version",
            HeaderValue::from_static(anthropic::VERSION),
        );
    }
    if let Some(key) = &endpoint.key {
        let variable = seat.api_key_env.as_deref().unwrap_or("api_key_file");
        let (name, scheme) = match (seat.provider, seat.dialect()) {
            (Provider::Anthropic, _) => ("x-api-key", ""),
            (Provider::Openai, Dialect::Azure) => ("api-key", ""),
            _ => ("authorization", "Bearer "),
        };
        add_secret(
            &mut headers,
            name,
            &format!("{scheme}{}", key.expose_secret()),
            variable,
        )?;
    }
    for header in &endpoint.headers {
        add_secret(
            &mut headers,
            &header.name,
            header.value.expose_secret(),
            &header.variable,
        )?;
    }
    Ok(headers)
}

fn add_secret(
    headers: &mut HeaderMap,
    name: &str,
    value: &str,
    variable: &str,
) -> Result<(), Rejection> {
    let (Ok(name), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value))
    else {
        let detail = format!("{variable} holds a character that the header {name} cannot");
        return Err(Rejection::lasting(FailureCause::Unavailable, detail));
    };
    value.set_sensitive(true);
    headers.insert(name, value);
    Ok(())
}

pub(crate) fn request(
    http: &reqwest::Client,
    base: &WebUrl,
    seat: &Seat,
    request: &Request,
) -> RequestBuilder {
    let schema = request.schema();
    let (path, body) = match seat.provider {
        Provider::Openai => ("chat/completions", openai::body(seat, request, schema)),
        Provider::Anthropic | Provider::ClaudeCode => {
            ("messages", anthropic::body(seat, request, schema))
        }
        Provider::Ollama => ("chat", ollama::body(seat, request, schema)),
    };
    http.post(url(base, seat.provider, path)).json(&body)
}

pub(crate) fn interpret(seat: &Seat, response: &Response) -> Result<Completion, Rejection> {
    let reply = envelope(response)?;
    match seat.provider {
        Provider::Openai => openai::completion(seat, &reply),
        Provider::Anthropic | Provider::ClaudeCode => anthropic::completion(&reply),
        Provider::Ollama => ollama::completion(&reply),
    }
}

/// The system prompt, the pack and the question as one message, and then any turns of lookups.
fn chat_messages(seat: &Seat, request: &Request) -> Value {
    let asked = format!("{}\n\n{}", request.prompt.pack, request.question(seat));
    let opening = [("system", request.prompt.system.as_str()), ("user", &asked)];
    opening
        .into_iter()
        .chain(request.later_messages())
        .map(chat_message)
        .collect()
}

fn chat_message((role, content): (&str, &str)) -> Value {
    serde_json::json!({"role": role, "content": content})
}

/// Bounded, so that no sum of a provider's claims can overflow.
fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default().min(u32::MAX.into())
}
