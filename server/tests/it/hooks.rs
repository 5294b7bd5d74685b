//! The pre-push hook, beside the real Git LFS, lefthook, husky and pre-commit.

use scripted::{Reply, script, shop};

use crate::{
    checkout::Shop,
    machine::{Ran, binary, finish},
};

/// A shop with a stored panel, whose remote is called `office` and has nothing yet.
async fn before_any_push() -> Shop {
    let shop = Shop::new("").await;
    shop.0.run("settings import panel.toml").await.exits(0);
    shop.git("init --bare data/remote.git").await;
    shop.git(&format!(
        "remote add office file://{}",
        shop.0.path("data/remote.git").display()
    ))
    .await;
    shop
}

async fn with_main_pushed() -> Shop {
    let shop = before_any_push().await;
    shop.git("push office main").await;
    shop
}

async fn run(shop: &Shop, program: &str, arguments: &str) -> Ran {
    let mut command = shop.0.program(program, arguments);
    finish(command.env("HOME", shop.0.path("data")), "").await
}

async fn assert_stopped(shop: &Shop, branch: &str, words: &str) {
    let ran = run(shop, "git", &format!("push office {branch}")).await;
    assert!(
        ran.exits(1).contains(words) || ran.err.contains(words),
        "{ran:#?}"
    );
    assert_eq!(shop.git(&format!("ls-remote office {branch}")).await, "");
}

#[tokio::test]
async fn beside_git_lfs_a_defect_is_stopped_and_objects_are_uploaded() {
    let shop = with_main_pushed().await;
    run(&shop, "git", "lfs install --local").await.exits(0);
    shop.0.run("pre-push --install").await.exits(0);
    assert_stopped(&shop, "topic", shop::PRICING).await;

    shop.git("switch --create assets main").await;
    let attributes = "*.bin filter=lfs diff=lfs merge=lfs -text\n".to_owned();
    shop.commit(&[
        (".gitattributes", attributes),
        ("model.bin", "weights".to_owned()),
    ])
    .await;
    run(&shop, "git", "push office assets").await.exits(0);
    assert!(
        shop.0
            .path("data/remote.git/lfs/objects")
            .read_dir()
            .unwrap()
            .next()
            .is_some()
    );
}

#[tokio::test]
async fn under_lefthooks_defaults_the_current_branch_is_reviewed() {
    let shop = with_main_pushed().await;
    shop.0.write(
        "lefthook.yml",
        format!(
            "pre-push:\n  commands:\n    empanel:\n      run: {} pre-push {{1}} {{2}}\n",
            binary()
        ),
    );
    run(&shop, "lefthook", "install").await.exits(0);
    shop.0
        .run("pre-push --install")
        .await
        .assert_refused("lefthook.yml");
    assert_stopped(&shop, "topic", shop::PRICING).await;
}

#[tokio::test]
async fn under_pre_commit_the_pushed_branch_is_reviewed() {
    let shop = with_main_pushed().await;
    let hook = format!(
        "{{id: empanel, name: Empanel, entry: {} pre-push, language: system, stages: [pre-push], pass_filenames: false, always_run: true}}",
        binary()
    );
    shop.git("switch main").await;
    shop.commit(&[(
        ".pre-commit-config.yaml",
        format!("repos: [{{repo: local, hooks: [{hook}]}}]\n"),
    )])
    .await;
    run(&shop, "pre-commit", "install --hook-type pre-push")
        .await
        .exits(0);
    shop.0
        .run("pre-push --install")
        .await
        .assert_refused(".pre-commit-config.yaml");
    assert_stopped(&shop, "topic", shop::PRICING).await;
}

#[tokio::test]
async fn a_first_push_with_nothing_to_compare_it_with_is_stopped() {
    let shop = before_any_push().await;
    shop.0.run("pre-push --install").await.exits(0);
    assert_stopped(&shop, "main", "--base").await;
}

#[tokio::test]
async fn an_outage_stops_the_push_and_a_hold_for_a_person_does_not() {
    let shop = with_main_pushed().await;
    shop.0.run("pre-push --install").await.exits(0);
    shop.0.seats.script_all(|_| Reply::down());
    assert_stopped(&shop, "topic", "could not be reviewed").await;

    shop.0.seats.script_all(script::passes);
    shop.commit(&[("AGENTS.md", "Check every query.\n".to_owned())])
        .await;
    let pushed = run(&shop, "git", "push office topic").await;
    assert!(
        pushed.code == Some(0) && pushed.err.contains("held for a person"),
        "{pushed:#?}"
    );
}

#[tokio::test]
async fn under_husky_the_line_that_is_advised_stops_a_defect_and_leaves_the_input() {
    let shop = with_main_pushed().await;
    run(&shop, "husky", "").await.exits(0);
    let refused = shop.0.run("pre-push --install").await;
    refused.assert_refused(".husky/pre-push");
    let line = refused
        .err
        .split('`')
        .nth(1)
        .unwrap()
        .replace("empanel pre-push", &format!("{} pre-push", binary()));
    shop.0
        .write(".husky/pre-push", format!("{line}\ncat >refs.log\n"));
    assert_stopped(&shop, "topic", shop::PRICING).await;

    shop.git("switch --create notes main").await;
    shop.commit(&[("notes.py", "NOTE = 1\n".to_owned())]).await;
    run(&shop, "git", "push office notes").await.exits(0);
    assert!(
        std::fs::read_to_string(shop.0.path("refs.log"))
            .unwrap()
            .starts_with("refs/heads/notes ")
    );
}
