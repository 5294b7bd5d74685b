//! Signing in through the forge, and what `doctor` says of it.

use reqwest::{
    Response,
    header::{COOKIE, LOCATION, SET_COOKIE},
};
use test_forges::{Fake, Stage, Switch, Who, gitea, github};

use crate::{
    machine::{finish, status},
    team::{POLLING, Team},
};

on_every_forge!(signing_in_through_the_forge_links_an_identity_and_opens_no_account);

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

async fn signing_in_through_the_forge_links_an_identity_and_opens_no_account(
    stage: Box<dyn Stage>,
) {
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
