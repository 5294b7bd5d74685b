//! `review` on a pull request, from a CI job or a terminal.

use forge::CheckState;
use scripted::{Latch, sample, script, shop};
use serde_json::{Value, json};
use test_forges::{Fake, Push, Stage, Switch, Who, github, gitlab};

use crate::{
    changes::{flawed, notes, propose, propose_new_arguments, sound},
    machine::{Machine, Ran, VOTERS, eventually, finish},
};

on_every_forge!(a_ci_job_remembers_in_its_comment);

pub const NOTEBOOK_KEY: &str = "a-key-for-these-tests";

/// The settings are on `main` only.
pub async fn runner(stage: &dyn Stage) -> Machine {
    let machine = Machine::bare().await;
    machine
        .seats
        .script_all(script::objects_to(sample::injection()));
    stage
        .push(Push::to("main").write("empanel.toml", machine.seats.settings(&VOTERS)))
        .await;
    machine
}

/// Each job starts with an empty data folder.
pub async fn job(machine: &Machine, stage: &dyn Stage, number: u64, more: &str) -> Ran {
    let (data, mut command) = (
        tempfile::tempdir().unwrap(),
        machine.command(&format!("review --publish {more}")),
    );
    command
        .envs(stage.ci_variables(number).await)
        .env("EMPANEL_FORGE_TOKEN", &stage.site().token);
    finish(
        command
            .env("EMPANEL_NOTEBOOK_KEY", NOTEBOOK_KEY)
            .env("EMPANEL_DATA", data.path()),
        "",
    )
    .await
}

async fn a_ci_job_remembers_in_its_comment(stage: Box<dyn Stage>) {
    let (machine, stage) = (runner(&*stage).await, &*stage);
    stage
        .push(Push::to("topic").write("empanel.toml", machine.seats.settings(&["friend", "ally"])))
        .await;
    let (number, _) = propose(stage, flawed).await;
    job(&machine, stage, number, "--artifact run.json")
        .await
        .exits(1);
    assert!(
        std::fs::read_to_string(machine.path("run.json"))
            .unwrap()
            .contains("SQL injection")
    );
    let log = machine.seats.take_log();
    assert!(
        log.contains(&"review:a".to_owned()) && !log.contains(&"review:friend".to_owned()),
        "{log:?}"
    );

    // From here on, a new draw would find nothing.
    machine.seats.script_all(script::nods);
    job(&machine, stage, number, "").await.exits(1);
    assert_eq!(machine.seats.take_log(), [""; 0]);
    assert_eq!(
        stage.status(number).await.unwrap().state,
        CheckState::Failure
    );

    stage.push(notes("topic", "The flaw is still there")).await;
    let report: Value =
        serde_json::from_str(job(&machine, stage, number, "--format json").await.exits(1)).unwrap();
    assert_eq!(report["findings"][0]["carried_over"], true);

    machine.seats.script_all(script::passes);
    stage.push(sound("topic")).await;
    assert!(
        job(&machine, stage, number, "")
            .await
            .exits(3)
            .contains("need a person (empanel.toml)")
    );
    stage
        .push(Push::to("topic").write("empanel.toml", machine.seats.settings(&VOTERS)))
        .await;
    job(&machine, stage, number, "").await.exits(0);
    assert_eq!(
        stage.status(number).await.unwrap().state,
        CheckState::Success
    );
    assert_eq!(
        [
            stage.comments(number).await.len(),
            stage.inline_comments(number).await.len()
        ],
        [1, 1]
    );
}

#[tokio::test]
async fn a_job_that_a_push_cancels_leaves_its_findings_in_the_comment() {
    let (stage, never) = (&*github().await, Latch::default());
    let machine = runner(stage).await;
    machine
        .seats
        .script("c", move |call| script::passes(call).held_by(&never));
    let (number, _) = propose(stage, flawed).await;
    tokio::select! {
        ran = job(&machine, stage, number, "") => panic!("c never answered: {ran:?}"),
        _ = eventually("the comment", async || stage.comments(number).await.pop()) => {}
    }
    assert!(
        stage
            .status(number)
            .await
            .is_none_or(|status| status.state != CheckState::Success)
    );

    machine.seats.script_all(script::nods);
    stage.push(notes("topic", "The flaw is still there")).await;
    assert!(
        job(&machine, stage, number, "")
            .await
            .exits(1)
            .contains("SQL injection")
    );
}

