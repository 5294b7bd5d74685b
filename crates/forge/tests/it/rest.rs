//! Servers that do not behave as a forge should.

use std::{future::ready, sync::Arc};

use axum::{
    Json, Router,
    extract::RawQuery,
    http::StatusCode,
    response::{IntoResponse, Redirect},
    routing::get,
};
use empanel_forge::{
    Forge, ForgeError,
    hosts::{Credential, connect},
};
use rules::settings::{ForgeKind, ForgeSettings};
use serde_json::json;
use tokio::net::TcpListener;

async fn serve(router: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, router).await });
    url
}

async fn client_of(router: Router) -> Arc<dyn Forge> {
    let settings = ForgeSettings::new(
        "odd",
        ForgeKind::Gitea,
        serve(router).await.try_into().unwrap(),
    );
    connect(
        &settings,
        Credential::Token("s3cret".into()),
        test_forges::http(),
    )
    .unwrap()
}

async fn open_pulls_when(reply: impl IntoResponse + Clone + Send + Sync + 'static) -> ForgeError {
    client_of(Router::new().fallback(move || ready(reply.clone())))
        .await
        .open_pulls("a/b")
        .await
        .unwrap_err()
}

#[tokio::test]
async fn the_next_page_is_asked_of_the_configured_server() {
    let elsewhere = serve(Router::new().fallback(|| ready(StatusCode::IM_A_TEAPOT))).await;
    let list = move |RawQuery(query): RawQuery| {
        let link = if query.unwrap().ends_with("page=1") {
            format!(r#"<{elsewhere}>; rel="next""#)
        } else {
            String::new()
        };
        ready(([("link", link)], Json(json!([]))))
    };
    let forge = client_of(Router::new().route("/api/v1/repos/a/b/pulls", get(list))).await;
    assert_eq!(forge.open_pulls("a/b").await, Ok(Vec::new()));
}

#[tokio::test]
async fn an_endless_list_is_an_error() {
    let error = open_pulls_when(([("link", r#"</>; rel="next""#)], "[]")).await;
    assert!(error.to_string().contains("too long"), "{error}");
}

#[tokio::test]
async fn a_redirect_is_not_an_answer() {
    assert!(
        open_pulls_when(Redirect::permanent("/moved"))
            .await
            .to_string()
            .contains("has moved")
    );
}

#[tokio::test]
async fn no_error_quotes_the_token() {
    for status in [
        StatusCode::OK,
        StatusCode::UNAUTHORIZED,
        StatusCode::BAD_GATEWAY,
    ] {
        let error = open_pulls_when((status, r#"{"message":"s3cret is unknown"}"#)).await;
        assert!(!error.to_string().contains("s3cret"), "{error}");
    }
}

#[tokio::test]
async fn only_some_refusals_are_rate_limits() {
    let refusal = |remaining| {
        (
            StatusCode::FORBIDDEN,
            [
                ("x-ratelimit-remaining", remaining),
                ("x-ratelimit-reset", "99999999999"),
            ],
        )
    };
    assert!(matches!(
        open_pulls_when(refusal("1")).await,
        ForgeError::Refused(_)
    ));
    let limit = open_pulls_when(refusal("0")).await;
    assert!(
        matches!(limit, ForgeError::Unavailable { retry_after: Some(wait), .. } if wait.as_secs() == 3600)
    );
}
