//! A reply's text and how it ended. Gateways mix the three APIs' habits, so all three are read
//! alike.

use rules::reading::{Failure, FailureCause};
use serde_json::Value;

use super::Rejection;

const CUT_SHORT: [&str; 6] = [
    "length",
    "model_length",
    "max_tokens",
    "max_output_tokens",
    "context_length_exceeded",
    "model_context_window_exceeded",
];
const REFUSED: [&str; 10] = [
    "refusal",
    "content_filter",
    "content_filtered",
    "guardrail_intervened",
    "safety",
    "sensitive",
    "recitation",
    "prohibited_content",
    "blocklist",
    "spii",
];
const BROKEN_OFF: [&str; 5] = [
    "schema_enforcement_failed",
    "error",
    "abort",
    "network_error",
    "insufficient_system_resource",
];
/// Whatever text comes with these is not the model's answer.
const NO_ANSWER: [&str; 6] = [
    "tool_calls",
    "function_call",
    "tool_use",
    "pause_turn",
    "load",
    "unload",
];

/// The text of `message`, unless `reason` speaks against it. An unfamiliar reason is a normal end:
/// a reply that is not whole is not JSON either.
pub(super) fn content(
    message: &Value,
    reason: &Value,
) -> Result<Result<String, Failure>, Rejection> {
    let reason = reason.as_str().unwrap_or_default();
    // Gemini adds its own cause, as in `content_filter: OTHER`.
    let word = reason
        .split(':')
        .next()
        .unwrap_or_default()
        .trim()
        .to_ascii_lowercase()
        .replace('-', "_");
    let is_among = |words: &[&str]| words.contains(&word.as_str());
    if is_among(&BROKEN_OFF) {
        return Err(Rejection::no_completion());
    }
    let failure = if let Some(refusal) = refusal(message) {
        stopped(FailureCause::Refused, &format!("a refusal: {refusal}"))
    } else if is_among(&CUT_SHORT) {
        stopped(
            FailureCause::Truncated,
            &format!("{reason}; a longer reply needs more reply_tokens"),
        )
    } else if is_among(&REFUSED) {
        match message["stop_details"]["category"].as_str() {
            Some(category) => stopped(
                FailureCause::Refused,
                &format!("{reason}, in the category {category}"),
            ),
            None => stopped(FailureCause::Refused, reason),
        }
    } else if is_among(&NO_ANSWER) {
        stopped(FailureCause::Unreadable, reason)
    } else {
        return Ok(Ok(text(message)));
    };
    Ok(Err(failure))
}

pub(super) fn stopped(cause: FailureCause, reason: &str) -> Failure {
    Failure::new(
        cause,
        format!(
            "The provider's stop reason was {}",
            rules::one_line(reason, 200)
        ),
    )
}

fn refusal(message: &Value) -> Option<&str> {
    let holders = std::iter::once(message).chain(parts(&message["content"]));
    holders
        .filter_map(|holder| holder["refusal"].as_str())
        .find(|refusal| !refusal.is_empty())
}

/// A server that waits for the end of thinking from a model that never began it files the whole
/// reply as thinking.
fn text(message: &Value) -> String {
    let content = joined(&message["content"]);
    if !content.trim().is_empty() {
        return content;
    }
    let fields = ["reasoning_content", "reasoning", "thinking"]
        .into_iter()
        .map(|key| joined(&message[key]));
    let blocks = parts(&message["content"])
        .iter()
        .map(|part| joined(&part["thinking"]))
        .collect();
    fields
        .chain([blocks])
        .find(|thinking| !thinking.trim().is_empty())
        .unwrap_or_default()
}

/// A string, or those of a list's parts that are text.
fn joined(content: &Value) -> String {
    let mut text = String::new();
    for part in parts(content) {
        let is_text = matches!(part["type"].as_str(), None | Some("text" | "output_text"))
            && part["thought"] != true;
        if is_text {
            text.push_str(part.as_str().or(part["text"].as_str()).unwrap_or_default());
        }
    }
    text
}

fn parts(content: &Value) -> &[Value] {
    content
        .as_array()
        .map_or(std::slice::from_ref(content), Vec::as_slice)
}
