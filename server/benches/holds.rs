//! How many real commits the default `skip_paths` and `human_paths` hold, with seats that pass
//! everything. The arguments are git repositories.
#![allow(clippy::unwrap_used)]

mod common;

use std::{collections::BTreeMap, process::Command};

use common::machine::Machine;
use itertools::Itertools;
use serde_json::Value;

const COMMITS: &str = "--max-count=300";

fn git(repo: &str, arguments: &[&str]) -> Vec<u8> {
    let output = Command::new("git")
        .args(["-C", repo])
        .args(arguments)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout
}

/// Nothing if it may merge.
fn cause(report: &Value) -> Option<&'static str> {
    let holds = report["hold_reasons"].as_array().unwrap();
    let unread = report["change"]["unread"].as_array().unwrap();
    Some(match holds.first()? {
        _ if holds.contains(&"human_path".into()) => "a protected path",
        reason if reason != "incomplete" => "something else",
        _ if unread.iter().all(|file| file["cause"] == "skipped") => "only skipped files",
        _ => "a file that cannot be read",
    })
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let repos = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect_vec();
    if repos.is_empty() {
        println!("Name some git repositories to measure the default paths on them");
    }
    for repo in &repos {
        let machine = Machine::new().await;
        let commits = String::from_utf8(git(
            repo,
            &[
                "rev-list",
                "--no-merges",
                "--min-parents=1",
                COMMITS,
                "HEAD",
            ],
        ))
        .unwrap();
        let (mut reviewed, mut held) = (0, BTreeMap::<_, usize>::new());
        for commit in commits.lines() {
            let diff = git(
                repo,
                &["diff", "--no-ext-diff", &format!("{commit}^"), commit],
            );
            if diff.is_empty() {
                continue;
            }
            machine.write("commit.diff", diff);
            let ran = machine.run("review --diff commit.diff --format json").await;
            machine.seats.take_log();
            let report = serde_json::from_str(&ran.out);
            reviewed += 1;
            if let Some(cause) =
                report.map_or(Some("a diff that was refused"), |report| cause(&report))
            {
                *held.entry(cause).or_default() += 1;
            }
        }
        let all: usize = held.values().sum();
        println!(
            "{repo}: {all} of {reviewed} commits need a person, {:.1}%: {held:?}",
            100.0 * all as f64 / f64::from(reviewed)
        );
    }
}
