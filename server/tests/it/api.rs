//! The JSON API.

use reqwest::{Method, RequestBuilder, header::COOKIE};
use rules::limits::{DIFF_BYTES, REQUEST_BYTES};
use scripted::{sample, script};
use serde_json::json;

use crate::machine::{Machine, answer, status};

pub async fn assert_refused(request: RequestBuilder, expected: u16, words: &str) {
    let (status, body) = answer(request).await;
    let message = body["error"]["message"].as_str().unwrap_or_default();
    assert!(
        status == expected && message.contains(words),
        "expected {expected} with `{words}`: {status} {body}"
    );
}

#[tokio::test]
async fn a_block_is_appealed_by_its_author_and_decided_by_someone_else() {
    let machine = Machine::new().await;
    machine
        .seats
        .script_all(script::objects_to(sample::injection()));
    let (ana, olga) = (
        machine.hire("ana", "admin").await,
        machine.hire("olga", "operator").await,
    );
    let server = machine.serve().await;
    let run = server.submit(&ana, &sample::diff()).await;
    assert_eq!(server.finished(&ana, &run).await["verdict"], "block");

    let appeal = || {
        server
            .post(&format!("{run}/appeals"), json!({"reason": "It is safe"}))
            .bearer_auth(&ana)
    };
    assert_eq!([status(appeal()).await, status(appeal()).await], [201, 409]);

    let decide = || {
        server.post(
            &format!("{run}/decision"),
            json!({"decision": "accept", "reason": "Internal tool"}),
        )
    };
    let as_olga = server.session("olga").await;
    assert_refused(
        decide().header(COOKIE, server.session("ana").await),
        403,
        "You contributed",
    )
    .await;
    assert_refused(
        decide().header(COOKIE, &as_olga).bearer_auth(&olga),
        403,
        "never a token",
    )
    .await;
    assert_eq!(
        answer(decide().header(COOKIE, &as_olga)).await.1["approved"],
        true
    );
    assert_refused(decide().header(COOKIE, &as_olga), 409, "already accepted").await;
    machine
        .pipe(&sample::diff(), "review --diff - --repo shop")
        .await
        .exits(0);
}

#[tokio::test]
async fn a_bad_submission_is_refused_by_field() {
    let machine = Machine::new().await;
    let (token, server) = (machine.hire("ci", "service").await, machine.serve().await);
    for (field, value, expected, words) in [
        ("diff", json!(""), 422, "the diff is empty"),
        ("diff", json!("hello"), 422, "not a unified diff"),
        ("diff", json!("+".repeat(DIFF_BYTES + 1)), 413, "16 MiB"),
        ("diff", json!(7), 422, "diff: found `7`, expected text"),
        ("repo", json!(" "), 422, "repo: is required"),
        ("author_emails", json!([""]), 422, "author_emails"),
        (
            "auhtor_emails",
            json!([]),
            422,
            "unknown field `auhtor_emails`",
        ),
        (
            "documents",
            json!([{"path": "MINE.md", "text": ""}]),
            422,
            "documents: MINE.md",
        ),
    ] {
        let mut body = json!({"repo": "shop", "diff": sample::diff()});
        body[field] = value;
        assert_refused(
            server.post("/api/v1/reviews", body).bearer_auth(&token),
            expected,
            words,
        )
        .await;
    }
    assert_eq!(
        answer(server.get("/api/v1/runs").bearer_auth(&token))
            .await
            .1["runs"],
        json!([])
    );
}

#[tokio::test]
async fn every_other_bad_request_gets_a_json_error() {
    let machine = Machine::bare().await;
    let (token, server) = (machine.hire("ci", "service").await, machine.serve().await);
    let appeal = || server.request(Method::POST, "/api/v1/runs/1/appeals");
    for (request, expected, words) in [
        (
            appeal()
                .header("content-type", "application/json")
                .body("{\"reason\": "),
            400,
            "JSON",
        ),
        (appeal().body("reason=please"), 415, "application/json"),
        (appeal().json(&json!({})), 422, "reason"),
        (
            appeal().json(&json!({"reason": "x".repeat(REQUEST_BYTES)})),
            413,
            "256 KiB",
        ),
        (appeal().json(&json!({"reason": "Please"})), 404, "no run 1"),
        (
            server.post(
                "/api/v1/runs/1/decision",
                json!({"decision": "maybe", "reason": "x"}),
            ),
            422,
            "decision",
        ),
        (
            server.post(
                "/api/v1/reviews",
                json!({"repo": "shop", "diff": sample::diff()}),
            ),
            409,
            "No panel",
        ),
        (server.get("/api/v1/runs/latest"), 404, "no run"),
        (server.get("/api/v1/runs?verdict=pass"), 422, "verdict"),
        (server.get("/api/v1/runs?limit=0"), 422, "limit"),
        (server.get("/api/v1/runs?from=yesterday"), 422, "from"),
        (server.get("/api/v1/reviews"), 405, "method"),
        (server.get("/api/v1/nothing"), 404, "no such route"),
    ] {
        assert_refused(request.bearer_auth(&token), expected, words).await;
    }
}

#[tokio::test]
async fn runs_are_paged_and_counted() {
    let machine = Machine::new().await;
    let (token, server) = (machine.hire("ci", "service").await, machine.serve().await);
    for number in 0..3 {
        server
            .finished(
                &token,
                &server.submit(&token, &sample::harmless(number)).await,
            )
            .await;
    }
    let page = async |query: &str| {
        answer(
            server
                .get(&format!("/api/v1/runs?limit=2{query}"))
                .bearer_auth(&token),
        )
        .await
        .1
    };
    let first = page("").await;
    let second = page(&format!("&cursor={}", first["next"].as_str().unwrap())).await;
    assert_eq!(
        [
            &first["runs"][0]["id"],
            &first["runs"][1]["id"],
            &second["runs"][0]["id"]
        ],
        [3, 2, 1]
    );
    assert!(second["next"].is_null());

    let metrics = server
        .get("/metrics")
        .bearer_auth(&token)
        .send()
        .await
        .unwrap()
        .text()
        .await
        .unwrap();
    for sample in [
        "empanel_runs_total{verdict=\"merge\"} 3",
        "empanel_tiebreak_unavailable_total 0",
        "empanel_inbox 0",
    ] {
        assert!(
            metrics.lines().any(|line| line == sample),
            "{sample} is not in {metrics}"
        );
    }
}

#[tokio::test]
async fn the_openapi_document() {
    let machine = Machine::bare().await;
    let (token, server) = (machine.hire("ci", "service").await, machine.serve().await);
    insta::assert_json_snapshot!(
        answer(server.get("/api/v1/openapi.json").bearer_auth(token))
            .await
            .1
    );
}
