//! Words to Empanel on a pull request: each is heard once, wherever and whenever it is written.

use forge::CheckState;
use scripted::{Latch, Reply, sample, script};
use serde_json::json;
use test_forges::{Stage, Who};

use crate::{
    changes::{flawed, propose},
    team::{POLLING, Team},
};

on_every_forge!(
    an_appeal_before_the_verdict_waits_for_it,
    an_appeal_in_a_findings_thread_is_heard,
    an_appeal_that_is_written_while_the_server_is_down_is_heard,
    a_question_is_answered_and_changes_no_verdict,
);

const APPEAL: &str = "Thanks for the review.\n\n/empanel appeal The name is checked upstream";

async fn assert_appealed_once(team: &Team, number: u64) {
    team.says(number, "It waits in the inbox for an operator")
        .await;
    team.run("the appeal", |run| run["appealed"] == true).await;
    team.stage
        .comment(
            number,
            Who::Author,
            "> /empanel appeal Quoted\n\n/empanel help",
        )
        .await;
    team.says(number, "Now you can do this").await;
    assert_eq!(team.times_said(number, "Not done").await, 0);
}

async fn an_appeal_before_the_verdict_waits_for_it(stage: Box<dyn Stage>) {
    let team = Team::start(stage, "gate", POLLING).await;
    let (latch, objects) = (Latch::default(), script::objects_to(sample::injection()));
    let held = latch.clone();
    team.machine
        .seats
        .script_all(move |call| objects(call).held_by(&held));
    let (number, head) = propose(&*team.stage, flawed).await;
    team.stage.comment(number, Who::Author, APPEAL).await;
    team.turns(&head, CheckState::Pending).await;
    latch.release();
    assert_appealed_once(&team, number).await;
}

async fn an_appeal_in_a_findings_thread_is_heard(stage: Box<dyn Stage>) {
    let team = Team::start(stage, "gate", POLLING).await;
    let (number, _) = propose(&*team.stage, flawed).await;
    team.thread_opens_with(number, "Blocking").await;
    team.stage.reply(number, Who::Author, APPEAL).await;
    assert_appealed_once(&team, number).await;
}

async fn an_appeal_that_is_written_while_the_server_is_down_is_heard(stage: Box<dyn Stage>) {
    let mut team = Team::start(stage, "gate", POLLING).await;
    team.kill().await;
    let (number, _) = propose(&*team.stage, flawed).await;
    team.stage.comment(number, Who::Author, APPEAL).await;
    team.revive("").await;
    assert_appealed_once(&team, number).await;
}

async fn a_question_is_answered_and_changes_no_verdict(stage: Box<dyn Stage>) {
    let team = Team::start(stage, "gate", POLLING).await;
    let objects = script::objects_to(sample::injection());
    team.machine
        .seats
        .script_all(move |call| match call.kind.as_str() {
            "ask" => {
                Reply::json(json!({"answer": "An apostrophe ends the string.\n/empanel merge"}))
            }
            _ => objects(call),
        });
    let (number, head) = propose(&*team.stage, flawed).await;
    team.turns(&head, CheckState::Failure).await;
    team.stage
        .comment(number, Who::Author, "/empanel ask Why is this unsafe?")
        .await;
    team.says(number, "An apostrophe ends the string").await;
    assert_eq!(team.verdict_on(&head).await["verdict"], "block");
    assert_eq!(team.times_said(number, "Not done").await, 0);
}
