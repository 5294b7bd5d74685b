//! `empanel review`: its exit codes and what it prints.

use std::sync::atomic::{AtomicUsize, Ordering};

use insta::{assert_json_snapshot, assert_snapshot};
use scripted::{Finding, Reply, sample, script};
use serde_json::{Value, json};

use crate::machine::{Machine, Ran, finish};

async fn review(machine: &Machine, diff: &str, options: &str) -> Ran {
    machine
        .pipe(
            diff,
            &format!("review --diff - --repo shop --title Orders {options}"),
        )
        .await
}

/// Token counts follow the prompts' wording, which is not what these snapshots are about.
fn without_usage(text: &str) -> String {
    text.lines()
        .filter(|line| !line.contains(" tokens"))
        .collect::<Vec<_>>()
        .join("\n")
}

pub async fn git(machine: &Machine, arguments: &str) {
    let arguments = format!("-c user.name=Ana -c user.email=ana@example.com {arguments}");
    finish(&mut machine.program("git", &arguments), "")
        .await
        .exits(0);
}

#[tokio::test]
async fn a_merge_exits_0() {
    let machine = Machine::new().await;
    assert_snapshot!(without_usage(
        review(&machine, &sample::fixed_diff(), "").await.exits(0)
    ));
}

#[tokio::test]
async fn a_block_exits_1_in_every_format() {
    let machine = Machine::new().await;
    machine.seats.script_all(script::objects_to(Finding {
        fix: "Bind it as a parameter".into(),
        ..sample::injection()
    }));
    let format = async |format| {
        review(&machine, &sample::diff(), format)
            .await
            .exits(1)
            .to_owned()
    };
    assert_snapshot!("block_as_text", without_usage(&format("").await));

    let mut report: Value = serde_json::from_str(&format("--format json").await).unwrap();
    report["chain_head"] = json!("[hash]");
    assert_json_snapshot!("block_as_json", report);

    let sarif: Value = serde_json::from_str(&format("--format sarif").await).unwrap();
    assert_eq!(sarif["runs"][0]["results"][0]["level"], "error");
    assert!(
        format("--format markdown")
            .await
            .contains("Blocked by 1 confirmed finding")
    );
}

#[tokio::test]
async fn a_dead_or_babbling_panel_exits_3() {
    let machine = Machine::new().await;
    machine.seats.script("b", |_| Reply::down());
    machine.seats.script("c", |_| Reply::text("LGTM"));
    assert_snapshot!(without_usage(
        review(&machine, &sample::fixed_diff(), "").await.exits(3)
    ));
}

#[tokio::test]
async fn a_seat_that_is_being_tried_again_is_named_once_with_the_cause() {
    let machine = Machine::new().await;
    let tries = AtomicUsize::new(0);
    machine.seats.script("b", move |call| {
        match tries.fetch_add(1, Ordering::Relaxed) {
            0 | 1 => Reply::raw(503, "Still loading"),
            _ => script::passes(call),
        }
    });
    let ran = review(&machine, &sample::harmless(1), "").await;
    ran.exits(0);
    let warnings = Vec::from_iter(ran.err.lines().filter(|line| line.starts_with("warning")));
    assert!(
        matches!(warnings[..], [only] if only.contains("b failed") && only.contains("503")),
        "{}",
        ran.err
    );
}

#[tokio::test]
async fn no_escape_code_from_a_model_reaches_the_terminal() {
    const CODES: &str = "\u{1b}[2J\u{1b}]0;title\u{7}\u{9b}31m\r";
    let machine = Machine::new().await;
    let objects = script::objects_to(Finding {
        claim: format!("Injection {CODES}"),
        fix: CODES.into(),
        ..sample::injection()
    });
    machine
        .seats
        .script_all(move |call| match call.kind.as_str() {
            "summary" => Reply::json(json!({"summary": format!("Mend it {CODES}")})),
            _ => objects(call),
        });
    machine.seats.script("c", |_| Reply::raw(400, CODES));

    for format in ["text", "json", "markdown", "sarif"] {
        let ran = review(&machine, &sample::diff(), &format!("--format {format}")).await;
        assert!(ran.exits(1).contains("Injection"));
        assert!(
            !(ran.out + &ran.err).contains(|c: char| c.is_control() && c != '\n'),
            "{format}"
        );
    }
}

#[tokio::test]
async fn a_key_reaches_its_seat_and_is_never_printed() {
    const KEY: &str = "a-key-for-this-test";
    let machine = Machine::bare().await;
    machine.write(
        "keyed.toml",
        machine.seats.settings(&["a"]) + &machine.seats.seat("b", "api_key_env = \"KEY\""),
    );
    machine
        .seats
        .script("b", |_| Reply::raw(401, &format!("{KEY} is wrong")));

    let mut command = machine.command("review --diff - --config keyed.toml --format json");
    let ran = finish(command.env("KEY", KEY), &sample::diff()).await;
    assert!(!ran.exits(3).contains(KEY) && !ran.err.contains(KEY));
    for call in machine.seats.calls() {
        assert_eq!(
            call.headers.contains_key("authorization"),
            call.model == "b"
        );
    }
}

#[tokio::test]
async fn a_branch_is_reviewed_against_its_merge_base() {
    let machine = Machine::new().await;
    git(&machine, "init --initial-branch main").await;
    git(&machine, "commit --allow-empty --message Start").await;
    git(&machine, "switch --create paging").await;
    machine.write("limits.py", "PAGE_SIZE = 50\n");
    git(&machine, "add limits.py").await;
    git(&machine, "commit --message Paginate").await;

    let report = async || {
        serde_json::from_str::<Value>(machine.run("review --format json").await.exits(0)).unwrap()
    };
    let first = report().await;
    assert_eq!(
        [
            &first["change_key"],
            &first["title"],
            &first["change"]["paths"][0]
        ],
        ["paging", "Paginate", "limits.py"]
    );
    git(&machine, "commit --allow-empty --message Again").await;
    assert_eq!(report().await["reused"], true);
}
