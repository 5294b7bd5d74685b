//! Signing in through the forge, and what `doctor` says of it.

use reqwest::{
    Response,
    header::{COOKIE, LOCATION, SET_COOKIE},
};
use test_forges::{Fake, Stage, Switch, Who, gitea, github};

use crate::{
    machine::{finish, status},
    team::{POLLING, Team, WEBHOOKS},
};

on_every_forge!(
    signing_in_through_the_forge_links_an_identity_and_opens_no_account,
    doctor_finds_that_the_token_may_set_a_status
);

fn cookie_of(response: &Response) -> Option<String> {
    Some(
        response
            .headers()
            .get(SET_COOKIE)?
            .to_str()
            .unwrap()
            .split(';')
            .next()?
            .to_owned(),
    )
}

/// Leaves for the forge in a browser with this cookie, consents, and comes back.
async fn round_trip(team: &Team, who: Who, cookie: &str) -> Response {
    let leave = team.get(&format!("/sign-in/{}", team.stage.site().settings.name));
    let left = leave.header(COOKIE, cookie).send().await.unwrap();
    let back = team
        .stage
        .sign_in(
            who,
            &left.headers()[LOCATION].to_str().unwrap().parse().unwrap(),
        )
        .await;
    // The server has been restarted since it was given its public address.
    let back = team.get(&format!("{}?{}", back.path(), back.query().unwrap()));
    back.header(COOKIE, cookie_of(&left).unwrap_or(cookie.to_owned()))
        .send()
        .await
        .unwrap()
}

async fn team_with_sign_in(stage: Box<dyn Stage>) -> Team {
    let mut team = Team::start(stage, "observe", POLLING).await;
    let callback = format!("/sign-in/{}/callback", team.stage.site().settings.name);
    let app = team
        .stage
        .add_oauth_app(&format!("{}{callback}", team.url).parse().unwrap())
        .await;
    team.configure(
        "observe",
        &format!(
            "oauth_client_id = '{}'\noauth_secret_env = 'OAUTH_SECRET'",
            app.client_id
        ),
    )
    .await;
    team.kill().await;
    team.revive(&app.secret).await;
    team
}

async fn signing_in_through_the_forge_links_an_identity_and_opens_no_account(
    stage: Box<dyn Stage>,
) {
    let team = team_with_sign_in(stage).await;
    let callback = format!("/sign-in/{}/callback", team.stage.site().settings.name);
    team.hire("reviewer", None).await;
    let accounts = async || team.machine.run("user list").await.out;
    let before = accounts().await;

    assert_eq!(round_trip(&team, Who::Second, "").await.status(), 403);
    assert_eq!(
        status(team.get(&format!("{callback}?code=made-up&state="))).await,
        403
    );
    assert_eq!(accounts().await, before);

    assert_eq!(
        round_trip(&team, Who::Second, &team.cookie("reviewer").await)
            .await
            .status(),
        303
    );
    let site = team.stage.site();
    assert!(accounts().await.contains(&format!(
        "{}/{}",
        site.settings.host(),
        site.user(Who::Second).id
    )));
    let cookie = cookie_of(&round_trip(&team, Who::Second, "").await).unwrap();
    assert_eq!(
        status(team.get("/api/v1/runs").header(COOKIE, &cookie)).await,
        200
    );
    assert_eq!(round_trip(&team, Who::Author, &cookie).await.status(), 403);
}

#[tokio::test]
async fn doctor_warns_of_weak_protection_on_a_real_gitea() {
    let team = Team::start(gitea().await, "merge", POLLING).await;
    let protection = async || {
        let ran = finish(&mut team.command("doctor"), "").await;
        ran.out
            .lines()
            .filter(|line| line.contains("  protection  "))
            .collect::<String>()
    };
    let weak = protection().await;
    assert!(
        weak.contains("warn") && weak.contains("main is not protected"),
        "{weak}"
    );
    team.stage.protect().await;
    let strong = protection().await;
    assert!(
        !strong.contains("warn") && strong.contains("no way around"),
        "{strong}"
    );
}

