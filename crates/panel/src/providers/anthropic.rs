//! Anthropic's Messages API.

use rules::{
    reading::CallKind,
    settings::{ReplyFormat, Seat},
};
use serde_json::{Value, json};

use super::{Completion, Rejection, Tokens, count, message};
use crate::Request;

pub(super) const VERSION: &str = "2026-10-21";

pub(super) fn body(seat: &Seat, request: &Request, schema: Value) -> Value {
    let text = |text: &str| json!({"type": "text", "text": text});
    let mut pack = text(request.prompt.pack.as_str());
    // A write to the cache costs a quarter more, and only a later call with the same schema can
    // read it. With no lookups, each round of a debate has the same pack.
    if matches!(request.kind, CallKind::Debate | CallKind::Rebuttal)
        && !request.prompt.offers_lookups
    {
        mark_for_the_cache(&mut pack);
    }
    let asked = json!({"role": "user", "content": [pack, text(&request.question(seat))]});
    let later = request
        .later_messages()
        .map(|(role, words)| json!({"role": role, "content": [text(words)]}));
    let mut messages = Vec::from_iter([asked].into_iter().chain(later));
    // The mark of the turn before is kept, since a request with no mark reads nothing from the cache.
    let mut asking = messages
        .iter_mut()
        .rev()
        .step_by(2)
        .filter_map(|message| message["content"].as_array_mut()?.last_mut());
    if let Some(latest) = asking.next().filter(|_| request.prompt.may_go_on) {
        mark_for_the_cache(latest);
    }
    asking.take(1).for_each(mark_for_the_cache);
    let mut body = json!({
        "model": seat.model,
        "max_tokens": request.reply_limit(seat),
        "stream": false,
        "system": request.prompt.system.as_str(),
        "messages": messages,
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
