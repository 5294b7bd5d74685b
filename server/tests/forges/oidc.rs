//! Signing in through OpenID Connect, with a real Gitea as the provider.

use reqwest::{
    Response,
    header::{COOKIE, LOCATION, SET_COOKIE},
};
use test_forges::{Who, gitea};

use crate::{
    machine::status,
    team::{POLLING, Team},
};

const CALLBACK: &str = "/sign-in/-/oidc/callback";

fn cookie_of(response: &Response) -> String {
    let cookie = response.headers()[SET_COOKIE].to_str().unwrap();
    cookie.split(';').next().unwrap().to_owned()
}

/// The browser's cookie, and the address that the provider sends it back to.
async fn consent(team: &Team, who: Who) -> (String, String) {
    let left = team.get("/sign-in/-/oidc").send().await.unwrap();
    assert!(
        left.status().is_redirection(),
        "{}",
        left.text().await.unwrap()
    );
    let authorize = left.headers()[LOCATION].to_str().unwrap().parse().unwrap();
    let back = team.stage.sign_in(who, &authorize).await;
    (
        cookie_of(&left),
        format!("{CALLBACK}?{}", back.query().unwrap()),
    )
}

async fn sign_in(team: &Team, who: Who) -> Response {
    let (cookie, back) = consent(team, who).await;
    team.get(&back).header(COOKIE, cookie).send().await.unwrap()
}

#[tokio::test]
async fn the_lists_say_who_gets_an_account_and_in_which_role() {
    let mut team = Team::start(gitea().await, "observe", POLLING).await;
    let app = team
        .stage
        .add_oauth_app(&format!("{}{CALLBACK}", team.url).parse().unwrap())
        .await;
    let (site, login) = (team.stage.site(), Who::Second.login());
    let (issuer, id) = (site.settings.url.to_string(), &app.client_id);
    let issuer = issuer.trim_end_matches('/');
    let oidc = format!(
        "[oidc]\nissuer = '{issuer}'\nclient_id = '{id}'\nclient_secret_env = 'OAUTH_SECRET'\noperators = ['{login}@example.test']"
    );
    team.configure("observe", &oidc).await;
    team.kill().await;
    team.revive(&app.secret).await;
    let accounts = async || team.machine.run("user list").await.out;

    assert_eq!(sign_in(&team, Who::Author).await.status(), 403);
    let ((cookie, _), (_, someone_elses)) = (
        consent(&team, Who::Author).await,
        consent(&team, Who::Second).await,
    );
    assert_eq!(
        status(team.get(&someone_elses).header(COOKIE, cookie)).await,
        403
    );
    assert!(!accounts().await.contains("@example.test"));

    let arrived = sign_in(&team, Who::Second).await;
    assert!(
        arrived.status().is_redirection(),
        "{}",
        arrived.text().await.unwrap()
    );
    let session = cookie_of(&arrived);
    assert_eq!(
        status(team.get("/overview").header(COOKIE, &session)).await,
        200
    );
    assert!(
        accounts()
            .await
            .contains(&format!("{login}\toperator\tactive\t{login}@example.test"))
    );

    team.amend(
        &format!("operators = [\"{login}@example.test\"]"),
        "members = [\"*@example.test\"]",
    )
    .await;
    assert!(sign_in(&team, Who::Second).await.status().is_redirection());
    assert!(accounts().await.contains(&format!("{login}\tmember")));
    team.amend("*@example.test", "*@elsewhere.test").await;
    assert_eq!(sign_in(&team, Who::Second).await.status(), 403);
    assert_eq!(
        status(team.get("/api/v1/runs").header(COOKIE, &session)).await,
        401
    );

    team.amend("*@elsewhere.test", "*@example.test").await;
    let session = cookie_of(&sign_in(&team, Who::Second).await);
    assert_eq!(
        status(team.get("/api/v1/runs").header(COOKIE, &session)).await,
        200
    );

    team.machine
        .run(&format!("user disable {login}"))
        .await
        .exits(0);
    assert_eq!(sign_in(&team, Who::Second).await.status(), 403);
    assert_eq!(
        status(team.get("/api/v1/runs").header(COOKIE, &session)).await,
        401
    );
}
