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
const TOO_LONG: [&str; 8] = [
    "input token count",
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

/// The codes and types of an error that is the model's refusal.
const REFUSALS: [&str; 4] = [
    "content_filter",
    "content_policy_violation",
    "cyber_policy",
    "refusal",
];
/// OpenRouter's 402 for calls that overlap on a low balance, which passes.
const IN_FLIGHT: &str = "openrouter_in_flight_budget";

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
    if response.status == 200 && response.body.trim().is_empty() {
        return Err(Rejection::no_completion());
    }
    if response.status == 200 && error.is_null() {
        return parsed.map_err(|_| {
            Rejection::lasting(
                FailureCause::Unreadable,
                format!("The response is not JSON: {}", excerpt(&response.body)),
            )
        });
    }

    let detail = format!(
        "HTTP {}: {}",
        response.status,
        excerpt(&words_of(error, &response.body))
    );
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| response.body.contains(phrase));
    let retry_after = retry_after(&response.headers).or_else(|| retry_delay(error));
    if error["metadata"]["limit_source"] == IN_FLIGHT {
        return Err(Rejection {
            retry_after,
            ..Rejection::transient(detail)
        });
    }
    let is_for_the_day = says(&["QuotaFailure"]) && says(&["PerDay"]);
    if says(&NO_MONEY) || is_for_the_day || response.status == 402 {
        return Err(Rejection::lasting(
            FailureCause::Unavailable,
            format!("The account is out of credit or quota. {detail}"),
        ));
    }
    // Ollama's wording varies from version to version.
    let is_overflow =
        response.status == 400 && error.as_str().is_some_and(|text| text.contains("context"));
    let is_over_a_minutes_limit = response.status == 429 && says(&["Request too large"]);
    if (says(&TOO_LONG) && (response.status != 429 || !says(&["QuotaFailure"])))
        || is_overflow
        || is_over_a_minutes_limit
    {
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
    let kinds = [
        &error["code"],
        &error["type"],
        &error["error_type"],
        &error["metadata"]["error_type"],
    ];
    let is_refusal = kinds
        .iter()
        .any(|kind| REFUSALS.iter().any(|refusal| *kind == refusal));
    if is_refusal || (status == 403 && says(&["moderation"])) {
        return Err(Rejection::lasting(FailureCause::Refused, detail));
    }
    let is_transient = match header(&response.headers, "x-should-retry") {
        Some(answer) => answer == "true",
        None => matches!(status, 408 | 409 | 429 | 500..) || (status == 200 && says(&BUSY)),
    };
    let advice = match status {
        _ if says(&["anthropic-workspace-id"]) => " (Send that header with headers_env.)",
        400 if says(&[
            "max_tokens is too large",
            "max_completion_tokens is too large",
        ]) =>
        {
            " (Lower reply_tokens.)"
        }
        400 | 404 if says(&["v1/responses"]) => {
            " (This model answers only the Responses API. Change model.)"
        }
        401 => " (Check the seat's key.)",
        404 => " (Check model and base_url.)",
        _ => "",
    };
    Err(Rejection {
        is_transient,
        retry_after,
        ..Rejection::transient(detail + advice)
    })
}

/// The provider's own words. OpenRouter has an upstream's apart from its own.
fn words_of(error: &Value, body: &str) -> String {
    let message = error["message"].as_str().or(error.as_str()).unwrap_or(body);
    let metadata = &error["metadata"];
    let Some(raw) = metadata["raw"].as_str() else {
        return message.to_owned();
    };
    let inner: Value = serde_json::from_str(raw).unwrap_or_default();
    let upstream = metadata["provider_name"].as_str().unwrap_or("The upstream");
    format!(
        "{message}. {upstream} says: {}",
        inner["error"]["message"].as_str().unwrap_or(raw)
    )
}

/// Gemini states the wait in the body, as in `34s`.
fn retry_delay(error: &Value) -> Option<Duration> {
    let delay = error["details"]
        .as_array()?
        .iter()
        .find_map(|detail| detail["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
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
