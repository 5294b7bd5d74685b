//! Who gets in, from where, and what the browser is told.

use reqwest::{
    Method,
    header::{CONTENT_SECURITY_POLICY, COOKIE, LOCATION, ORIGIN, RETRY_AFTER},
};
use serde_json::json;

use crate::machine::{Machine, Server, set_cookie, status};

async fn server_with_ana() -> (Machine, Server) {
    let machine = Machine::bare().await;
    machine.hire("ana", "member").await;
    let server = machine.serve().await;
    (machine, server)
}

#[tokio::test]
async fn a_stranger_gets_health_and_the_sign_in_page_and_nothing_else() {
    let (_machine, server) = server_with_ana().await;
    assert_eq!(
        [
            status(server.get("/healthz")).await,
            status(server.get("/sign-in")).await
        ],
        [200, 200]
    );
    for path in [
        "/api/v1/runs",
        "/api/v1/runs/1",
        "/api/v1/openapi.json",
        "/api/v1/nothing",
        "/metrics",
    ] {
        assert_eq!(
            [
                status(server.get(path)).await,
                status(server.get(path).bearer_auth("guess")).await
            ],
            [401; 2],
            "{path}"
        );
    }
    assert_eq!(status(server.post("/api/v1/reviews", json!({}))).await, 401);
    for path in [
        "/",
        "/runs/1",
        "/runs.csv",
        "/appeals",
        "/audit",
        "/settings",
    ] {
        let response = server.get(path).send().await.unwrap();
        assert!(
            response.headers()[LOCATION]
                .to_str()
                .unwrap()
                .starts_with("/sign-in"),
            "{path}"
        );
    }
}

#[tokio::test]
async fn a_member_is_kept_out_of_the_settings() {
    let (_machine, server) = server_with_ana().await;
    let session = server.session("ana").await;
    for (path, expected) in [
        ("/", 200),
        ("/settings", 403),
        ("/settings/people", 403),
        ("/settings/history", 403),
    ] {
        assert_eq!(
            status(server.get(path).header(COOKIE, &session)).await,
            expected,
            "{path}"
        );
    }
}

#[tokio::test]
async fn a_write_from_another_site_is_refused() {
    let (_machine, server) = server_with_ana().await;
    for origin in [
        "https://elsewhere.example",
        "null",
        "http://127.0.0.1:1",
        &format!("{}.example", server.url),
    ] {
        assert_eq!(
            status(server.sign_in("ana").header(ORIGIN, origin)).await,
            403,
            "{origin}"
        );
    }
    assert_eq!(
        status(server.sign_in("ana").header("sec-fetch-site", "same-site")).await,
        403
    );
    assert_eq!(
        status(server.sign_in("ana").header(ORIGIN, &server.url)).await,
        204
    );
}

#[tokio::test]
async fn the_cookie_is_secure_behind_tls_and_still_works_on_localhost() {
    let (machine, server) = server_with_ana().await;
    let plain = set_cookie(server.sign_in("ana")).await;
    assert!(
        plain.contains("HttpOnly") && plain.contains("SameSite=Lax") && !plain.contains("Secure"),
        "{plain}"
    );
    assert!(
        set_cookie(server.sign_in("ana").header("x-forwarded-proto", "https"))
            .await
            .ends_with("; Secure")
    );

    // This proxy rewrites the Host header and adds none of its own.
    let settings =
        machine.seats.settings(&["a", "b"]) + "[server]\npublic_url = \"https://gate.example\"";
    machine.pipe(&settings, "settings import -").await.exits(0);
    assert!(
        set_cookie(server.sign_in("ana").header(ORIGIN, "https://gate.example"))
            .await
            .ends_with("; Secure")
    );
    assert!(!set_cookie(server.sign_in("ana")).await.contains("Secure"));
}

#[tokio::test]
async fn a_session_ends_at_the_next_sign_in_at_sign_out_and_on_disabling() {
    let (machine, server) = server_with_ana().await;
    let works = async |session: &str| {
        status(server.get("/api/v1/runs").header(COOKIE, session)).await == 200
    };
    let first = server.session("ana").await;
    let second = set_cookie(server.sign_in("ana").header(COOKIE, &first)).await;
    let second = second.split(';').next().unwrap();
    assert_eq!([works(&first).await, works(second).await], [false, true]);

    assert_eq!(
        status(
            server
                .request(Method::DELETE, "/api/v1/session")
                .header(COOKIE, second)
        )
        .await,
        204
    );
    assert!(!works(second).await);

    let third = server.session("ana").await;
    machine.run("user disable ana").await.exits(0);
    assert!(!works(&third).await);
}

#[tokio::test]
async fn guessing_passwords_is_told_when_to_come_back() {
    let (_machine, server) = server_with_ana().await;
    let guess = || {
        server.post(
            "/api/v1/session",
            json!({"username": "ana", "password": "a guess"}),
        )
    };
    assert_eq!(
        futures_util::future::join_all((0..5).map(|_| status(guess()))).await,
        [401; 5]
    );
    let response = guess().send().await.unwrap();
    assert!(response.status() == 429 && response.headers().contains_key(RETRY_AFTER));
}

#[tokio::test]
async fn pages_redirects_and_errors_all_carry_a_strict_policy() {
    let (_machine, server) = server_with_ana().await;
    for path in ["/sign-in", "/", "/api/v1/runs"] {
        let response = server.get(path).send().await.unwrap();
        let policy = response.headers()[CONTENT_SECURITY_POLICY]
            .to_str()
            .unwrap();
        assert!(
            policy.starts_with("default-src 'none'") && policy.contains("frame-ancestors 'none'")
        );
        assert!(!policy.contains("'unsafe-"));
        assert_eq!(response.headers()["x-content-type-options"], "nosniff");
    }
}
