//! What a merge makes of checks that were superseded, and of none at all.

use forge::CheckState;
use test_forges::{Push, Stage, github};

use crate::{
    changes::{propose, sound},
    team::{Team, WEBHOOKS},
};

on_every_forge!(no_checks_yet_is_not_all_checks_passed);

const AWAITING: &str = "no other check has reported";

async fn waits_for_ci(team: &Team) -> (u64, String) {
    team.hire("olga", None).await;
    let (number, head) = propose(&*team.stage, sound).await;
    let run = team.verdict_on(&head).await;
    team.page_with(
        &team.cookie("olga").await,
        &format!("/runs/{}", run["id"]),
        AWAITING,
    )
    .await;
    assert!(team.stage.merges(number).await.is_empty());
    (number, head)
}

async fn no_checks_yet_is_not_all_checks_passed(stage: Box<dyn Stage>) {
    let main = stage.push(Push::to("main")).await;
    stage.set_check(&main, "test", CheckState::Success).await;
    let team = Team::start(stage, "merge", WEBHOOKS).await;
    let (number, head) = waits_for_ci(&team).await;
    team.stage
        .set_check(&head, "test", CheckState::Success)
        .await;
    assert_eq!(team.merged(number).await, [head]);
}

#[tokio::test]
async fn a_workflow_file_is_a_sign_of_ci_unless_the_settings_say_otherwise() {
    let stage = github().await;
    stage
        .push(Push::to("main").write(".github/workflows/nightly.yml", "on: schedule\n"))
        .await;
    let team = Team::start(stage, "merge", WEBHOOKS).await;
    let (number, head) = waits_for_ci(&team).await;
    team.amend("mode = ", "has_ci = false\nmode = ").await;
    assert_eq!(team.merged(number).await, [head]);
}

#[tokio::test]
async fn only_the_newest_run_of_each_workflow_is_judged() {
    let team = Team::start(github().await, "merge", WEBHOOKS).await;
    let (number, head) = propose(&*team.stage, sound).await;
    let run = |workflow, job, state| team.fake().run_pipeline(number, workflow, job, state);
    run(1, "actions/test", CheckState::Failure);
    team.fake().cancel_pipeline(run(
        2,
        "actions/test (${{ matrix.os }})",
        CheckState::Pending,
    ));
    run(2, "actions/test", CheckState::Success);

    // The second workflow's job has the same name, and must not hide the first one's failure.
    team.asks("/check-runs", 2).await;
    assert!(team.stage.merges(number).await.is_empty());
    run(1, "actions/test", CheckState::Success);
    assert_eq!(team.merged(number).await, [head]);
    team.fake().assert_conforms();
}
