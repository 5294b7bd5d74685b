//! Webhooks that are unsigned, repeated or late. GitLab's are made by hand, since its secret is a
//! plain header.

use forge::CheckState;
use reqwest::RequestBuilder;
use serde_json::json;
use test_forges::{github, gitlab};

use crate::{
    changes::{flawed, propose, sound},
    machine::status,
    team::{POLLING, Team, WEBHOOKS},
};

fn delivery(team: &Team, secret: &str, number: u64, action: &str, head: &str) -> RequestBuilder {
    team.http
        .post(team.hook())
        .header("x-gitlab-token", secret)
        .json(&json!({
            "object_kind": "merge_request",
            "project": {"path_with_namespace": team.stage.site().repo},
            "object_attributes": {"iid": number, "action": action, "last_commit": {"id": head}},
        }))
}

#[tokio::test]
async fn with_no_secret_webhooks_are_refused_and_polling_does_the_work() {
    let team = Team::start(gitlab().await, "merge", POLLING).await;
    let (number, head) = propose(&*team.stage, flawed).await;
    for secret in ["", &team.stage.site().webhook_secret] {
        assert_eq!(
            status(delivery(&team, secret, number, "open", &head)).await,
            403
        );
    }
    team.turns(&head, CheckState::Failure).await;
    let fixed = team.stage.push(sound("topic")).await;
    assert_eq!(team.merged(number).await, [fixed]);
}

#[tokio::test]
async fn a_bad_signature_is_refused() {
    for stage in [github().await, gitlab().await] {
        let team = Team::start(stage, "gate", WEBHOOKS).await;
        let request = delivery(&team, "another secret", 1, "open", "")
            .header("x-github-event", "pull_request");
        assert_eq!(
            status(request.header("x-hub-signature-256", format!("sha256={}", "0".repeat(64))))
                .await,
            401
        );
        assert_eq!(status(team.http.post(team.hook()).body("{}")).await, 401);
    }
}

#[tokio::test]
async fn redelivery_and_disorder_change_nothing() {
    let team = Team::start(gitlab().await, "merge", WEBHOOKS).await;
    let old = team.stage.push(sound("topic")).await;
    let (number, head) = propose(&*team.stage, flawed).await;
    team.turns(&head, CheckState::Failure).await;
    team.machine.seats.take_log();

    for (action, commit) in [
        ("merge", &head),
        ("update", &old),
        ("close", &old),
        ("open", &old),
        ("open", &old),
    ] {
        assert_eq!(
            status(delivery(
                &team,
                &team.stage.site().webhook_secret,
                number,
                action,
                commit
            ))
            .await,
            200
        );
    }
    team.idle().await;
    let runs = team.runs().await;
    assert!(
        matches!(&runs[..], [only] if only["pull"]["ending"].is_null()),
        "{runs:#?}"
    );
    assert!(team.machine.seats.calls().is_empty() && team.stage.status_on(&old).await.is_none());
    assert_eq!(
        [
            team.stage.comments(number).await.len(),
            team.stage.inline_comments(number).await.len()
        ],
        [1, 1]
    );
}

#[tokio::test]
async fn a_signed_delivery_that_there_is_no_room_for_still_leads_to_its_pull_request() {
    let team = Team::start(gitlab().await, "gate", WEBHOOKS).await;
    team.idle().await;
    team.fake().remove_webhooks();
    let (_, head) = propose(&*team.stage, flawed).await;
    let request = team
        .http
        .post(team.hook())
        .header("x-gitlab-token", &team.stage.site().webhook_secret);
    assert_eq!(status(request.body(" ".repeat(30 << 20))).await, 200);
    team.turns(&head, CheckState::Failure).await;
}

#[tokio::test]
async fn a_poll_that_finds_nothing_new_is_conditional() {
    let team = Team::start(github().await, "gate", POLLING).await;
    let (_, head) = propose(&*team.stage, flawed).await;
    team.turns(&head, CheckState::Failure).await;
    team.caught_up().await;
    let before = team.fake().unmodified();
    team.asks("/pulls", 6).await;
    assert!(team.fake().unmodified() >= before + 4);

    let fixed = team.stage.push(sound("topic")).await;
    team.turns(&fixed, CheckState::Success).await;
    team.fake().assert_conforms();
}
