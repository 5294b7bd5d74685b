//! Deliveries, as the forges send them and as a stranger might.

use std::future::ready;

use aws_lc_rs::hmac;
use axum::{Router, body::Bytes, http::HeaderMap};
use base64::{Engine, prelude::BASE64_STANDARD};
use empanel_forge::{
    CheckState,
    hosts::webhook::{Delivery, Rejected, Signature},
};
use rules::settings::ForgeKind;
use test_forges::{Push, Who, until};
use tokio::{net::TcpListener, sync::mpsc};

use crate::scene::{Scene, status};

on_stages!([gitea, github, gitlab] { each_event_says_where_to_look });

async fn each_event_says_where_to_look(scene: &Scene) {
    let (sender, mut deliveries) = mpsc::unbounded_channel();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    scene
        .add_webhook(&format!("http://{}/", listener.local_addr().unwrap()))
        .await;
    let receive =
        move |headers: HeaderMap, body: Bytes| ready(sender.send((headers, body)).map_err(drop));
    tokio::spawn(async { axum::serve(listener, Router::new().fallback(receive)).await });

    let (kind, secret) = (scene.kind(), scene.site().webhook_secret.as_str().into());
    let mut next = async || {
        let (headers, body) = until("a delivery", || ready(deliveries.try_recv().ok())).await;
        assert_eq!(
            read(kind, &"another".into(), &headers, &body, 0),
            Err(Rejected::Signature)
        );
        assert_eq!(
            read(kind, &secret, &HeaderMap::new(), &body, 0),
            Err(Rejected::Signature)
        );
        if kind != ForgeKind::Gitlab {
            assert_eq!(
                read(kind, &secret, &headers, &[&body, &b" "[..]].concat(), 0),
                Err(Rejected::Signature)
            );
        }
        read(kind, &secret, &headers, &body, 0).unwrap()
    };
    let (repo, number) = (|| scene.repo.clone(), scene.propose("fix").await.number);
    let touched = Delivery::Pull {
        repo: repo(),
        number,
        pusher: None,
    };
    assert_eq!(next().await, touched);

    scene.push(Push::to("fix").by(Who::Second)).await;
    assert_eq!(
        next().await,
        Delivery::Pull {
            repo: repo(),
            number,
            pusher: Some(scene.site().user(Who::Second))
        }
    );
    scene.comment(number, Who::Author, "Hello").await;
    assert_eq!(next().await, touched);

    let pull = scene.pull(number).await;
    scene
        .forge
        .set_status(&pull, &pull.head, &status(CheckState::Success))
        .await
        .unwrap();
    let own = match kind {
        ForgeKind::Gitlab => Delivery::Pipeline { repo: repo() },
        _ => Delivery::OwnStatus {
            repo: repo(),
            commit: pull.head.to_string(),
            state: CheckState::Success,
        },
    };
    assert_eq!(next().await, own);
    for name in ["build", "actions/test"] {
        scene.set_check(&pull.head, name, CheckState::Pending).await;
        assert_eq!(next().await, Delivery::Ignored);
        scene.set_check(&pull.head, name, CheckState::Success).await;
        assert_eq!(next().await, Delivery::Checks { repo: repo() });
    }
    if kind == ForgeKind::Github {
        let commit = scene.switches().enqueue(number);
        assert_eq!(
            next().await,
            Delivery::MergeGroup {
                repo: repo(),
                number,
                commit
            }
        );
    }
    scene.push(Push::to("release")).await;
    scene.retarget(number, "release").await;
    assert_eq!(next().await, touched);
}

fn headers(pairs: &[(&'static str, &str)]) -> HeaderMap {
    pairs
        .iter()
        .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
        .collect()
}

/// The example in GitHub's guide to validating deliveries.
#[test]
fn githubs_own_example_is_verified() {
    let signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
    let (secret, headers) = (
        "It's a Secret to Everybody".into(),
        headers(&[("x-hub-signature-256", signature)]),
    );
    assert!(matches!(
        read(ForgeKind::Github, &secret, &headers, b"Hello, World!", 0),
        Err(Rejected::Malformed(_))
    ));
}

#[test]
fn gitlabs_signing_token_covers_the_body_and_the_time() {
    let tag = BASE64_STANDARD.encode(hmac::sign(
        &hmac::Key::new(hmac::HMAC_SHA256, b"key"),
        b"id.1000.{}",
    ));
    let signatures = format!("v1,b2xk v1,{tag}");
    let headers = headers(&[
        ("webhook-id", "id"),
        ("webhook-timestamp", "1000"),
        ("webhook-signature", &signatures),
    ]);
    let read = |body: &str, now| {
        read(
            ForgeKind::Gitlab,
            &"whsec_a2V5".into(),
            &headers,
            body.as_bytes(),
            now,
        )
    };

    assert_eq!(read("{}", 1300), Ok(Delivery::Ignored));
    for (body, now) in [("{ }", 1000), ("{}", 1301), ("{}", 699), ("{}", i64::MIN)] {
        assert_eq!(read(body, now), Err(Rejected::Signature));
    }
}

#[test]
fn an_empty_secret_admits_nobody() {
    assert_eq!(
        read(
            ForgeKind::Gitlab,
            &"".into(),
            &headers(&[("x-gitlab-token", "")]),
            b"{}",
            0
        ),
        Err(Rejected::Signature)
    );
}

#[test]
fn a_known_event_without_its_fields_is_malformed() {
    let body = br#"{"object_kind":"merge_request"}"#;
    let delivery = read(
        ForgeKind::Gitlab,
        &"secret".into(),
        &headers(&[("x-gitlab-token", "secret")]),
        body,
        0,
    );
    assert!(matches!(delivery, Err(Rejected::Malformed(_))));
}

/// Verifies and reads a delivery whose body has come whole.
fn read(
    kind: ForgeKind,
    secret: &secrecy::SecretString,
    headers: &HeaderMap,
    body: &[u8],
    now: i64,
) -> Result<Delivery, Rejected> {
    let mut signature = Signature::in_headers(kind, secret, headers, now)?;
    signature.cover(body);
    signature.verify()?.read(kind, headers, body)
}
