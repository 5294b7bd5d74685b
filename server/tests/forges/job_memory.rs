//! What keeps a CI job from buying a new draw, or losing a finding.

use forge::CheckState;
use scripted::{Latch, sample, script};
use serde_json::{Value, json};
use test_forges::{Push, Stage, Switch, Who, github, gitlab};

use crate::{
    changes::{flawed, notes, propose, sound},
    jobs::{job, runner},
    machine::{Machine, Ran, finish},
};

on_every_forge!(
    deleting_the_comment_buys_no_new_draw,
    a_hold_is_a_witness_too,
    a_job_that_ends_late_loses_no_finding,
);

#[track_caller]
fn assert_lost(ran: &Ran) {
    let report: Value = serde_json::from_str(ran.exits(3)).unwrap();
    assert_eq!(report["hold_cause"], "notebook_lost", "{report:#}");
}

async fn delete_the_comment(stage: &dyn Stage, number: u64) {
    stage
        .delete_comment(stage.comments(number).await[0].id)
        .await;
}

async fn deleting_the_comment_buys_no_new_draw(stage: Box<dyn Stage>) {
    let stage = &*stage;
    let machine = runner(stage).await;
    let (number, _) = propose(stage, flawed).await;
    job(&machine, stage, number, "").await.exits(1);
    machine.seats.script_all(script::passes);
    machine.seats.take_log();

    delete_the_comment(stage, number).await;
    stage
        .push(flawed("topic").message("Amended").forced())
        .await;
    assert_lost(&job(&machine, stage, number, "--format json").await);
    assert_lost(&job(&machine, stage, number, "--format json").await);
    stage.push(notes("topic", "The flaw is still there")).await;
    assert_lost(&job(&machine, stage, number, "--format json").await);
    assert_eq!(machine.seats.take_log(), [""; 0]);
    assert_eq!(
        stage.status(number).await.unwrap().state,
        CheckState::Pending
    );
    assert!(stage.comments(number).await[0].body.contains("--afresh"));

    job(&machine, stage, number, "--afresh").await.exits(0);
    stage.push(notes("topic", "Another push")).await;
    job(&machine, stage, number, "").await.exits(0);
}

async fn a_hold_is_a_witness_too(stage: Box<dyn Stage>) {
    let stage = &*stage;
    let machine = runner(stage).await;
    let (number, _) = propose(stage, |branch| sound(branch).write("CODEOWNERS", "* @me\n")).await;
    job(&machine, stage, number, "").await.exits(3);
    delete_the_comment(stage, number).await;
    assert_lost(&job(&machine, stage, number, "--format json").await);
}

#[tokio::test]
async fn a_status_on_a_merged_results_pipeline_is_a_witness() {
    let stage = &*gitlab().await;
    let fake = stage.fake().unwrap();
    fake.turn_on(Switch::MergedResults);
    let machine = runner(stage).await;
    let (number, _) = propose(stage, flawed).await;
    fake.run_pipeline(number, 0, "review", CheckState::Pending);
    job(&machine, stage, number, "").await.exits(1);
    job(&machine, stage, number, "").await.exits(1);
    delete_the_comment(stage, number).await;
    assert_lost(&job(&machine, stage, number, "--format json").await);
}

#[tokio::test]
async fn a_forged_edited_or_earlier_notebook_holds_until_the_true_one_is_back() {
    let stage = &*github().await;
    let machine = runner(stage).await;
    stage.push(sound("other")).await;
    let other = stage.open("other", "List orders").await;
    job(&machine, stage, other, "").await.exits(0);
    let of_another = stage.comments(other).await.remove(0).body;

    let (number, _) = propose(stage, sound).await;
    stage.comment(number, Who::Author, &of_another).await;
    job(&machine, stage, number, "").await.exits(0);
    let earlier = stage.comments(number).await.remove(1).body;
    stage.push(flawed("topic")).await;
    job(&machine, stage, number, "").await.exits(1);
    let own = stage.comments(number).await.remove(1);

    machine.seats.script_all(script::passes);
    let edited = own.body.replace("notebook v2.", "notebook v2.AAAA");
    for forged in [&of_another, &earlier, &edited, "<!-- empanel:verdict -->"] {
        stage.edit_comment(own.id, forged).await;
        assert_lost(&job(&machine, stage, number, "--format json").await);
    }
    stage.edit_comment(own.id, &own.body).await;
    job(&machine, stage, number, "--afresh").await.exits(1);
}

#[tokio::test]
async fn a_notebook_of_passes_alone_can_be_lost_and_that_is_reported() {
    let stage = &*github().await;
    let machine = runner(stage).await;
    let (number, _) = propose(stage, sound).await;
    job(&machine, stage, number, "").await.exits(0);
    let own = stage.comments(number).await.remove(0);
    stage.edit_comment(own.id, "<!-- empanel:verdict -->").await;
    let ran = job(&machine, stage, number, "").await;
    ran.exits(0);
    assert!(ran.err.contains("It was ignored"), "{ran:?}");
}

#[tokio::test]
async fn a_block_on_the_pull_request_below_in_a_stack_is_no_witness() {
    let stage = &*github().await;
    let machine = runner(stage).await;
    let (below, _) = propose(stage, flawed).await;
    job(&machine, stage, below, "").await.exits(1);
    stage.push(sound("above").starting_at("topic")).await;
    let above = stage.open("above", "List orders safely").await;
    job(&machine, stage, above, "").await.exits(0);
}