#[tokio::test]
async fn doctor_names_what_would_leave_a_github_repository_waiting() {
    let team = Team::start(github().await, "merge", POLLING).await;
    team.amend(
        r#"token_env = "FORGE_TOKEN""#,
        &format!("app_id = {}\napp_key_env = 'APP_KEY'", Fake::APP_ID),
    )
    .await;
    team.machine
        .write("one.pem", "-----BEGIN CERTIFICATE-----\n");
    let doctor = async |roots: &[&str]| {
        let mut command = team.command("doctor");
        command.envs(roots.iter().map(|file| ("SSL_CERT_FILE", file)));
        finish(
            command.env("APP_KEY", Fake::app_key().replace('\n', r"\n")),
            "",
        )
        .await
    };
    let warnings = [
        "only by webhook",
        "fine-grained",
        "read access to issues",
        "event policy",
        "replaces the system's roots",
    ];
    let quiet = doctor(&[]).await;
    assert!(
        warnings.iter().all(|words| !quiet.exits(0).contains(words)),
        "{quiet:#?}"
    );

    for switch in [
        Switch::MergeQueue,
        Switch::FineGrained,
        Switch::NoIssues,
        Switch::Public,
    ] {
        team.fake().turn_on(switch);
    }
    let loud = doctor(&["one.pem"]).await;
    assert!(
        warnings.iter().all(|words| loud.exits(1).contains(words)),
        "{loud:#?}"
    );
}

#[tokio::test]
async fn an_identity_that_was_typed_in_signs_nobody_in_until_it_is_proved_nor_once_it_is_retired() {
    let team = team_with_sign_in(github().await).await;
    team.hire("olga", Some(Who::Second)).await;
    let signs_in = async || {
        round_trip(&team, Who::Second, "")
            .await
            .status()
            .is_redirection()
    };
    assert!(!signs_in().await);
    round_trip(&team, Who::Second, &team.cookie("olga").await).await;
    assert!(signs_in().await);

    let site = team.stage.site();
    let retire = format!(
        "user retire-identity olga {}/{}",
        site.settings.host(),
        site.user(Who::Second).id
    );
    team.machine.run(&retire).await.exits(0);
    assert!(!signs_in().await);
}

async fn doctor_finds_that_the_token_may_set_a_status(stage: Box<dyn Stage>) {
    let team = Team::start(stage, "gate", POLLING).await;
    let ran = finish(&mut team.command("doctor"), "").await;
    assert!(ran.exits(0).contains("gate may set a status"), "{ran:#?}");

    team.stage.forbid_statuses().await;
    let ran = finish(&mut team.command("doctor"), "").await;
    assert!(ran.exits(1).contains("may not set a status"), "{ran:#?}");
}

#[tokio::test]
async fn a_forges_test_says_only_what_has_been_shown() {
    let team = Team::start(github().await, "gate", WEBHOOKS).await;
    team.machine.hire("ada", "admin").await;
    let cookie = team.cookie("ada").await;
    let test = async |fields: String| {
        let request = team
            .http
            .post(format!("{}/settings/forges/edit", team.url))
            .header(COOKIE, &cookie);
        let request = request.header("content-type", "application/x-www-form-urlencoded");
        request
            .body(format!("do=test&kind=github&{fields}"))
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap()
    };
    let url = &team.stage.site().settings.url;
    let stored = format!(
        "forge=github&name=github&url={url}&token_env=FORGE_TOKEN&webhook_secret_env=HOOK_SECRET"
    );
    assert!(test(stored.clone()).await.contains("nothing shows yet"));

    let forged = || {
        let signature = format!("sha256={}", "0".repeat(64));
        team.http
            .post(team.hook())
            .header("x-hub-signature-256", signature)
            .body("{}")
    };
    assert_eq!(status(forged()).await, 401);
    assert!(
        test(stored.clone())
            .await
            .contains("give the forge that secret")
    );

    let (_, head) = crate::changes::propose(&*team.stage, crate::changes::sound).await;
    team.verdict_on(&head).await;
    assert!(
        test(stored.clone())
            .await
            .contains("has come with this secret")
    );
    // The forge's own deliveries may still be coming.
    crate::machine::eventually("the doubt", async || {
        assert_eq!(status(forged()).await, 401);
        let page = test(stored.clone()).await;
        page.contains("though an earlier one was").then_some(())
    })
    .await;

    team.fake().turn_on(Switch::Outage);
    let new = test(format!("name=second&url={url}&token_env=FORGE_TOKEN")).await;
    assert!(new.contains("503"), "{new}");
}
