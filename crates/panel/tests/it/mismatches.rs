//! Where a provider means something other than its status says.

use rules::reading::FailureCause::{Refused, Truncated, Unavailable};
use serde_json::json;
use wiremock::ResponseTemplate;

use crate::mock::*;

#[tokio::test]
async fn these_pass_and_are_sent_again() {
    for failure in [
        status(
            402,
            json!({"error": {"metadata": {"limit_source": "openrouter_in_flight_budget"}}}),
        ),
        ResponseTemplate::new(200).set_body_string(" \n\n "),
        status(200, stopping("schema_enforcement_failed")),
        status(
            429,
            json!([{"error": {"details": [{"retryDelay": "0.3s"}]}}]),
        ),
    ] {
        assert_eq!(
            call(OPENAI, &[failure, status(200, stopping("stop"))])
                .await
                .result(),
            Ok("{}")
        );
    }
}

#[tokio::test]
async fn these_last_and_say_why() {
    let upstream = json!({"message": "Provider returned error", "metadata": {"provider_name": "Acme", "raw": "No such schema"}});
    let daily = json!({"details": [{"@type": "QuotaFailure", "violations": [{"quotaId": "RequestsPerDay"}]}]});
    for (code, error, cause, words) in [
        (400, upstream, Unavailable, "Acme says: No such schema"),
        (
            400,
            json!({"metadata": {"error_type": "content_policy_violation"}}),
            Refused,
            "400",
        ),
        (
            500,
            json!({"code": "cyber_policy"}),
            Refused,
            "cyber_policy",
        ),
        (
            429,
            json!({"message": "Request too large for m"}),
            Truncated,
            "context_tokens",
        ),
        (429, daily, Unavailable, "quota"),
        (
            400,
            json!({"message": "The input token count exceeds the maximum"}),
            Truncated,
            "context_tokens",
        ),
        (
            400,
            json!({"message": "max_tokens is too large: 25000"}),
            Unavailable,
            "reply_tokens",
        ),
    ] {
        let called = call(OPENAI, &[status(code, json!({"error": error}))]).await;
        assert_eq!(
            (called.result(), called.requests.len()),
            (Err(cause), 1),
            "{words}"
        );
        let detail = called.exchange.content.unwrap_err().detail;
        assert!(detail.as_str().contains(words), "{detail}");
    }
}

#[tokio::test]
async fn with_ones_own_upstream_key_the_cost_is_the_fee_and_the_bill() {
    let usage = json!({"prompt_tokens": 900, "cost": 0.25, "is_byok": true, "cost_details": {"upstream_inference_cost": 2.0}});
    let called = call(OPENAI, &ok(with(stopping("stop"), json!({"usage": usage})))).await;
    assert_eq!(called.exchange.receipt.charge.usd, 2.25);
}