#[tokio::test]
async fn a_pass_turns_no_commit_green_that_another_pull_request_was_blocked_on() {
    let stage = &*github().await;
    let machine = runner(stage).await;
    stage.push(notes("lenient", "Anything goes here")).await;
    let (passed, head) = propose(stage, flawed).await;
    stage.retarget(passed, "lenient").await;
    machine.seats.script_all(script::passes);
    job(&machine, stage, passed, "").await.exits(0);

    let blocked = stage.open("topic", "Into main").await;
    machine
        .seats
        .script_all(script::objects_to(sample::injection()));
    job(&machine, stage, blocked, "").await.exits(1);
    job(&machine, stage, passed, "").await.exits(0);
    assert_eq!(
        stage.status_on(&head).await.unwrap().state,
        CheckState::Pending
    );

    stage.close(blocked).await;
    job(&machine, stage, passed, "").await.exits(0);
    assert_eq!(
        stage.status_on(&head).await.unwrap().state,
        CheckState::Success
    );
}

/// Seats of their own that wait for `latch`, and then answer as `script` does.
async fn slow_runner(
    latch: &Latch,
    script: impl Fn(&scripted::Call) -> scripted::Reply + Send + Sync + 'static,
) -> Machine {
    let machine = Machine::new().await;
    let latch = latch.clone();
    machine
        .seats
        .script_all(move |call| script(call).held_by(&latch));
    machine
}

async fn a_job_that_ends_late_loses_no_finding(stage: Box<dyn Stage>) {
    let stage = &*stage;
    let latch = Latch::default();
    let late = slow_runner(&latch, script::objects_to(sample::injection())).await;
    let quick = runner(stage).await;
    quick.seats.script_all(script::nods);
    let (number, _) = propose(stage, flawed).await;

    let (blocked, ()) = tokio::join!(job(&late, stage, number, "--config panel.toml"), async {
        late.seats.until_called(3).await;
        stage.push(notes("topic", "The flaw is still there")).await;
        job(&quick, stage, number, "").await.exits(0);
        latch.release();
    });
    blocked.exits(1);
    assert_eq!(
        stage.status(number).await.unwrap().state,
        CheckState::Pending
    );
    assert!(
        job(&quick, stage, number, "")
            .await
            .exits(1)
            .contains("SQL injection")
    );
    assert_eq!(stage.comments(number).await.len(), 1);
}

#[tokio::test]
async fn a_job_counts_again_with_what_another_raised_meanwhile() {
    let stage = &*github().await;
    let latch = Latch::default();
    let lenient = slow_runner(&latch, script::nods).await;
    let careful = runner(stage).await;
    let (number, _) = propose(stage, flawed).await;

    let (second_draw, ()) =
        tokio::join!(job(&lenient, stage, number, "--config panel.toml"), async {
            lenient.seats.until_called(3).await;
            job(&careful, stage, number, "").await.exits(1);
            latch.release();
        });
    assert!(second_draw.exits(1).contains("SQL injection"));
    assert_eq!(
        stage.status(number).await.unwrap().state,
        CheckState::Failure
    );
}

#[tokio::test]
async fn the_notebooks_of_two_first_comments_are_joined() {
    let stage = &*github().await;
    let machine = runner(stage).await;
    let (number, _) = propose(stage, sound).await;
    job(&machine, stage, number, "").await.exits(0);
    let first = stage.comments(number).await.remove(0);
    stage.push(flawed("topic")).await;
    job(&machine, stage, number, "").await.exits(1);
    let second = stage.comments(number).await.remove(0).body;
    stage.edit_comment(first.id, &first.body).await;
    stage.comment(number, Who::Gate, &second).await;

    machine.seats.script_all(script::nods);
    stage
        .push(Push::to("topic").write("more.txt", "More\n"))
        .await;
    job(&machine, stage, number, "").await.exits(1);
    assert!(!stage.comments(number).await[1].body.contains("notebook"));
}

#[tokio::test]
async fn a_merge_queues_job_gives_its_commit_the_verdict_and_calls_no_model() {
    let stage = &*github().await;
    let machine = runner(stage).await;
    let (number, head) = propose(stage, sound).await;
    job(&machine, stage, number, "").await.exits(0);
    machine.seats.take_log();

    let commit = stage.fake().unwrap().enqueue(number);
    let head_ref = format!("refs/heads/gh-readonly-queue/main/pr-{number}-{head}");
    let event = json!({ "merge_group": { "head_ref": head_ref, "head_sha": commit } });
    machine.write("event.json", event.to_string());
    let mut command = machine.command("review --publish");
    command
        .envs(stage.ci_variables(number).await)
        .env("GITHUB_EVENT_PATH", machine.path("event.json"))
        .env("EMPANEL_FORGE_TOKEN", &stage.site().token)
        .env("EMPANEL_NOTEBOOK_KEY", crate::jobs::NOTEBOOK_KEY);
    finish(&mut command, "").await.exits(0);

    for commit in [&commit, &head] {
        assert_eq!(
            stage.status_on(commit).await.unwrap().state,
            CheckState::Success
        );
    }
    assert_eq!(machine.seats.take_log(), [""; 0]);
    stage.fake().unwrap().assert_conforms();
}
