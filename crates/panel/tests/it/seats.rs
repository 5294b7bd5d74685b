//! What a seat's settings do to its requests.

use empanel_panel::tokens::Room;
use rules::{
    reading::{CallKind, FailureCause::Unavailable, wire::schema},
    settings::Settings,
};
use serde_json::json;

use crate::mock::*;

#[tokio::test]
async fn reply_tokens_is_the_limit_that_is_sent_and_charged() {
    for (seat, limit) in [
        (OPENAI, "/max_tokens"),
        (ANTHROPIC, "/max_tokens"),
        (OLLAMA, "/options/num_predict"),
    ] {
        let called = call(
            &format!("{seat}\nreply_tokens = 25000"),
            &ok(stopping("stop")),
        )
        .await;
        assert_eq!(called.body().pointer(limit), Some(&json!(25_000)), "{seat}");
        assert!(called.exchange.receipt.charge.tokens > 25_000);
    }
}

#[test]
fn the_pack_leaves_room_for_reply_tokens_and_gives_up_no_more() {
    for (context, reply, prompt) in [
        (120_000, 25_000, 95_000),
        (32_000, 20_000, 12_000),
        (32_000, 500, 24_000),
        (32_000, 32_000, 24_000),
    ] {
        let seat = |model| {
            let rest = format!("context_tokens = {context}\nreply_tokens = {reply}");
            format!(
                "[[seat]]\nmodel = '{model}'\nbase_url = 'http://127.0.0.1'\n{OPENAI}\n{rest}\n"
            )
        };
        let policy = Settings::parse(&(seat("a") + &seat("b")))
            .unwrap()
            .policy_for("app")
            .unwrap();
        let room = Room::within(policy.context_tokens());
        assert_eq!(
            room.pack + room.exhibits + Room::INSTRUCTIONS,
            prompt,
            "{reply} of {context}"
        );
    }
}

#[tokio::test]
async fn without_enforcement_the_schema_is_in_the_prompt_and_the_question_still_last() {
    for (seat, key, format) in [
        (OPENAI, "response_format", json!({"type": "json_object"})),
        (ANTHROPIC, "output_config", json!(null)),
        (OLLAMA, "format", json!("json")),
    ] {
        let body = call(
            &format!("{seat}\nreply_format = 'json_object'"),
            &ok(stopping("stop")),
        )
        .await
        .body();
        assert_eq!(body[key], format);
        let ending = json!(format!("{}\n\nQUESTION", schema(CallKind::Review))).to_string();
        assert!(
            body["messages"].to_string().contains(&ending[1..]),
            "{body}"
        );
    }
}

#[tokio::test]
async fn a_seats_headers_are_sent_and_replace_ours() {
    let headers = "headers_env = { X-Team = 'TEAM', Authorization = 'GATEWAY' }";
    for seat in [OPENAI, ANTHROPIC, OLLAMA] {
        let called = call(&format!("{seat}\n{headers}"), &ok(stopping("stop"))).await;
        let sent = &called.requests[0].headers;
        assert_eq!(sent["x-team"], TEAM);
        assert_eq!(Vec::from_iter(sent.get_all("authorization")), [GATEWAY]);
    }
}

#[tokio::test]
async fn an_echoed_header_is_in_no_receipt() {
    let seat = format!("{OPENAI}\nheaders_env = {{ X-Team = 'TEAM', X-Pass = 'GATEWAY' }}");
    let token = GATEWAY.trim_start_matches("Bearer ");
    let refusal = json!({"error": {"message": format!("Team {TEAM} may not use {token}")}});
    for response in [status(403, refusal.clone()), status(200, refusal)] {
        let exchange = call(&seat, &[response]).await.exchange;
        let kept = format!("{:?} {:?}", exchange.content, exchange.receipt);
        assert!(
            kept.contains("Team [redacted header] may")
                && !kept.contains(TEAM)
                && !kept.contains(token),
            "{kept}"
        );
    }
    let receipt = call(
        &seat,
        &ok(with(stopping("stop"), json!({"caller": GATEWAY}))),
    )
    .await
    .exchange
    .receipt;
    assert!(!format!("{receipt:?}").contains(token));
}

#[tokio::test]
async fn a_quote_that_happens_to_hold_a_headers_value_is_left_whole() {
    let reply = json!({"choices": [{"message": {"content": "some code"}}]});
    let called = call(
        &format!("{OPENAI}\nheaders_env = {{ X-Project = 'IN_THE_CODE' }}"),
        &ok(reply),
    )
    .await;
    assert_eq!(called.result(), Ok("some code"));
}

#[tokio::test]
async fn a_value_that_no_header_can_hold_names_its_variable() {
    let called = call(
        &format!("{OPENAI}\nheaders_env = {{ X-Team = 'TWO_LINES' }}"),
        &ok(stopping("stop")),
    )
    .await;
    assert_eq!(
        (called.result(), called.exchange.receipt.attempts.len()),
        (Err(Unavailable), 1)
    );
    assert!(
        called
            .exchange
            .content
            .unwrap_err()
            .detail
            .as_str()
            .contains("TWO_LINES")
    );
}
