//! `empanel models`, and trial seats at the command line.

use std::process::Stdio;

use scripted::{Latch, sample, script};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::machine::{Machine, VOTERS, answer};

async fn models(machine: &Machine, options: &str) -> Value {
    serde_json::from_str(
        machine
            .run(&format!("models --format json {options}"))
            .await
            .exits(0),
    )
    .unwrap()
}

#[tokio::test]
async fn the_command_and_the_api_agree_and_no_data_is_no_rate() {
    let machine = Machine::new().await;
    assert!(!machine.run("models").await.exits(0).contains("0%"));
    machine
        .seats
        .script("a", script::objects_to(sample::injection()));
    machine
        .pipe(&sample::diff(), "review --diff - --repo shop")
        .await
        .exits(0);

    let survival =
        |list: &Value, index: usize| list["models"][index]["dissents"]["survival"].clone();
    let all = models(&machine, "--days 7").await;
    assert_eq!(
        (&survival(&all, 0)["of"], survival(&all, 1)),
        (&json!(1), Value::Null)
    );
    assert_eq!(
        survival(&models(&machine, "--repo billing").await, 0),
        Value::Null
    );
    machine.run("models --days 0").await.assert_refused("days");

    let (token, server) = (machine.hire("ci", "service").await, machine.serve().await);
    assert_eq!(
        answer(server.get("/api/v1/models?days=7").bearer_auth(token)).await,
        (200, all)
    );
}

#[tokio::test]
async fn the_verdict_is_printed_before_trial_seats_are_waited_for() {
    let (machine, latch) = (Machine::bare().await, Latch::default());
    machine.write(
        "trial.toml",
        machine.seats.settings(&VOTERS) + &machine.seats.seat("newcomer", "role = 'trial'"),
    );
    machine.write("change.diff", sample::diff());
    let (held, objects) = (latch.clone(), script::objects_to(sample::injection()));
    machine
        .seats
        .script("newcomer", move |call| objects(call).held_by(&held));

    let mut command =
        machine.command("review --diff change.diff --config trial.toml --format json");
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    while !lines
        .next_line()
        .await
        .unwrap()
        .unwrap()
        .contains(r#""verdict": "merge""#)
    {}
    machine
        .seats
        .until(|calls| calls.iter().any(|call| call.model == "newcomer"))
        .await;
    assert_eq!(child.try_wait().unwrap(), None);

    latch.release();
    assert_eq!(child.wait().await.unwrap().code(), Some(0));
    assert_eq!(
        models(&machine, "").await["models"][3]["dissents"]["raised"],
        1
    );
}
