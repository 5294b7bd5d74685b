//! Chat Completions, and the services that copy it. As few fields as possible are sent: each is
//! refused somewhere.

use rules::settings::{Dialect, ReplyFormat, Seat};
use serde_json::{Value, json};

use super::{Completion, Rejection, Tokens, cache, chat_messages, count, message};
use crate::Request;

pub(super) fn body(seat: &Seat, request: &Request, schema: Value) -> Value {
    let format = match seat.reply_format {
        ReplyFormat::JsonSchema => {
            json!({"type": "json_schema", "json_schema": {"name": request.kind, "strict": true, "schema": schema}})
        }
        ReplyFormat::JsonObject => json!({"type": "json_object"}),
    };
    let mut body = json!({
        "model": seat.model,
        "messages": chat_messages(seat, request),
        "stream": false,
        "response_format": format,
    });
    let dialect = seat.dialect();
    let is_hosted_openai = matches!(dialect, Dialect::Openai | Dialect::Azure | Dialect::Xai);
    body[if is_hosted_openai {
        "max_completion_tokens"
    } else {
        "max_tokens"
    }] = json!(request.reply_limit(seat));
    if let Some(effort) = &seat.reasoning_effort {
        body["reasoning_effort"] = json!(effort);
    }
    if dialect == Dialect::Openai {
        body["store"] = json!(false);
        // A prompt that OpenAI flags is then held against this, and not the whole organisation.
        body["safety_identifier"] = json!("empanel");
    }
    if dialect == Dialect::Openai && charges_for_cache_writes(&seat.model) {
        // By default it writes every prompt to its cache, though most are never sent again.
        body["prompt_cache_options"] = json!({"mode": "explicit"});
        let system = json!({"role": "system", "content": request.prompt.system.as_str()});
        body["messages"] = [system]
            .into_iter()
            .chain(cache::marked_messages(seat, request, mark_for_the_cache))
            .collect();
    }
    if dialect == Dialect::Openrouter {
        // By default it may ignore the schema, let an upstream train on the code, or cut out the
        // prompt's middle.
        body["provider"] = json!({"require_parameters": true, "data_collection": "deny"});
        body["plugins"] = json!([{"id": "context-compression", "enabled": false}]);
    }
    body
}

/// True from GPT-5.6 on. Earlier models cache for free, and refuse the fields that control it.
fn charges_for_cache_writes(model: &str) -> bool {
    let version = model
        .strip_prefix("gpt-")
        .and_then(|rest| rest.split('-').next())
        .unwrap_or_default();
    let numbers: Vec<u32> = version
        .split('.')
        .map_while(|number| number.parse().ok())
        .collect();
    numbers >= vec![5, 6]
}

fn mark_for_the_cache(block: &mut Value) {
    block["prompt_cache_breakpoint"] = json!({"mode": "explicit"});
}

pub(super) fn completion(seat: &Seat, reply: &Value) -> Result<Completion, Rejection> {
    let (choice, usage) = (&reply["choices"][0], &reply["usage"]);
    if choice.is_null() || !choice["error"].is_null() {
        return Err(Rejection::no_completion());
    }
    let content = message::content(&choice["message"], &choice["finish_reason"])?;
    let used = Tokens {
        input: count(&usage["prompt_tokens"]),
        cached: count(&usage["prompt_tokens_details"]["cached_tokens"]),
        cache_write: count(&usage["prompt_tokens_details"]["cache_write_tokens"]),
        output: output_tokens(seat, usage),
        usd: stated_cost(usage),
    };
    Ok(Completion { content, used })
}

/// With the user's own key at the upstream, OpenRouter's `cost` is only its fee.
fn stated_cost(usage: &Value) -> Option<f64> {
    let amount = |value: &Value| value.as_f64().filter(|usd| (0.0..1e6).contains(usd));
    let own = amount(&usage["cost"])?;
    if usage["is_byok"] == true {
        Some(own + amount(&usage["cost_details"]["upstream_inference_cost"])?)
    } else {
        Some(own)
    }
}

/// Reasoning is billed as output. xAI counts it apart, and Gemini only in the total.
fn output_tokens(seat: &Seat, usage: &Value) -> u64 {
    let mut output = count(&usage["completion_tokens"]);
    if seat.dialect() == Dialect::Xai {
        output += count(&usage["completion_tokens_details"]["reasoning_tokens"]);
    }
    output.max(count(&usage["total_tokens"]).saturating_sub(count(&usage["prompt_tokens"])))
}