#[tokio::test]
async fn a_pass_for_another_target_softens_nothing_and_is_not_reused() {
    let stage = &*github().await;
    let machine = runner(stage).await;
    stage.push(notes("lenient", "Anything goes here")).await;
    let (number, _) = propose(stage, flawed).await;
    stage.retarget(number, "lenient").await;
    machine.seats.script_all(script::passes);
    job(&machine, stage, number, "").await.exits(0);

    stage.retarget(number, "main").await;
    machine
        .seats
        .script_all(script::objects_to(sample::injection()));
    job(&machine, stage, number, "").await.exits(1);
}

#[tokio::test]
async fn a_notebook_that_a_release_sealed_keeps_its_block() {
    keeps_its_block(include_str!("../ledgers/0001_comment.md")).await;
    keeps_its_block(include_str!("../ledgers/0002_comment.md")).await;
}

async fn keeps_its_block(comment: &str) {
    let stage = &*github().await;
    let machine = runner(stage).await;
    let (number, _) = propose(stage, flawed).await;
    stage.comment(number, Who::Gate, comment).await;

    // Its prompts were others, so the seats are asked again, and now they refute the finding.
    machine.seats.script_all(script::denies);
    for note in ["", "The flaw is still there"] {
        if !note.is_empty() {
            stage.push(notes("topic", note)).await;
        }
        let ran = job(&machine, stage, number, "").await;
        assert!(
            ran.exits(3).contains("SQL injection") && !ran.err.contains("It was ignored"),
            "{ran:?}"
        );
    }
}

#[tokio::test]
async fn a_drill_goes_into_the_artifact_and_nowhere_else() {
    let stage = &*github().await;
    let machine = runner(stage).await;
    stage
        .push(Push::to("main").write(
            "empanel.toml",
            machine.seats.settings(&VOTERS) + "[rule]\ncanary_rate = 1",
        ))
        .await;
    // Seats that confirm the drill's finding would block the change, if it counted.
    machine.seats.script_all(script::nods);
    let (number, _) = propose(stage, sound).await;
    let ran = job(&machine, stage, number, "--artifact run.json --format json").await;

    let artifact: Value =
        serde_json::from_slice(&std::fs::read(machine.path("run.json")).unwrap()).unwrap();
    let mut events = artifact["entries"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| &entry["event"]);
    let drill = &events.find(|event| event["kind"] == "drilled").unwrap()["body"];
    assert_eq!(drill["results"].as_array().unwrap().len(), VOTERS.len());
    let report: Value = serde_json::from_str(ran.exits(0)).unwrap();
    assert_eq!(
        (&report, &report["findings"]),
        (&artifact["report"], &json!([]))
    );

    // The next job knows only what the comment remembers.
    let (comments, claim) = (
        stage.comments(number).await,
        drill["finding"]["claim"]["$text"].as_str().unwrap(),
    );
    assert!(
        matches!(&comments[..], [only] if !only.body.contains(claim)) && !ran.err.contains(claim)
    );
    let again: Value =
        serde_json::from_str(job(&machine, stage, number, "--format json").await.exits(0)).unwrap();
    assert_eq!(
        (&again["reused"], &again["findings"]),
        (&json!(true), &json!([]))
    );
    assert!(stage.inline_comments(number).await.is_empty());
    assert_eq!(
        stage.status(number).await.unwrap().state,
        CheckState::Success
    );
}

#[tokio::test]
async fn a_job_for_a_draft_or_an_older_commit_never_passes() {
    let stage = &*gitlab().await;
    let machine = runner(stage).await;
    stage.push(flawed("topic")).await;
    let number = stage.open_draft("topic", "List orders").await;
    job(&machine, stage, number, "").await.exits(3);

    let mut late = machine.command("review --publish");
    late.envs(stage.ci_variables(number).await)
        .env("GITLAB_TOKEN", &stage.site().token);
    stage.mark_ready(number).await;
    stage.push(sound("topic")).await;
    finish(&mut late, "").await.assert_refused("has moved on");
    assert!(machine.seats.calls().is_empty());
}

#[tokio::test]
async fn a_pull_request_is_reviewed_by_its_address_and_nothing_is_published() {
    let (stage, machine) = (&*github().await, Machine::new().await);
    machine
        .seats
        .script_all(script::objects_to(sample::injection()));
    let (number, _) = propose(stage, flawed).await;
    let mut command = machine.command(&format!("review --pr {}", stage.site().pull_url(number)));
    let ran = finish(command.env("EMPANEL_FORGE_TOKEN", &stage.site().token), "").await;
    assert!(ran.exits(1).contains("SQL injection"));
    assert!(stage.comments(number).await.is_empty() && stage.status(number).await.is_none());
}

