//! Empanel's own cost for a 20,000-line change in 500 files, and for one ten times that size, with
//! instant scripted seats.
#![allow(clippy::unwrap_used)]

mod common;

use std::process::ExitCode;

use common::machine::Machine;
use itertools::Itertools;
use scripted::sample;
use serde_json::Value;

const LINES_PER_FILE: usize = 40;

fn diff(files: usize) -> String {
    let file = |file: usize| {
        let line =
            |line| format!("total_{line} = price_of(basket[{file}], rate={line}) + shipping");
        sample::new_file(
            &format!("src/area_{}/module_{file}.py", file / 25),
            &(0..LINES_PER_FILE).map(line).join("\n"),
        )
    };
    (0..files).map(file).collect()
}

/// CPU seconds and peak megabytes.
async fn review(files: usize) -> (f64, f64) {
    let machine = Machine::bare().await;
    let reads_it_all = "[rule]\nmax_change_tokens = 10_000_000\n";
    machine.write(
        "panel.toml",
        machine.seats.settings(&["a", "b", "c"]) + reads_it_all,
    );
    machine.run("settings import panel.toml").await.exits(0);
    machine.write("change.diff", diff(files));
    let (before, _) = common::children();
    let ran = machine
        .run("review --diff change.diff --repo shop --format json")
        .await;
    let (after, megabytes) = common::children();

    let change = &serde_json::from_str::<Value>(ran.exits(0)).unwrap()["change"];
    assert_eq!(change["added"], files * LINES_PER_FILE);
    let (seconds, calls) = (after - before, machine.seats.take_log().len());
    println!(
        "{files} files: {} parts, {calls} calls, {seconds:.2} s of CPU, {megabytes:.0} MB",
        change["parts"]
    );
    (seconds, megabytes)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    // The smaller goes first, since the system remembers only the highest peak.
    let (large, tenfold) = (review(500).await, review(5_000).await);
    common::judge(&[
        ("20,000 lines: CPU seconds", large.0, 2.0),
        ("20,000 lines: peak MB", large.1, 150.0),
        (
            "200,000 lines: CPU, as a multiple",
            tenfold.0 / large.0,
            12.0,
        ),
        (
            "200,000 lines: peak memory, as a multiple",
            tenfold.1 / large.1,
            12.0,
        ),
    ])
}
