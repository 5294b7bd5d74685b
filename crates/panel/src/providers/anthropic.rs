//! Anthropic's Messages API.

use rules::{
    reading::CallKind,
    settings::{ReplyFormat, Seat},
};
use serde_json::{Value, json};

use super::{Completion, Rejection, Tokens, chat_message, count, message};
use crate::Request;

pub(super) const VERSION: &str = "2026-10-21";

pub(super) fn body(seat: &Seat, request: &Request, schema: Value) -> Value {
    let mut pack = json!({"type": "text", "text": request.prompt.pack.as_str()});
    // A write to the cache costs a quarter more, and only a later call with the same schema can
    // read it.
    if matches!(request.kind, CallKind::Debate | CallKind::Rebuttal) {
        pack["cache_control"] = json!({"type": "ephemeral"});
    }
    let asked = json!({"role": "user", "content": [pack, {"type": "text", "text": request.question(seat)}]});
    let later = request.later_messages().map(chat_message);
    let mut body = json!({
        "model": seat.model,
        "max_tokens": request.reply_limit(seat),
        "stream": false,
        "system": request.prompt.system.as_str(),
        "messages": Value::from_iter([asked].into_iter().chain(later)),
    });
    if seat.reply_format == ReplyFormat::JsonSchema {
        body["output_config"]["format"] = json!({"type": "json_schema", "schema": schema});
    }
    if let Some(effort) = &seat.reasoning_effort {
        body["output_config"]["effort"] = json!(effort);
    }
    body
}

pub(super) fn completion(reply: &Value) -> Result<Completion, Rejection> {
    if reply["content"].is_null() {
        return Err(Rejection::no_completion());
    }
    let content = message::content(reply, &reply["stop_reason"])?;
    let usage = &reply["usage"];
    let (cached, cache_write) = (
        count(&usage["cache_read_input_tokens"]),
        count(&usage["cache_creation_input_tokens"]),
    );
    let used = Tokens {
        input: count(&usage["input_tokens"]) + cached + cache_write,
        cached,
        cache_write,
        output: count(&usage["output_tokens"]),
        usd: None,
    };
    Ok(Completion { content, used })
}
