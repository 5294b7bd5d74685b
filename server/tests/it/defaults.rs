//! What holds with no setting changed, through the built binary.

use std::{
    os::unix::fs::PermissionsExt,
    sync::atomic::{AtomicUsize, Ordering},
};

use scripted::{Reply, sample, script, shop};
use serde_json::{Value, json};

use crate::{
    checkout::Shop,
    machine::{Machine, VOTERS, finish},
};

const REVIEW: &str = "review --diff - --config panel.toml --format json";

#[tokio::test]
async fn nothing_of_a_private_file_is_sent() {
    let machine = Machine::new().await;
    let private = sample::new_file("secrets/payroll.txt", "a private sentence\n");
    let ran = machine
        .pipe(&(sample::harmless(1) + &private), REVIEW)
        .await;
    let report: Value = serde_json::from_str(ran.exits(3)).unwrap();
    assert_eq!(
        report["change"]["unread"],
        json!([{ "path": "secrets/payroll.txt", "cause": "private" }])
    );
    let calls = machine.seats.calls();
    assert!(!calls.is_empty());
    for call in calls {
        assert!(!call.prompt.contains("private sentence") && !call.prompt.contains("payroll"));
    }
}

#[tokio::test]
async fn an_import_says_what_it_changes_and_removes_no_guard_unasked() {
    let machine = Machine::new().await;
    let seats = machine.seats.settings(&VOTERS);
    machine.write(
        "guarded.toml",
        format!("{seats}[budget]\ndaily_tokens = 123456"),
    );
    let ran = machine.run("settings import guarded.toml").await;
    ran.exits(0);
    assert!(
        ran.err.contains("budget.daily_tokens: set to 123456"),
        "{ran:?}"
    );

    machine
        .run("settings import panel.toml")
        .await
        .assert_refused("budget.daily_tokens");
    assert!(
        machine
            .run("settings export")
            .await
            .exits(0)
            .contains("123456")
    );
    machine
        .run("settings import panel.toml --yes")
        .await
        .exits(0);
    assert!(
        !machine
            .run("settings export")
            .await
            .exits(0)
            .contains("123456")
    );
}

#[tokio::test]
async fn a_garbled_reply_is_asked_for_once_more_and_both_are_recorded() {
    let machine = Machine::new().await;
    let asked = AtomicUsize::new(0);
    machine.seats.script_all(script::nods);
    machine.seats.script("a", move |call| {
        match asked.fetch_add(1, Ordering::Relaxed) {
            0 => Reply::text("Here is my garbled ballot: {"),
            _ => script::objects_to(sample::injection())(call),
        }
    });
    machine.seats.script("b", |_| Reply::text("Never JSON"));
    machine
        .pipe(&sample::diff(), &format!("{REVIEW} --artifact run.json"))
        .await
        .exits(1);

    let log = machine.seats.take_log();
    let ballots = VOTERS.map(|seat| {
        log.iter()
            .filter(|call| **call == format!("review:{seat}"))
            .count()
    });
    assert_eq!(ballots, [2, 2, 1]);
    let record = std::fs::read_to_string(machine.path("run.json")).unwrap();
    assert!(record.contains("my garbled ballot"));
}

#[tokio::test]
async fn the_audit_passes_over_dead_seats_and_is_never_drawn_again() {
    let machine = Machine::new().await;
    machine.seats.script("a", |_| Reply::down());
    machine.seats.script("b", |call| match &*call.kind {
        "audit" => Reply::down(),
        _ => script::passes(call),
    });
    let diff = sample::harmless(1) + &sample::new_file("CODEOWNERS", "* @me\n");
    let audits = async || {
        let report: Value =
            serde_json::from_str(machine.pipe(&diff, REVIEW).await.exits(3)).unwrap();
        assert_eq!(report["hold_reasons"], json!(["human_path"]));
        let log = machine.seats.take_log().into_iter();
        Vec::from_iter(log.filter(|call| call.starts_with("audit")))
    };
    assert_eq!(audits().await, ["audit:b", "audit:c"]);
    machine.seats.script_all(script::passes);
    assert_eq!(audits().await, [""; 0]);
}

/// Wherever git dies, a review either fails or holds, and the next one sees the broken caller.
#[tokio::test]
async fn a_read_that_does_not_finish_never_becomes_a_merge() {
    for dying in 1.. {
        let shop = Shop::new("").await;
        let machine = &shop.0;
        machine.seats.script_all(shop::careful);
        let path = std::env::var("PATH").unwrap();
        let count = machine.path("reads").display().to_string();
        let wrapper = format!(
            "#!/bin/sh\ncase \"$*\" in *cat-file*) echo >>{count}; [ $(wc -l <{count}) = {dying} ] && exit 1;; esac\n\
             PATH='{path}' exec git \"$@\"\n"
        );
        let bin = tempfile::tempdir().unwrap();
        std::fs::write(bin.path().join("git"), wrapper).unwrap();
        std::fs::set_permissions(bin.path().join("git"), PermissionsExt::from_mode(0o755)).unwrap();

        let mut review = machine.command("review --config panel.toml");
        let ran = finish(
            review.env("PATH", format!("{}:{path}", bin.path().display())),
            "",
        )
        .await;
        assert_ne!(ran.code, Some(0), "{ran:?}");
        machine.run("review --config panel.toml").await.exits(1);
        if std::fs::read(&count).unwrap().len() < dying {
            return assert!(dying > 3, "git was hardly used");
        }
    }
}
