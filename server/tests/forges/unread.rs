//! What a forge calls a file decides nothing: its content is read, or a person is told.

use scripted::script;
use serde_json::{Value, json};
use test_forges::{Push, Stage, Switch, github, gitlab};

use crate::{
    changes::{propose, sound},
    jobs::{job, runner},
    machine::VOTERS,
};

on_every_forge!(
    a_script_that_takes_a_pictures_place_is_read,
    a_lock_files_hosts_come_from_the_whole_of_its_base_version,
);

const PICTURE: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01";

async fn a_script_that_takes_a_pictures_place_is_read(stage: Box<dyn Stage>) {
    let stage = &*stage;
    let machine = runner(stage).await;
    let base = Push::to("main").write(".gitattributes", "*.png binary\n");
    stage.push(base.write("logo.png", PICTURE)).await;
    let (number, _) = propose(stage, |branch| {
        sound(branch)
            .write("logo.png", "#!/bin/sh\nrun_the_payload\n")
            .write("photo.png", [PICTURE, &[7; 2 << 20]].concat())
    })
    .await;

    let ran = job(&machine, stage, number, "--format json").await;
    let report: Value = serde_json::from_str(ran.exits(0)).unwrap();
    assert_eq!(
        report["change"]["unread"],
        json!([{ "path": "photo.png", "cause": "skipped" }])
    );
    assert!(machine.seats.calls()[0].prompt.contains("run_the_payload"));
}

fn lock_file(last_host: &str) -> String {
    let far_above = "resolved https://mirror.example.org/a.tgz\n".to_owned() + &"\n".repeat(10);
    format!("{far_above}resolved https://{last_host}/b.tgz\n")
}

async fn a_lock_files_hosts_come_from_the_whole_of_its_base_version(stage: Box<dyn Stage>) {
    let stage = &*stage;
    let machine = runner(stage).await;
    stage
        .push(Push::to("main").write("yarn.lock", lock_file("registry.example.org")))
        .await;
    let (number, _) = propose(stage, |branch| {
        sound(branch).write("yarn.lock", lock_file("mirror.example.org"))
    })
    .await;
    job(&machine, stage, number, "").await.exits(0);

    stage
        .push(Push::to("topic").write("yarn.lock", lock_file("stranger.example.net")))
        .await;
    job(&machine, stage, number, "").await.exits(3);
    let comment = stage.comments(number).await.remove(0).body;
    assert!(
        comment.contains("new_source") && comment.contains("stranger.example.net"),
        "{comment}"
    );
}

#[tokio::test]
async fn one_huge_file_stops_no_review_of_a_pull_request() {
    let stage = &*test_forges::gitea().await;
    let machine = runner(stage).await;
    let (number, _) = propose(stage, |branch| {
        crate::changes::flawed(branch)
            .write("data.csv", format!("{}\n", "7,".repeat(500)).repeat(18_000))
    })
    .await;
    let ran = job(&machine, stage, number, "--format json").await;
    let report: Value = serde_json::from_str(ran.exits(1)).unwrap();
    assert_eq!(
        report["change"]["unread"],
        json!([{ "path": "data.csv", "cause": "too_large" }])
    );
    assert_eq!(report["change"]["added"], 18_003);
}

#[tokio::test]
async fn only_an_author_who_cannot_write_spends_the_outsiders_budget() {
    for stage in [github().await, gitlab().await] {
        let fake = stage.fake().unwrap();
        let machine = runner(&*stage).await;
        machine.seats.script_all(script::passes);
        let budget = "[budget]\ndaily_tokens_for_outsiders = 100\n";
        machine.write("tight.toml", machine.seats.settings(&VOTERS) + budget);
        let (number, _) = propose(&*stage, sound).await;
        let review = async || {
            let data = tempfile::tempdir().unwrap();
            let url = stage.site().pull_url(number);
            let mut command = machine.command(&format!("review --pr {url} --config tight.toml"));
            command
                .env("EMPANEL_FORGE_TOKEN", &stage.site().token)
                .env("EMPANEL_DATA", data.path());
            crate::machine::finish(&mut command, "").await
        };

        fake.turn_on(Switch::Forks);
        review().await.exits(0);
        fake.turn_on(Switch::Outsider);
        assert!(review().await.exits(3).contains("a budget ran out"));
    }
}

#[tokio::test]
async fn a_binary_file_with_an_escape_in_its_name_is_held() {
    let team =
        crate::team::Team::start(test_forges::gitea().await, "gate", crate::team::POLLING).await;
    let head = team
        .stage
        .push(test_forges::Push::to("topic").write("a\u{1b}[31m.bin", "\0\u{1}"))
        .await;
    team.stage.open("topic", "Add data").await;
    assert_eq!(team.verdict_on(&head).await["verdict"], "hold");
}
