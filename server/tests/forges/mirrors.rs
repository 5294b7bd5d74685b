//! Seats that read a watched pull request's repository.

use forge::CheckState;
use reqwest::header::COOKIE;
use scripted::shop;
use serde_json::json;
use test_forges::{Push, Switch, github};

use crate::{
    changes::propose_new_arguments,
    machine::{finish, status},
    team::{Team, WEBHOOKS},
};

on_every_forge!(an_untouched_caller_is_quoted_in_the_comment);

async fn an_untouched_caller_is_quoted_in_the_comment(stage: Box<dyn test_forges::Stage>) {
    let team = Team::start(stage, "gate", WEBHOOKS).await;
    team.machine.seats.script_all(shop::careful);
    let (number, head) = propose_new_arguments(&*team.stage).await;
    team.turns(&head, CheckState::Failure).await;
    team.idle().await;
    let quoted = format!("Evidence in `{}:5`: `{}`", shop::CHECKOUT, shop::OLD_CALL);
    let comments = team.stage.comments(number).await;
    assert!(comments[0].body.contains(&quoted), "{comments:?}");

    let mended = Push::to("swap").write(shop::CHECKOUT, shop::checkout(shop::NEW_CALL));
    team.turns(&team.stage.push(mended).await, CheckState::Success)
        .await;

    assert!(team.machine.path("data/mirrors").exists());
    let search = format!(
        "-r -i -e {} -e authorization data/mirrors log",
        team.stage.site().token
    );
    finish(&mut team.machine.program("grep", &search), "")
        .await
        .exits(1);
}

#[tokio::test]
async fn a_repository_that_cannot_be_fetched_holds_until_it_can() {
    let team = Team::start(github().await, "gate", WEBHOOKS).await;
    team.machine.seats.script_all(shop::careful);
    team.hire("olga", None).await;
    team.fake().turn_on(Switch::NoCloning);
    let (_, head) = propose_new_arguments(&*team.stage).await;
    let held = team.verdict_on(&head).await;
    assert_eq!(held["hold_reasons"], json!(["incomplete"]));
    let problem = held["holds"][0]["source_problem"].as_str().unwrap();
    assert!(problem.contains("must be allowed to clone"), "{problem}");
    let calls = team.machine.seats.calls();
    assert!(calls.iter().all(|call| call.kind != "review"));
    let page = team
        .get(&format!("/runs/{}", held["id"]))
        .header(COOKIE, team.cookie("olga").await);
    assert_eq!(status(page).await, 200);

    team.fake().turn_off(Switch::NoCloning);
    team.run("the retry", |run| run["verdict"] == "block").await;
}
