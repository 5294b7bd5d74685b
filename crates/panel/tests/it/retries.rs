//! Errors: which are tried again, and what each ends as.

use std::time::Duration;

use empanel_panel::{Client, Request};
use rules::{
    limits::REPLY_BYTES,
    reading::{
        CallKind,
        FailureCause::{Refused, Timeout, Truncated, Unavailable, Unreadable},
        Prompt,
    },
};
use serde_json::json;
use wiremock::{Mock, MockServer, ResponseTemplate, matchers::any};

use crate::mock::*;

fn busy(code: u16) -> ResponseTemplate {
    status(code, json!({"error": {"message": "Busy"}}))
}

#[tokio::test]
async fn a_passing_failure_is_tried_again() {
    for failure in [
        busy(408),
        busy(429),
        busy(529),
        busy(400).insert_header("x-should-retry", "true"),
        ResponseTemplate::new(502).set_body_string("<html>Bad gateway</html>"),
        status(
            200,
            json!({"error": {"code": 502, "message": "Upstream failed"}}),
        ),
        status(200, json!({"error": {"code": "503"}})),
        status(200, json!({"error": {"type": "overloaded_error"}})),
        status(200, stopping("error")),
        status(200, json!({})),
    ] {
        let called = call(
            OPENAI,
            &[
                failure.insert_header("retry-after", "0"),
                status(200, stopping("stop")),
            ],
        )
        .await;
        assert_eq!(
            (called.result(), called.exchange.receipt.attempts.len()),
            (Ok("{}"), 2)
        );
    }
}

#[tokio::test]
async fn a_call_outlasts_a_provider_that_stays_busy() {
    let mut responses = vec![busy(503).insert_header("retry-after-ms", "1"); 5];
    responses.push(status(200, stopping("stop")));
    let called = call(OPENAI, &responses).await;
    assert_eq!((called.result(), called.requests.len()), (Ok("{}"), 6));
}

#[tokio::test]
async fn a_probe_soon_gives_up() {
    let server = MockServer::start().await;
    Mock::given(any())
        .respond_with(busy(503).insert_header("retry-after-ms", "1"))
        .mount(&server)
        .await;
    let prompt = Prompt {
        offers_lookups: false,
        may_go_on: false,
        turns: Vec::new(),
        system: "SYSTEM".into(),
        pack: "PACK".into(),
        question: "QUESTION".into(),
    };
    let request = Request {
        kind: CallKind::Review,
        prompt,
        reply_tokens: 900,
    };
    let exchange = Client::default()
        .probe(&endpoint(&server, OPENAI), &request)
        .await;
    assert_eq!(
        (
            exchange.content.unwrap_err().cause,
            exchange.receipt.attempts.len()
        ),
        (Unavailable, 4)
    );
}

#[tokio::test]
async fn a_lasting_failure_is_asked_once_and_names_its_cause() {
    let error = |code, error| status(code, json!({"error": error}));
    for (response, cause, detail) in [
        (
            error(429, json!({"type": "insufficient_quota"})),
            Unavailable,
            "out of credit",
        ),
        (
            error(
                429,
                json!({"details": {"error_code": "enforced_spend_limit_reached"}}),
            ),
            Unavailable,
            "out of credit",
        ),
        (
            error(200, json!({"code": 402, "message": "Add credit"})),
            Unavailable,
            "Add credit",
        ),
        (
            error(200, json!("No such model")),
            Unavailable,
            "No such model",
        ),
        (
            status(
                400,
                json!([{"error": {"code": 400, "message": "Unknown field"}}]),
            ),
            Unavailable,
            "Unknown field",
        ),
        (
            error(400, json!({"code": "context_length_exceeded"})),
            Truncated,
            "context_tokens",
        ),
        (
            error(400, json!("input length exceeds maximum context")),
            Truncated,
            "context_tokens",
        ),
        (
            error(
                403,
                json!({"code": 403, "message": "Flagged by moderation"}),
            ),
            Refused,
            "HTTP 403",
        ),
        (
            error(400, json!({"code": "content_filter"})),
            Refused,
            "HTTP 400",
        ),
        (
            busy(500).insert_header("x-should-retry", "false"),
            Unavailable,
            "HTTP 500: Busy",
        ),
        (
            busy(429).insert_header("retry-after", "3600"),
            Unavailable,
            "HTTP 429",
        ),
        (
            busy(429).insert_header("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT"),
            Unavailable,
            "HTTP 429",
        ),
        (
            ResponseTemplate::new(307).insert_header("location", "/elsewhere"),
            Unavailable,
            "HTTP 307",
        ),
        (
            ResponseTemplate::new(200).set_body_string("<html>Sign in</html>"),
            Unreadable,
            "not JSON",
        ),
        (
            status(200, json!("x".repeat(REPLY_BYTES))),
            Unreadable,
            "limit of 1 MiB",
        ),
    ] {
        let called = call(OPENAI, &[response]).await;
        let failure = called.exchange.content.unwrap_err();
        assert_eq!(
            (failure.cause, called.requests.len()),
            (cause, 1),
            "{}",
            failure.detail
        );
        assert!(
            failure.detail.as_str().contains(detail),
            "{}",
            failure.detail
        );
    }
}

#[tokio::test]
async fn a_seat_that_never_answers_times_out() {
    let never = status(200, stopping("stop")).set_delay(Duration::from_secs(3_600));
    assert_eq!(
        call(&format!("{OPENAI}\ntimeout_secs = 1"), &[never])
            .await
            .result(),
        Err(Timeout)
    );
}

#[tokio::test]
async fn an_echoed_key_is_in_no_receipt() {
    let exchange = call(
        OPENAI,
        &[status(
            401,
            json!({"error": {"message": format!("Bad key {KEY}")}}),
        )],
    )
    .await
    .exchange;
    let kept = format!("{:?} {:?}", exchange.content, exchange.receipt);
    assert!(
        kept.contains("Bad key [redacted key]") && !kept.contains(KEY),
        "{kept}"
    );
}
