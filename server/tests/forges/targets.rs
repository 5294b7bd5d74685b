//! What a pull request keeps, and must not keep, when its head or its target moves.

use forge::CheckState;
use scripted::script;
use test_forges::{Fault, Push, Who, github, gitlab};

use crate::{
    changes::{flawed, notes, propose, sound},
    team::{Team, WEBHOOKS},
};

/// The flawed change, decided so, and a branch `strict` whose guidance is another.
async fn decided(form: &'static str) -> (Team, u64, String) {
    let team = Team::start(github().await, "gate", WEBHOOKS).await;
    team.stage
        .push(Push::to("strict").write("REVIEW.md", "Queries take no user input.\n"))
        .await;
    let (number, head) = propose(&*team.stage, flawed).await;
    team.turns(&head, CheckState::Failure).await;
    team.hire("olga", Some(Who::Second)).await;
    assert_eq!(
        team.submit(&team.cookie("olga").await, "/runs/1/decision", form)
            .await,
        303
    );
    (team, number, head)
}

async fn retarget(team: &Team, number: u64, target: &str) -> serde_json::Value {
    team.stage.retarget(number, target).await;
    let run = team
        .run("its new run", |run| {
            run["pull"]["target"] == target && run["state"] == "done"
        })
        .await;
    team.idle().await;
    run
}

#[tokio::test]
async fn a_grant_survives_only_a_retarget_that_its_answers_do() {
    let (team, number, head) = decided("decision=accept&reason=Staff+only").await;
    team.stage.push(Push::to("copy")).await;
    assert_eq!(retarget(&team, number, "copy").await["approved"], true);

    // The accepted finding is heard again, though no ballot raises it.
    team.machine.seats.script_all(script::nods);
    let run = retarget(&team, number, "strict").await;
    assert!(
        run["approved"] == false && run["verdict"] == "block",
        "{run:#}"
    );
    team.turns(&head, CheckState::Failure).await;
    team.accept("olga", &run).await.unwrap();
    team.turns(&head, CheckState::Success).await;
    assert_eq!(
        retarget(&team, number, "main").await["decision"]["reason"],
        "Staff only"
    );
    team.machine.run("verify").await.exits(0);
}

#[tokio::test]
async fn a_denial_survives_every_retarget() {
    let (team, number, _) = decided("decision=deny&reason=It+is+real").await;
    assert_eq!(
        retarget(&team, number, "strict").await["decision"]["decision"],
        "deny"
    );
}

#[tokio::test]
async fn a_green_commit_is_pending_while_another_pull_request_on_it_cannot_be_read() {
    let team = Team::start(github().await, "gate", WEBHOOKS).await;
    let (first, head) = propose(&*team.stage, sound).await;
    team.turns(&head, CheckState::Success).await;
    team.fake().inject_faults(|request| {
        request
            .ends_with("/issues/2/comments")
            .then_some(Fault::Error(403))
    });
    let second = team.stage.open("topic", "The same again").await;
    team.turns(&head, CheckState::Pending).await;

    let comment = team
        .stage
        .comment(first, Who::Author, "Is mine still green?");
    tokio::join!(team.asks("/issues/1/comments", 1), comment);
    team.stage.close(second).await;
    team.turns(&head, CheckState::Success).await;
    let states = team.fake().states_of(&head);
    assert_eq!(
        states
            .iter()
            .filter(|state| **state == CheckState::Success)
            .count(),
        2,
        "{states:?}"
    );
}

#[tokio::test]
async fn guidance_is_read_from_the_tip_of_the_target() {
    for stage in [github().await, gitlab().await] {
        propose(&*stage, sound).await;
        stage
            .push(Push::to("main").write("REVIEW.md", "Written after it was opened.\n"))
            .await;
        let team = Team::start(stage, "gate", WEBHOOKS).await;
        team.machine.seats.until_called(1).await;
        assert!(
            team.machine.seats.calls()[0]
                .prompt
                .contains("Written after it was opened.")
        );
    }
}

#[tokio::test]
async fn a_merge_before_any_run_is_recorded_as_bypassed() {
    let team = Team::start(github().await, "gate", WEBHOOKS).await;
    team.idle().await;
    team.stage.push(notes("hasty", "Merged unseen")).await;
    team.fake().turn_on(test_forges::Switch::Outage);
    team.stage
        .merge_by_hand(team.stage.open("hasty", "In a hurry").await)
        .await;
    team.fake().turn_off(test_forges::Switch::Outage);
    let run = team
        .run("the ending", |run| run["pull"]["ending"] == "bypassed")
        .await;
    assert!(
        run["failure"]
            .as_str()
            .unwrap()
            .contains("was not reviewed")
    );
}
