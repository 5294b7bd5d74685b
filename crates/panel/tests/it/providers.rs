//! Each API's request, stop reasons and usage.

use empanel_panel::Client;
use itertools::Itertools;
use rules::reading::{
    CallKind,
    FailureCause::{Refused, Truncated, Unreadable},
    wire::schema,
};
use serde_json::json;
use wiremock::{
    Mock, MockServer,
    matchers::{header, query_param},
};

use crate::mock::*;

#[tokio::test]
async fn each_openai_dialect_gets_only_the_fields_that_it_accepts() {
    for (dialect, fields, header) in [
        ("compatible", "max_tokens", "authorization"),
        ("gemini", "max_tokens", "authorization"),
        (
            "openai",
            "max_completion_tokens store safety_identifier",
            "authorization",
        ),
        ("xai", "max_completion_tokens", "authorization"),
        ("azure", "max_completion_tokens", "api-key"),
        ("openrouter", "max_tokens provider plugins", "authorization"),
    ] {
        let called = call(
            &format!("{OPENAI}\ndialect = '{dialect}'"),
            &ok(stopping("stop")),
        )
        .await;
        let (request, body) = (&called.requests[0], called.body());
        assert_eq!(request.url.path(), "/v1/chat/completions");
        assert!(request.headers[header].to_str().unwrap().ends_with(KEY));
        assert_eq!(
            body.as_object().unwrap().keys().join(" "),
            format!("model messages stream response_format {fields}")
        );
        let format = json!({"name": "review", "strict": true, "schema": schema(CallKind::Review)});
        assert_eq!(body["response_format"]["json_schema"], format);
    }
}

#[tokio::test]
async fn anthropic_is_given_the_key_and_the_schema() {
    let called = call(ANTHROPIC, &ok(stopping("end_turn"))).await;
    let (request, body) = (&called.requests[0], called.body());
    assert_eq!(request.url.path(), "/v1/messages");
    assert_eq!(request.headers["x-api-key"], KEY);
    assert!(
        request.headers.contains_key("anthropic-version")
            && !request.headers.contains_key("authorization")
    );
    assert_eq!(
        body["output_config"],
        json!({"format": {"type": "json_schema", "schema": schema(CallKind::Review)}})
    );
}

#[tokio::test]
async fn anthropic_caches_the_pack_only_for_a_schema_that_comes_again() {
    let cached = json!({"type": "ephemeral"});
    for (kind, mark) in [
        (CallKind::Debate, &cached),
        (CallKind::Rebuttal, &cached),
        (CallKind::Review, &json!(null)),
    ] {
        let body = call_for(kind, ANTHROPIC, &ok(stopping("end_turn")))
            .await
            .body();
        assert_eq!(
            &body["messages"][0]["content"][0]["cache_control"], mark,
            "{kind}"
        );
    }
}

#[tokio::test]
async fn anthropic_is_asked_for_its_whole_list_of_models_with_the_seats_headers() {
    let server = MockServer::start().await;
    let listing = status(200, json!({"data": [{"id": "m"}]}));
    Mock::given(query_param("limit", "1000"))
        .and(header("x-team", TEAM))
        .respond_with(listing)
        .mount(&server)
        .await;
    let endpoint = endpoint(
        &server,
        &format!("{ANTHROPIC}\nheaders_env = {{ X-Team = 'TEAM' }}"),
    );
    assert_eq!(
        Client::default().models(&endpoint).await.unwrap()[0].model,
        "m"
    );
}

#[tokio::test]
async fn ollama_is_told_not_to_truncate() {
    let called = call(
        &format!("{OLLAMA}\nreasoning_effort = 'none'"),
        &ok(stopping("stop")),
    )
    .await;
    let body = called.body();
    assert_eq!(called.requests[0].url.path(), "/api/chat");
    assert_eq!(
        ["stream", "truncate", "shift", "think"].map(|key| body[key].as_bool()),
        [Some(false); 4]
    );
    assert_eq!(
        body["options"],
        json!({"num_ctx": 32_000, "num_predict": 900})
    );
    assert_eq!(body["format"], schema(CallKind::Review));
}

#[tokio::test]
async fn the_question_comes_last_so_that_models_do_not_summarise_the_diff() {
    for seat in [OPENAI, ANTHROPIC, OLLAMA] {
        let messages = call(seat, &ok(stopping("stop"))).await.body()["messages"].to_string();
        assert!(
            messages
                .trim_end_matches(['"', '}', ']'])
                .ends_with("QUESTION"),
            "{messages}"
        );
    }
}

