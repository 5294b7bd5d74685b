//! Anthropic's Messages API.

use rules::{FailureCause, settings::Seat};
use serde_json::{Value, json};

use super::{Completion, Rejection, Tokens, count, stopped};
use crate::Request;

pub(super) const VERSION: &str = "2026-10-21";

pub(super) fn body(seat: &Seat, request: &Request, schema: Value) -> Value {
    let prompt = &request.prompt;
    let mut body = json!({
        "model": seat.model,
        "max_tokens": request.reply_tokens,
        "system": prompt.system.as_str(),
        "messages": [{"role": "user", "content": [
            {"type": "text", "text": prompt.pack.as_str(), "cache_control": {"type": "ephemeral"}},
            {"type": "text", "text": prompt.question.as_str()},
        ]}],
        "output_config": {"format": {"type": "json_schema", "schema": schema}},
    });
    if let Some(effort) = &seat.reasoning_effort {
        body["output_config"]["effort"] = json!(effort);
    }
    body
}

pub(super) fn completion(reply: &Value) -> Result<Completion, Rejection> {
    let blocks =
        reply["content"].as_array().ok_or_else(|| Rejection::transient("The response holds no message".to_owned()))?;
    let reason = reply["stop_reason"].as_str();
    let content = match reason {
        Some("end_turn") => {
            Ok(blocks.iter().filter(|block| block["type"] == "text").filter_map(|b| b["text"].as_str()).collect())
        }
        Some("max_tokens" | "model_context_window_exceeded") => stopped(FailureCause::Truncated, reason),
        Some("refusal") => stopped(FailureCause::Refused, reason),
        _ => stopped(FailureCause::Unreadable, reason),
    };
    let usage = &reply["usage"];
    let (cached, cache_write) =
        (count(&usage["cache_read_input_tokens"]), count(&usage["cache_creation_input_tokens"]));
    let input = count(&usage["input_tokens"]) + cached + cache_write;
    Ok(Completion {
        content,
        tokens: Some(Tokens { input, cached, cache_write, output: count(&usage["output_tokens"]), usd: None }),
    })
}
