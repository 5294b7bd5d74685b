//! Chat Completions, and the services that copy it. As few fields as possible are sent: each is refused somewhere.

use rules::{
    FailureCause,
    settings::{Dialect, Seat},
};
use serde_json::{Value, json};

use super::{Completion, Rejection, Tokens, chat_messages, count, stopped};
use crate::Request;

pub(super) fn body(seat: &Seat, request: &Request, schema: Value) -> Value {
    let mut body = json!({
        "model": seat.model,
        "messages": chat_messages(request),
        "response_format": {"type": "json_schema", "json_schema": {"name": request.kind, "strict": true, "schema": schema}},
    });
    let dialect = seat.dialect();
    let is_hosted_openai = matches!(dialect, Dialect::Openai | Dialect::Azure | Dialect::Xai);
    body[if is_hosted_openai { "max_completion_tokens" } else { "max_tokens" }] = json!(request.reply_tokens);
    if let Some(effort) = &seat.reasoning_effort {
        body["reasoning_effort"] = json!(effort);
    }
    if dialect == Dialect::Openai {
        body["store"] = json!(false);
    }
    if dialect == Dialect::Openrouter {
        // By default it may ignore the schema, let an upstream train on the code, or cut out the prompt's middle.
        body["provider"] = json!({"require_parameters": true, "data_collection": "deny"});
        body["plugins"] = json!([{"id": "context-compression", "enabled": false}]);
    }
    body
}

pub(super) fn completion(seat: &Seat, reply: &Value) -> Result<Completion, Rejection> {
    let (choice, usage) = (&reply["choices"][0], &reply["usage"]);
    let (message, reason) = (&choice["message"], choice["finish_reason"].as_str());
    if choice.is_null() || reason == Some("error") || !choice["error"].is_null() {
        return Err(Rejection::transient("The provider failed while generating, and sent no completion".to_owned()));
    }
    let content = match (message["refusal"].as_str().filter(|refusal| !refusal.is_empty()), reason) {
        (Some(refusal), _) => stopped(FailureCause::Refused, Some(&format!("a refusal: {refusal}"))),
        (None, Some("stop")) => Ok(message["content"].as_str().unwrap_or_default().to_owned()),
        (None, Some("length")) => stopped(FailureCause::Truncated, reason),
        (None, Some("content_filter")) => stopped(FailureCause::Refused, reason),
        (None, _) => stopped(FailureCause::Unreadable, reason),
    };
    // xAI alone leaves reasoning out of its completion count.
    let hidden =
        if seat.dialect() == Dialect::Xai { count(&usage["completion_tokens_details"]["reasoning_tokens"]) } else { 0 };
    let tokens = Tokens {
        input: count(&usage["prompt_tokens"]),
        cached: count(&usage["prompt_tokens_details"]["cached_tokens"]),
        cache_write: count(&usage["prompt_tokens_details"]["cache_write_tokens"]),
        output: count(&usage["completion_tokens"]) + hidden,
        usd: usage["cost"].as_f64().filter(|usd| (0.0..1e6).contains(usd)),
    };
    Ok(Completion { content, tokens: Some(tokens) })
}
