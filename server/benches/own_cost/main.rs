//! The CPU time of a three-seat review with debate, beside that of `ai-review` for a one-model
//! review of the same change. It is given as a bare diff, and as a branch whose tree is read.
//!
//! Seats are scripted and instant. The two programs take turns, and each is charged for the `git`
//! commands that it runs.
#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;
mod rival;

use std::process::ExitCode;

use common::machine::{Machine, finish};
use scripted::{sample, script};
use tokio::process::Command;

const ROUNDS: usize = 21;

async fn git(machine: &Machine, arguments: &str) -> String {
    let arguments = format!("-c user.name=Author -c user.email=author@example.com {arguments}");
    finish(&mut machine.program("git", &arguments), "")
        .await
        .exits(0)
        .trim()
        .to_owned()
}

async fn cpu_millis(mut command: Command, exit_code: i32) -> f64 {
    let (before, _) = common::children();
    finish(&mut command, "").await.exits(exit_code);
    (common::children().0 - before) * 1e3
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let machine = Machine::new().await;
    machine.seats.script_all(script::nods);
    machine
        .seats
        .script("a", script::objects_to(sample::injection()));
    machine.write("change.diff", sample::diff());
    let history = [
        "init -b main",
        "commit --allow-empty -m Begin",
        "switch -c topic",
        "apply --index change.diff",
    ];
    for arguments in history.into_iter().chain(["commit -m Orders"]) {
        git(&machine, arguments).await;
    }
    let (base, head) = (
        git(&machine, "rev-parse main").await,
        git(&machine, "rev-parse topic").await,
    );
    let rival = rival::Rival::start(&machine, &base, &head).await;

    let (mut ours, mut of_branch, mut theirs) = (Vec::new(), Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        // A new repository each time, or the answers would be reused.
        git(
            &machine,
            &format!("config remote.origin.url git@example.com:team/shop-{round}.git"),
        )
        .await;
        of_branch.push(cpu_millis(machine.command("review --base main"), 1).await);
        machine.seats.take_log();
        let review = format!("review --diff change.diff --repo bare-{round}");
        ours.push(cpu_millis(machine.command(&review), 1).await);
        assert!(
            machine
                .seats
                .take_log()
                .iter()
                .any(|call| call.starts_with("debate"))
        );
        theirs.push(cpu_millis(rival.command(&machine), 0).await);
        assert_eq!(
            rival.comments(),
            round + 1,
            "ai-review did not finish its review"
        );
    }
    let [ours, of_branch, theirs] =
        [ours, of_branch, theirs].map(|millis| common::percentile(&millis, 50));
    println!(
        "CPU, as the median of {ROUNDS}: a diff {ours:.1} ms, a branch {of_branch:.1} ms, ai-review {theirs:.0} ms"
    );
    common::judge(&[(
        "Empanel's CPU for a diff, as a percentage of ai-review's",
        100.0 * ours / theirs,
        5.0,
    )])
}
