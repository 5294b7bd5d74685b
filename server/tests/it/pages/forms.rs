//! A form does its work once, and says in plain words why it did not.

use reqwest::header::{COOKIE, SET_COOKIE};
use scripted::sample;
use serde_json::json;

use super::{Desk, form};
use crate::machine::{Machine, PASSWORD, answer, status};

#[tokio::test]
async fn a_diff_that_is_sent_twice_is_one_run_and_a_new_form_is_another() {
    let (desk, diff) = (Desk::new().await, sample::harmless(1));
    let send = async |once| {
        desk.post(
            "/reviews/new",
            &[("once", once), ("repo", "shop"), ("diff", &diff)],
        )
        .await
        .path
    };
    let (first, second) = tokio::join!(send("one"), send("one"));
    assert_eq!(
        [first, second, send("one").await, send("two").await],
        ["/runs/1", "/runs/1", "/runs/1", "/runs/2"]
    );
}

#[tokio::test]
async fn set_up_that_is_sent_twice_signs_in_both_times() {
    let machine = Machine::bare().await;
    let server = machine.serve().await;
    let code = server.logs("/setup?code=").await;
    let fields = [
        ("once", "one"),
        ("code", &code),
        ("name", "ana"),
        ("password", PASSWORD),
    ];
    let send = || form(&server, "/setup", &fields).send();
    let (first, second) = tokio::join!(send(), send());
    for response in [first.unwrap(), second.unwrap()] {
        let cookie = response.headers()[SET_COOKIE]
            .to_str()
            .unwrap()
            .split(';')
            .next()
            .unwrap();
        assert_eq!(
            status(server.get("/settings").header(COOKIE, cookie)).await,
            200
        );
    }
}

#[tokio::test]
async fn a_token_is_shown_once_and_stays_revoked_when_its_account_is_enabled_again() {
    let (desk, page) = (Desk::new().await, "/settings/people/ci");
    let made = desk
        .post(
            page,
            &[
                ("once", "one"),
                ("do", "create-token"),
                ("label", "deploys"),
            ],
        )
        .await;
    let token = made
        .html
        .split("class=\"secret\">")
        .nth(1)
        .unwrap()
        .split('<')
        .next()
        .unwrap();
    let reloaded = desk.get(&made.path).await;
    assert_eq!(reloaded.lacks(token).html.matches("deploys").count(), 1);
    let works = async || status(desk.server.get("/api/v1/runs").bearer_auth(token)).await == 200;
    assert!(works().await);

    desk.post(page, &[("do", "disable")]).await;
    desk.post(page, &[("do", "enable")])
        .await
        .says("old tokens stay revoked");
    assert!(!works().await);
}

#[tokio::test]
async fn a_form_that_outlived_its_session_is_handed_back_without_any_password() {
    let mut desk = Desk::new().await;
    desk.session = "none=".to_owned();
    let page = desk
        .post(
            "/reviews/new",
            &[("repo", "shop"), ("diff", &sample::harmless(7))],
        )
        .await;
    assert_eq!(
        page.says("Your session has ended")
            .says("PAGE_SIZE = 7")
            .status,
        401
    );
    desk.post("/account", &[("password", PASSWORD)])
        .await
        .says("reload this page")
        .lacks(PASSWORD);
    desk.post("//elsewhere.example/", &[("a", "b")])
        .await
        .says("action=\"/elsewhere.example/\"");
}

#[tokio::test]
async fn no_page_believes_its_url() {
    let desk = Desk::new().await;
    for path in [
        "/settings?saved=20",
        "/account?saved=1",
        "/appeals?decided=999",
        "/settings/people?added=1",
        "/models?drilling=1",
    ] {
        assert_eq!(desk.get(path).await.lacks("role=\"status\"").status, 200);
    }
}

#[tokio::test]
async fn a_refusal_names_the_input_and_no_type() {
    let desk = Desk::new().await;
    let rule = |quorum| {
        let values = [
            ("vote_confidence", "0.5"),
            ("consensus_confidence", "0.7"),
            ("stuck_after", "3"),
            ("canary_rate", "0"),
        ];
        [
            &values[..],
            &[
                ("quorum", quorum),
                ("do", "save"),
                ("version", "1"),
                ("reason", "Why not"),
            ],
        ]
        .concat()
    };
    for quorum in ["2.5", "-1"] {
        desk.post("/settings", &rule(quorum))
            .await
            .says("expected a whole number")
            .lacks("usize");
    }
    let limits = [
        ("version", "1"),
        ("reason", "Why not"),
        ("keep_texts_days", "0"),
    ];
    desk.post("/settings/server", &limits)
        .await
        .says("from 1 to 65535")
        .lacks("nonzero");
    let seat = [
        ("version", "1"),
        ("model", "d"),
        ("base_url", "http://127.0.0.1:1"),
        ("price.input", "1"),
    ];
    desk.post("/settings/seats/edit", &seat)
        .await
        .says("Output price: is required");

    assert_eq!(desk.get("/models?prompt_version=v1").await.status, 200);
    desk.get("/models?prompt_version=new")
        .await
        .says("a version such as 3")
        .says("<h1>Models");
    let (_, body) = answer(
        desk.server
            .post("/api/v1/reviews", json!({"repo": "shop"}))
            .bearer_auth(&desk.token),
    )
    .await;
    assert!(body.to_string().contains("`diff` is required"), "{body}");
}

#[tokio::test]
async fn a_panel_whose_key_is_unset_is_not_called_ready() {
    let desk = Desk::new().await;
    desk.get("/settings/seats").await.says("The panel is ready");
    let settings = desk.machine.seats.settings(&["a", "b"])
        + &desk.machine.seats.seat("c", "api_key_env = 'UNSET_KEY'");
    desk.machine
        .pipe(&settings, "settings import -")
        .await
        .exits(0);
    for path in ["/settings/seats", "/", "/reviews/new"] {
        desk.get(path)
            .await
            .says("does not have UNSET_KEY")
            .lacks("The panel is ready");
    }
}
