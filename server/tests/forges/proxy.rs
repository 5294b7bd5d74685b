//! The dashboard behind a real Caddy, which ends TLS, and the outgoing webhook.

use std::net::SocketAddr;

use forge::CheckState;
use reqwest::{
    Certificate, Client,
    header::{CONTENT_TYPE, COOKIE, LOCATION, ORIGIN, SET_COOKIE},
    redirect::Policy,
};
use test_forges::{Who, gitea};
use tokio::process::Child;
use wiremock::{Mock, MockServer, ResponseTemplate, matchers::method};

use crate::{
    changes::{flawed, propose},
    machine::{PASSWORD, eventually, status},
    team::{POLLING, Team},
};

/// Gives the proxy, its address, and a client that trusts its certificate and no other.
async fn caddy(team: &Team) -> (Child, String, Client) {
    let address = SocketAddr::from(([127, 0, 0, 1], test_forges::spare_port()));
    let (url, storage) = (
        format!("https://localhost:{}", address.port()),
        team.machine.path("caddy"),
    );
    let options = "admin off\nskip_install_trust\nauto_https disable_redirects";
    let site = format!("bind 127.0.0.1\ntls internal\nreverse_proxy {}", team.url);
    team.machine.write(
        "Caddyfile",
        format!(
            "{{\n{options}\nstorage file_system {}\n}}\n{url} {{\n{site}\n}}\n",
            storage.display()
        ),
    );
    let mut command = team.machine.program("caddy", "run");
    let log = std::fs::File::create(team.machine.path("caddy.log")).unwrap();
    let child = command
        .env("HOME", &storage)
        .stderr(log)
        .spawn()
        .expect("this test needs `caddy` on the PATH");

    let connect = async || {
        let root = Certificate::from_pem(
            &std::fs::read(storage.join("pki/authorities/local/root.crt")).ok()?,
        )
        .ok()?;
        let client = Client::builder()
            .no_proxy()
            .redirect(Policy::none())
            .resolve("localhost", address);
        let client = client.tls_certs_only([root]).build().ok()?;
        client.get(format!("{url}/healthz")).send().await.ok()?;
        Some(client)
    };
    let client = eventually("the proxy answer", connect).await;
    (child, url, client)
}

#[tokio::test]
async fn an_appeal_by_comment_is_announced_decided_over_tls_and_merged_on_a_real_gitea() {
    let channel = MockServer::start().await;
    Mock::given(method("POST"))
        .respond_with(ResponseTemplate::new(200))
        .mount(&channel)
        .await;
    let mut team = Team::start(gitea().await, "merge", POLLING).await;
    let first_url = team.url.clone();
    team.kill().await;
    team.revive_with("CHANNEL", &channel.uri()).await;
    let (_proxy, url, browser) = caddy(&team).await;
    team.amend(&first_url, &url).await;
    team.amend("[server]", "[server]\nnotify_url_env = 'CHANNEL'")
        .await;
    team.hire("olga", Some(Who::Second)).await;

    let (number, head) = propose(&*team.stage, flawed).await;
    assert_eq!(
        team.turns(&head, CheckState::Failure).await.link,
        Some(format!("{url}/runs/1"))
    );
    team.stage
        .comment(
            number,
            Who::Author,
            "/empanel appeal Only staff reach this query",
        )
        .await;
    let told = eventually("the announcement", async || {
        channel.received_requests().await?.pop()
    })
    .await;
    let told = String::from_utf8(told.body).unwrap();
    assert!(
        told.contains("Appealed") && told.contains(&format!("{url}/runs/1")),
        "{told}"
    );

    let form = |path: &str, origin: &str, body: String| {
        let request = browser.post(format!("{url}{path}")).header(ORIGIN, origin);
        request
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .body(body)
    };
    let signed_in = form("/sign-in", &url, format!("name=olga&password={PASSWORD}"))
        .send()
        .await
        .unwrap();
    let cookie = signed_in.headers()[SET_COOKIE].to_str().unwrap();
    assert!(
        cookie.contains("; Secure") && signed_in.headers()[LOCATION] == "/",
        "{signed_in:?}"
    );
    let cookie = cookie.split(';').next().unwrap();
    let inbox = browser
        .get(format!("{url}/appeals"))
        .header(COOKIE, cookie)
        .send()
        .await
        .unwrap();
    assert!(
        inbox
            .text()
            .await
            .unwrap()
            .contains("Only staff reach this query")
    );

    let decide = |origin| {
        form(
            "/appeals",
            origin,
            "run=1&decision=accept&reason=Staff+only".into(),
        )
        .header(COOKIE, cookie)
    };
    assert_eq!(status(decide("https://elsewhere.example")).await, 403);
    assert_eq!(status(decide(&url)).await, 303);
    assert_eq!(team.merged(number).await, [head]);
}
