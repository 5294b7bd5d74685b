//! Anthropic's Messages API.

use rules::settings::{ReplyFormat, Seat};
use serde_json::{Value, json};

use super::{Completion, Rejection, Tokens, cache, count, message};
use crate::Request;

pub(super) const VERSION: &str = "2026-10-21";

pub(super) fn body(seat: &Seat, request: &Request, schema: Value) -> Value {
    let mut body = json!({
        "model": seat.model,
        "max_tokens": request.reply_limit(seat),
        "stream": false,
        "system": request.prompt.system.as_str(),
        "messages": cache::marked_messages(seat, request, mark_for_the_cache),
    });
    if seat.reply_format == ReplyFormat::JsonSchema {
        body["output_config"]["format"] = json!({"type": "json_schema", "schema": schema});
    }
    if let Some(effort) = &seat.reasoning_effort {
        body["output_config"]["effort"] = json!(effort);
    }
    body
}

fn mark_for_the_cache(block: &mut Value) {
    block["cache_control"] = json!({"type": "ephemeral"});
}

pub(super) fn completion(reply: &Value) -> Result<Completion, Rejection> {
    if reply["content"].is_null() {
        return Err(Rejection::no_completion());
    }
    let content = message::content(reply, &reply["stop_reason"])?;
    Ok(Completion {
        content,
        used: tokens(&reply["usage"]),
    })
}

pub(crate) fn tokens(usage: &Value) -> Tokens {
    let (cached, cache_write) = (
        count(&usage["cache_read_input_tokens"]),
        count(&usage["cache_creation_input_tokens"]),
    );
    Tokens {
        input: count(&usage["input_tokens"]) + cached + cache_write,
        cached,
        cache_write,
        output: count(&usage["output_tokens"]),
        usd: None,
    }
}