#[tokio::test]
async fn a_job_submits_to_a_server_and_publishes_its_verdict() {
    let (stage, machine) = (&*gitlab().await, Machine::new().await);
    machine
        .seats
        .script_all(script::objects_to(sample::injection()));
    let (token, server) = (machine.hire("ci", "service").await, machine.serve().await);
    let (number, _) = propose(stage, flawed).await;
    let mut command = machine.command(&format!("review --publish --server {}", server.url));
    command
        .envs(stage.ci_variables(number).await)
        .env("GITLAB_TOKEN", &stage.site().token);
    finish(command.env("EMPANEL_TOKEN", token), "")
        .await
        .exits(1);
    let status = stage.status(number).await.unwrap();
    assert_eq!(
        (status.state, status.link),
        (CheckState::Failure, Some(format!("{}/runs/1", server.url)))
    );
    assert_eq!(stage.comments(number).await.len(), 1);
}

#[tokio::test]
async fn a_job_reads_its_shallow_clone_or_else_fetches_the_commit() {
    let stage = &*gitlab().await;
    let (machine, site) = (runner(stage).await, stage.site());
    machine.seats.script_all(shop::careful);
    let (number, _) = propose_new_arguments(stage).await;
    assert!(
        job(&machine, stage, number, "")
            .await
            .exits(1)
            .contains(shop::OLD_CALL)
    );

    let url = site
        .settings
        .url
        .at(&format!("{}.git", site.repo))
        .to_string();
    let url = url.replace("://", &format!("://oauth2:{}@", site.token));
    for step in ["init", &format!("fetch --depth 1 {url} swap")] {
        finish(&mut machine.program("git", step), "").await.exits(0);
    }
    stage.fake().unwrap().turn_on(Switch::NoCloning);
    let url = site.pull_url(number);
    let mut review = machine.command(&format!("review --pr {url} --config panel.toml"));
    finish(review.env("EMPANEL_FORGE_TOKEN", &site.token), "")
        .await
        .exits(1);
}

#[tokio::test]
async fn a_job_reads_its_settings_from_the_tip_of_the_target() {
    let stage = &*github().await;
    let (number, _) = propose(stage, flawed).await;
    job(&runner(stage).await, stage, number, "").await.exits(1);
    let comment = stage.comments(number).await.remove(0).body;
    assert!(
        !comment.contains("Run 1") && !comment.contains("ledger head"),
        "{comment}"
    );
}

#[tokio::test]
async fn a_job_with_an_apps_token_needs_a_key_and_finds_its_own_comment() {
    let stage = &*github().await;
    let machine = runner(stage).await;
    let (number, _) = propose(stage, flawed).await;
    let job = async |key: &[&str]| {
        let (data, mut command) = (
            tempfile::tempdir().unwrap(),
            machine.command("review --publish"),
        );
        command
            .envs(stage.ci_variables(number).await)
            .env("EMPANEL_DATA", data.path());
        command.envs(key.iter().map(|key| ("EMPANEL_NOTEBOOK_KEY", key)));
        finish(
            command.env("EMPANEL_FORGE_TOKEN", Fake::INSTALLATION_TOKEN),
            "",
        )
        .await
    };
    job(&[]).await.assert_refused("EMPANEL_NOTEBOOK_KEY");
    job(&[NOTEBOOK_KEY]).await.exits(1);
    machine.seats.script_all(script::passes);
    job(&[NOTEBOOK_KEY]).await.exits(1);
    assert_eq!(stage.comments(number).await.len(), 1);
}

#[tokio::test]
async fn a_job_whose_status_is_refused_says_what_gates() {
    for (stage, code, words) in [
        (gitlab().await, 1, "only the result of its job"),
        (github().await, 2, "nothing gates"),
    ] {
        let machine = runner(&*stage).await;
        stage.fake().unwrap().turn_on(Switch::NoStatuses);
        let (number, _) = propose(&*stage, flawed).await;
        job(&machine, &*stage, number, "").await.exits(code);
        let comments = stage.comments(number).await;
        assert!(
            matches!(&comments[..], [only] if only.body.contains(words)),
            "{comments:#?}"
        );
    }
}

#[tokio::test]
async fn a_job_that_cannot_start_leaves_no_earlier_green_status() {
    let stage = github().await;
    let machine = runner(&*stage).await;
    let (number, head) = propose(&*stage, sound).await;
    job(&machine, &*stage, number, "").await.exits(0);
    stage.push(Push::to("copy").starting_at("topic")).await;
    stage.retarget(number, "copy").await;
    job(&machine, &*stage, number, "").await.exits(2);
    assert_eq!(
        stage.status_on(&head).await.unwrap().state,
        CheckState::Pending
    );
}
