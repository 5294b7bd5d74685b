//! Errors as providers really send them: an object, an array or not JSON, and sometimes under
//! status 200.

use std::time::Duration;

use reqwest::header::HeaderMap;
use rules::reading::{Failure, FailureCause};
use serde_json::Value;

use super::Response;

/// These come as status 429 like a rate limit, and no wait mends them.
const NO_MONEY: [&str; 5] = [
    "insufficient_quota",
    "credit_balance_exhausted",
    "spend_limit_exceeded",
    "usage_limit_exceeded",
    "spend_limit_reached",
];
const TOO_LONG: [&str; 7] = [
    "context_length_exceeded",
    "maximum context length",
    "exceed_context_size",
    "prompt is too long",
    "request_too_large",
    "exceeds the context length",
    "exceeds the available context",
];
/// These tell a passing failure where the status is 200 and no number stands for it.
const BUSY: [&str; 4] = ["rate_limit", "slow_down", "overloaded", "server_error"];

/// An attempt that generated nothing.
pub(crate) struct Rejection {
    pub failure: Failure,
    pub is_transient: bool,
    pub retry_after: Option<Duration>,
}

impl Rejection {
    pub fn lasting(cause: FailureCause, detail: String) -> Self {
        Self {
            failure: Failure::new(cause, detail),
            is_transient: false,
            retry_after: None,
        }
    }

    pub fn transient(detail: String) -> Self {
        Self {
            is_transient: true,
            ..Self::lasting(FailureCause::Unavailable, detail)
        }
    }

    pub fn no_completion() -> Self {
        Self::transient("The provider failed while generating, and sent no completion".to_owned())
    }
}

/// The response's JSON, unless it is an error in any of its disguises.
pub(crate) fn envelope(response: &Response) -> Result<Value, Rejection> {
    let parsed = serde_json::from_str::<Value>(&response.body);
    let body = parsed
        .as_ref()
        .map_or(&Value::Null, |body| body.get(0).unwrap_or(body));
    let error = &body["error"];
    if response.status == 200 && error.is_null() {
        return parsed.map_err(|_| {
            Rejection::lasting(
                FailureCause::Unreadable,
                format!("The response is not JSON: {}", excerpt(&response.body)),
            )
        });
    }

    let message = error["message"]
        .as_str()
        .or(error.as_str())
        .unwrap_or(&response.body);
    let detail = format!("HTTP {}: {}", response.status, excerpt(message));
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| response.body.contains(phrase));
    if says(&NO_MONEY) || response.status == 402 {
        return Err(Rejection::lasting(
            FailureCause::Unavailable,
            format!("The account is out of credit or quota. {detail}"),
        ));
    }
    // Ollama's wording varies from version to version.
    let is_overflow =
        response.status == 400 && error.as_str().is_some_and(|text| text.contains("context"));
    if says(&TOO_LONG) || is_overflow {
        return Err(Rejection::lasting(
            FailureCause::Truncated,
            format!("The prompt does not fit; lower context_tokens or reply_tokens. {detail}"),
        ));
    }
    let code = error["code"]
        .as_u64()
        .or_else(|| error["code"].as_str()?.parse().ok());
    let status = code
        .filter(|_| response.status == 200)
        .unwrap_or(response.status.into());
    if error["code"] == "content_filter" || (status == 403 && says(&["moderation"])) {
        return Err(Rejection::lasting(FailureCause::Refused, detail));
    }
    let is_transient = match header(&response.headers, "x-should-retry") {
        Some(answer) => answer == "true",
        None => matches!(status, 408 | 409 | 429 | 500..) || (status == 200 && says(&BUSY)),
    };
    Err(Rejection {
        is_transient,
        retry_after: retry_after(&response.headers),
        ..Rejection::transient(detail)
    })
}

fn excerpt(text: &str) -> String {
    rules::one_line(&crate::scrub::scrub(text), 300)
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let seconds = |name, unit: f64| {
        Duration::try_from_secs_f64(header(headers, name)?.parse::<f64>().ok()? * unit).ok()
    };
    seconds("retry-after-ms", 0.001)
        .or_else(|| seconds("retry-after", 1.0))
        .or_else(|| {
            let date = jiff::fmt::rfc2822::parse(header(headers, "retry-after")?).ok()?;
            date.timestamp()
                .duration_since(jiff::Timestamp::now())
                .try_into()
                .ok()
        })
}
