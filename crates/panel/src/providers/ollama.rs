//! Ollama's native API. Its OpenAI-style one cannot be told to stop cutting prompts silently.

use rules::{
    reading::FailureCause,
    settings::{ReplyFormat, Seat},
};
use serde_json::{Value, json};

use super::{Completion, Rejection, Tokens, chat_messages, count, message};
use crate::Request;

pub(super) fn body(seat: &Seat, request: &Request, schema: Value) -> Value {
    let format = match seat.reply_format {
        ReplyFormat::JsonSchema => schema,
        ReplyFormat::JsonObject => json!("json"),
    };
    let mut body = json!({
        "model": seat.model,
        "messages": chat_messages(seat, request),
        "stream": false,
        "truncate": false,
        "shift": false,
        "format": format,
        "options": {"num_ctx": seat.context_tokens, "num_predict": request.reply_limit(seat)},
    });
    if let Some(effort) = &seat.reasoning_effort {
        body["think"] = if effort == "none" {
            json!(false)
        } else {
            json!(effort)
        };
    }
    body
}

pub(super) fn completion(reply: &Value) -> Result<Completion, Rejection> {
    if !reply["message"].is_object() {
        return Err(Rejection::no_completion());
    }
    let content = if reply["done"] == true {
        message::content(&reply["message"], &reply["done_reason"])?
    } else {
        Err(message::stopped(
            FailureCause::Truncated,
            "that it was not done",
        ))
    };
    let used = Tokens {
        input: count(&reply["prompt_eval_count"]),
        output: count(&reply["eval_count"]),
        ..Tokens::default()
    };
    Ok(Completion { content, used })
}
