//! The outgoing webhook.

use axum::{Json, Router, http::StatusCode, routing::post};
use empanel_gate::{Actor, Secrets};
use rules::RunId;
use scripted::{Reply, sample, script};
use serde_json::Value;
use tokio::{net::TcpListener, sync::watch};

use crate::team::{Team, change, eventually};

/// A team, and the messages that its channel was sent. The channel refuses the first `refusals` of
/// them.
async fn team_with_channel(refusals: usize) -> (Team, watch::Receiver<Vec<String>>) {
    let (sent, messages) = watch::channel(Vec::new());
    let receive = async move |Json(body): Json<Value>| {
        sent.send_modify(|sent| sent.push(body["text"].as_str().unwrap().to_owned()));
        if sent.borrow().len() > refusals {
            StatusCode::OK
        } else {
            StatusCode::BAD_GATEWAY
        }
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/hook", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().route("/hook", post(receive))).into_future());

    let team = Team::with_secrets(Secrets::new(move |name| {
        (name == "CHANNEL").then(|| url.clone())
    }))
    .await;
    team.configure("[server]\nnotify_url_env = \"CHANNEL\"\npublic_url = \"https://gate.example\"")
        .await;
    (team, messages)
}

fn workflow() -> String {
    sample::new_file(".github/workflows/ci.yml", "name: tests")
}

#[tokio::test]
async fn only_what_needs_a_person_is_announced_and_only_once() {
    let (team, messages) = team_with_channel(0).await;
    team.seats
        .script_all(script::objects_to(sample::injection()));
    let _executor = team.serve();
    team.review_as(&Actor::Local, change("clean", sample::harmless(1)))
        .await;
    let blocked = team
        .review_as(&Actor::Local, change("orders", sample::diff()))
        .await;
    team.review_as(&Actor::Local, change("ci", workflow()))
        .await;
    team.review_as(&Actor::Local, change("ci", workflow()))
        .await;
    team.until_idle().await;
    team.gate
        .decisions
        .appeal(&Actor::Local, blocked.id, "The name is checked upstream")
        .await
        .unwrap();
    team.until_idle().await;

    let messages = messages.borrow();
    assert_eq!(messages.len(), 2, "{messages:?}");
    assert!(
        messages[0].contains("\nHeld: ") && messages[0].ends_with("\nhttps://gate.example/runs/3")
    );
    assert_eq!(
        messages[1],
        "shop orders: List a customer's orders\nAppealed. Blocked by 1 confirmed finding\nhttps://gate.example/runs/2"
    );
}

#[tokio::test]
async fn an_outage_is_announced_once_however_often_it_is_retried() {
    let (team, messages) = team_with_channel(0).await;
    team.seats.script_all(|_| Reply::down());
    let _executor = team.serve();
    team.review_as(&Actor::Local, change("one", sample::harmless(1)))
        .await;
    team.pass_seconds(15);
    team.finished(RunId(2)).await;

    team.seats.script_all(script::passes);
    team.pass_seconds(60);
    team.until_idle().await;
    let count = |words| {
        messages
            .borrow()
            .iter()
            .filter(|message| message.contains(words))
            .count()
    };
    assert_eq!([count("Held"), count("is failing"), count("")], [1, 1, 2]);
}

#[tokio::test]
async fn a_title_cannot_ping_the_channel() {
    let (team, messages) = team_with_channel(0).await;
    let _executor = team.serve();
    let mut submission = change("ci", workflow());
    submission.background.title = "<!channel> @everyone".into();
    team.review_as(&Actor::Local, submission).await;
    team.until_idle().await;

    let message = &messages.borrow()[0];
    assert!(
        message.contains("&lt;!channel&gt;")
            && !message.contains('<')
            && !message.contains("@everyone"),
        "{message}"
    );
}

#[tokio::test]
async fn a_refused_message_is_sent_again() {
    let (team, messages) = team_with_channel(1).await;
    let _executor = team.serve();
    team.review_as(&Actor::Local, change("ci", workflow()))
        .await;
    let failures = async || {
        team.number("SELECT coalesce(max(failures), 0) FROM job")
            .await
    };
    eventually("the refusal", async || {
        (failures().await == 1).then_some(())
    })
    .await;

    team.pass_seconds(5);
    team.until_idle().await;
    let messages = messages.borrow();
    assert_eq!(*messages, [messages[0].clone(), messages[0].clone()]);
}

#[tokio::test]
async fn a_failing_seat_is_announced_once_and_without_its_error() {
    let (team, messages) = team_with_channel(0).await;
    team.seats
        .script("c", |_| Reply::raw(401, "The key has expired"));
    let _executor = team.serve();
    for number in 0..3 {
        team.review_as(&Actor::Local, change("one", sample::harmless(number)))
            .await;
    }
    team.until_idle().await;
    let messages = messages.borrow();
    assert!(
        matches!(&messages[..], [only] if only.starts_with("The seat c is failing") && !only.contains("expired")),
        "{messages:?}"
    );
}