#[tokio::test]
async fn only_a_normal_stop_gives_content() {
    for (seat, reason, expected) in [
        (OPENAI, "stop", Ok("{}")),
        (OPENAI, "length", Err(Truncated)),
        (OPENAI, "content_filter", Err(Refused)),
        (OPENAI, "tool_calls", Err(Unreadable)),
        (ANTHROPIC, "end_turn", Ok("{}")),
        (ANTHROPIC, "max_tokens", Err(Truncated)),
        (ANTHROPIC, "model_context_window_exceeded", Err(Truncated)),
        (ANTHROPIC, "refusal", Err(Refused)),
        (OLLAMA, "stop", Ok("{}")),
        (OLLAMA, "length", Err(Truncated)),
        (OLLAMA, "load", Err(Unreadable)),
    ] {
        let called = call(seat, &ok(stopping(reason))).await;
        assert_eq!(
            (called.result(), called.requests.len()),
            (expected, 1),
            "{seat} {reason}"
        );
    }
    let refusal = json!({"choices": [{"message": {"content": null, "refusal": "No."}, "finish_reason": "stop"}]});
    assert_eq!(call(OPENAI, &ok(refusal)).await.result(), Err(Refused));
    assert_eq!(
        call(OLLAMA, &ok(with(stopping("stop"), json!({"done": false}))))
            .await
            .result(),
        Err(Truncated)
    );
}

#[tokio::test]
async fn a_prompt_that_was_read_only_in_part_is_truncated() {
    for (read, expected) in [(10, Err(Truncated)), (110, Ok("{}")), (0, Ok("{}"))] {
        let body = with(
            stopping("stop"),
            json!({"prompt_eval_count": read, "usage": {"prompt_tokens": read}}),
        );
        for seat in [OPENAI, OLLAMA] {
            assert_eq!(
                call(seat, &ok(body.clone())).await.result(),
                expected,
                "{seat} read {read}"
            );
        }
    }
}

#[tokio::test]
async fn cached_and_hidden_tokens_are_priced() {
    let openai = json!({
        "prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 600},
        "completion_tokens": 50, "completion_tokens_details": {"reasoning_tokens": 30},
    });
    let anthropic = json!({
        "input_tokens": 100, "cache_read_input_tokens": 600, "cache_creation_input_tokens": 300, "output_tokens": 50,
    });
    for (seat, usage, output, cost) in [
        (OPENAI, openai.clone(), 50, "$0.0071"),
        (
            "provider = 'openai'\ndialect = 'xai'",
            openai.clone(),
            80,
            "$0.0086",
        ),
        (
            OPENAI,
            with(openai.clone(), json!({"total_tokens": 1150})),
            150,
            "$0.0121",
        ),
        (OPENAI, with(openai, json!({"cost": 0.25})), 50, "$0.2500"),
        (ANTHROPIC, anthropic, 50, "$0.0101"),
    ] {
        let seat = format!(
            "{seat}\nprice = {{input = 10, output = 50, cached_input = 1, cache_write = 20}}"
        );
        let used = call(&seat, &ok(with(stopping("stop"), json!({"usage": usage}))))
            .await
            .exchange
            .receipt
            .usage;
        assert_eq!(
            (used.input_tokens, used.cached_tokens, used.output_tokens),
            (1000, 600, output),
            "{seat}"
        );
        assert_eq!(used.cost(), cost, "{seat}");
    }
}

#[tokio::test]
async fn unreported_usage_is_unknown_and_charged_at_its_ceiling() {
    let receipt = call(OPENAI, &ok(stopping("stop"))).await.exchange.receipt;
    assert_eq!(receipt.usage.cost(), "price unknown");
    assert!(receipt.charge.tokens > 900);
}

#[tokio::test]
async fn openai_is_told_what_to_cache_where_a_write_costs_more() {
    for (model, kind, is_explicit, is_marked) in [
        ("gpt-5.6-luna", CallKind::Debate, true, true),
        ("gpt-6", CallKind::Review, true, false),
        ("gpt-5.5", CallKind::Debate, false, false),
        ("gpt-4o", CallKind::Debate, false, false),
    ] {
        let seat = format!("{OPENAI}\ndialect = 'openai'\nmodel = '{model}'");
        let body = call_for(kind, &seat, &ok(stopping("stop"))).await.body();
        let mark = &body["messages"][1]["content"][0]["prompt_cache_breakpoint"];
        assert_eq!(
            body["prompt_cache_options"]["mode"] == "explicit",
            is_explicit,
            "{model}"
        );
        assert_eq!(mark["mode"] == "explicit", is_marked, "{model}");
    }
}
