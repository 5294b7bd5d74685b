//! Ollama's native API. Its OpenAI-style one cannot be told to stop cutting prompts silently.

use rules::{FailureCause, settings::Seat};
use serde_json::{Value, json};

use super::{Completion, Rejection, Tokens, chat_messages, count, stopped};
use crate::Request;

pub(super) fn body(seat: &Seat, request: &Request, schema: Value) -> Value {
    let mut body = json!({
        "model": seat.model,
        "messages": chat_messages(request),
        "stream": false,
        "truncate": false,
        "shift": false,
        "format": schema,
        "options": {"num_ctx": seat.context_tokens, "num_predict": request.reply_tokens},
    });
    if let Some(effort) = &seat.reasoning_effort {
        body["think"] = if effort == "none" { json!(false) } else { json!(effort) };
    }
    body
}

pub(super) fn completion(reply: &Value) -> Result<Completion, Rejection> {
    let text = reply["message"]["content"].as_str();
    let text = text.ok_or_else(|| Rejection::transient("The response holds no message".to_owned()))?;
    let reason = reply["done_reason"].as_str();
    let content = match reason {
        _ if reply["done"] != true => stopped(FailureCause::Truncated, Some("that it was not done")),
        Some("stop") => Ok(text.to_owned()),
        Some("length") => stopped(FailureCause::Truncated, reason),
        _ => stopped(FailureCause::Unreadable, reason),
    };
    let tokens =
        Tokens { input: count(&reply["prompt_eval_count"]), output: count(&reply["eval_count"]), ..Tokens::default() };
    Ok(Completion { content, tokens: Some(tokens) })
}
