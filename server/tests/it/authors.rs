//! What an author runs before and after a push.

use scripted::{Latch, sample, script, shop};
use serde_json::Value;

use crate::{
    checkout::Shop,
    machine::{Machine, finish},
};

const UNCOMMITTED: &str = "review --uncommitted --config panel.toml --format json";

#[tokio::test]
async fn the_work_tree_is_reviewed_as_it_is_and_left_as_it_was() {
    let shop = Shop::new("private_paths = ['keys/']").await;
    shop.git("reset --quiet main").await;
    shop.git("switch --quiet --detach").await;
    std::fs::create_dir(shop.0.path("keys")).unwrap();
    for (path, text) in [
        ("staged.py", "IS_STAGED = 1"),
        ("fresh.py", "IS_UNTRACKED = 1"),
        ("debug.log", "IS_IGNORED"),
        ("keys/site.py", "IS_PRIVATE = 1"),
    ] {
        shop.0.write(path, text);
    }
    shop.git("add staged.py").await;
    let state = async || {
        (
            shop.git("--no-optional-locks status --porcelain").await,
            shop.git("count-objects").await,
            std::fs::read(shop.0.path(".git/index")).unwrap(),
        )
    };
    let before = state().await;

    let ran = shop.0.run(UNCOMMITTED).await;
    let report: Value = serde_json::from_str(ran.exits(1)).unwrap();
    assert_eq!(report["findings"][0]["path"], shop::PRICING);
    assert!(ran.err.contains("keys/site.py"), "{}", ran.err);
    let sent = shop.sent();
    let is_sent =
        ["IS_STAGED", "IS_UNTRACKED", "IS_IGNORED", "IS_PRIVATE"].map(|word| sent.contains(word));
    assert_eq!(is_sent, [true, true, false, false]);
    assert!(before == state().await);

    // To commit it is no second draw.
    shop.git(&format!("add fresh.py {}", shop::PRICING)).await;
    shop.git("commit --message Change").await;
    shop.0.seats.take_log();
    shop.0.run("review --config panel.toml").await.exits(1);
    assert!(
        shop.0
            .seats
            .calls()
            .iter()
            .all(|call| call.kind != "review")
    );
}

#[tokio::test]
async fn with_nothing_to_review_it_says_why() {
    let machine = Machine::bare().await;
    machine.run(UNCOMMITTED).await.assert_refused("git");
    finish(&mut machine.program("git", "init"), "")
        .await
        .exits(0);
    for command in [UNCOMMITTED, "backtest --last 3 --config panel.toml"] {
        machine.run(command).await.assert_refused("no commit");
    }
    let shop = Shop::new("").await;
    shop.git("switch main").await;
    shop.0.run(UNCOMMITTED).await.assert_refused("main");
}

#[tokio::test]
async fn a_run_is_listed_shown_and_appealed_here_or_on_a_server() {
    for is_remote in [false, true] {
        let machine = Machine::new().await;
        machine
            .seats
            .script_all(script::objects_to(sample::injection()));
        let (token, server) = (machine.hire("ada", "member").await, machine.serve().await);
        let place = if is_remote {
            format!("--server {}", server.url)
        } else {
            String::new()
        };
        let run = async |input: &str, arguments: &str| {
            let mut command = machine.command(&format!("{arguments} {place}"));
            finish(command.env("EMPANEL_TOKEN", &token), input).await
        };
        run(&sample::diff(), "review --diff - --repo shop")
            .await
            .exits(1);
        run(&sample::harmless(1), "review --diff - --repo blog")
            .await
            .exits(0);

        let listed = run("", "runs --verdict block").await;
        assert!(listed.exits(0).contains("shop") && !listed.out.contains("blog"));
        let shown = run("", "show 1").await;
        assert!(shown.exits(0).contains("SQL injection") && shown.out.contains(sample::PATH));
        run("", "appeal 1 --reason Constant").await.exits(0);
        assert!(run("", "show 1").await.exits(0).contains("is appealed"));
        assert!(
            run("", "runs --repo shop")
                .await
                .exits(0)
                .contains("block, appealed")
        );
        for (refused, words) in [
            ("appeal 1 --reason Again", "already"),
            ("show 99", "99"),
            ("appeal 99 --reason Why", "99"),
        ] {
            run("", refused).await.assert_refused(words);
        }
    }
}

#[tokio::test]
async fn the_hook_stops_the_push_of_a_block_and_lets_the_fix_go() {
    let shop = Shop::new("").await;
    shop.git("init --bare data/remote.git").await;
    shop.git("remote add origin data/remote.git").await;
    shop.git("push origin main").await;
    let install = "pre-push --install --config panel.toml";

    for _ in 0..2 {
        shop.0.run(install).await.exits(0);
    }

    let push = async || finish(&mut shop.0.program("git", "push data/remote.git topic"), "").await;
    shop.git("switch main").await;
    assert!(push().await.exits(1).contains(shop::PRICING));
    assert_eq!(shop.git("ls-remote data/remote.git topic").await, "");

    shop.git("merge topic").await;
    finish(&mut shop.0.program("git", "push origin main"), "")
        .await
        .exits(1);

    shop.git("switch --force-create topic origin/main").await;
    shop.commit(&[("notes.py", "NOTE = 1\n".to_owned())]).await;
    push().await.exits(0);
}

#[tokio::test]
async fn the_hook_is_not_installed_where_other_repositories_would_run_it() {
    let shop = Shop::new("").await;
    let elsewhere = tempfile::tempdir().unwrap();
    let shared = elsewhere.path().join("hooks");
    shop.0.write(
        ".gitconfig",
        format!("[core]\nhooksPath = {}", shared.display()),
    );
    let mut install = shop.0.command("pre-push --install --config panel.toml");
    install.env("HOME", shop.0.path(""));
    finish(&mut install, "")
        .await
        .assert_refused("core.hooksPath");
    assert!(!shared.exists());

    shop.git("config core.hooksPath own-hooks").await;
    finish(&mut install, "").await.exits(0);
    assert!(shop.0.path("own-hooks/pre-push").exists());
}

#[tokio::test]
async fn a_review_that_was_stopped_is_shown_as_such_and_does_not_delay_the_next() {
    let machine = Machine::new().await;
    let never = Latch::default();
    machine
        .seats
        .script_all(move |call| script::passes(call).held_by(&never));
    machine.write("change.diff", sample::harmless(1));
    let review = "review --diff change.diff";
    let start = async |calls| {
        let command = machine.command(review).spawn().unwrap();
        machine.seats.until_called(calls).await;
        command
    };
    let stopped = "The command that was running it stopped";

    let mut first = start(3).await;
    assert!(!machine.run("show 1").await.exits(0).contains(stopped));
    first.kill().await.unwrap();
    assert!(machine.run("show 1").await.exits(0).contains(stopped));

    start(6).await.kill().await.unwrap();
    machine.seats.script_all(script::passes);
    let again = machine.run(review).await;
    again.exits(0);
    assert!(!again.err.contains("Waiting"), "{}", again.err);
    assert_eq!(
        machine.path("data/executors").read_dir().unwrap().count(),
        1,
        "only the last command's is left"
    );
}

#[tokio::test]
async fn a_private_file_stays_private_when_it_is_moved() {
    let shop = Shop::new("").await;
    shop.git("switch main").await;
    shop.commit(&[("secrets/door.py", "WORD = 'swordfish'\n".to_owned())])
        .await;
    std::fs::rename(shop.0.path("secrets/door.py"), shop.0.path("door.py")).unwrap();
    shop.0
        .run(UNCOMMITTED)
        .await
        .assert_refused("secrets/door.py");
}

#[tokio::test]
async fn a_trial_seat_sees_what_the_hook_reviews() {
    let shop = Shop::new("").await;
    let panel = std::fs::read_to_string(shop.0.path("panel.toml")).unwrap();
    let trial = shop.0.seats.seat("newcomer", "role = 'trial'");
    shop.0.write("panel.toml", format!("{panel}\n{trial}"));
    let pushed = format!(
        "refs/heads/topic {} refs/heads/topic 0\n",
        shop.git("rev-parse HEAD").await.trim()
    );
    shop.0
        .pipe(&pushed, "pre-push --config panel.toml")
        .await
        .exits(1);
    assert!(
        shop.0
            .seats
            .take_log()
            .contains(&"review:newcomer".to_owned())
    );
}

#[tokio::test]
async fn a_second_worktree_is_the_same_repository_and_no_part_of_the_first() {
    let shop = Shop::new("").await;
    let first: Value = serde_json::from_str(shop.0.run(UNCOMMITTED).await.exits(1)).unwrap();
    shop.git("worktree add --detach nested").await;
    shop.git("init empty").await;
    shop.0.seats.script_all(script::passes);
    for folder in ["", "nested"] {
        let mut review = shop
            .0
            .command("review --uncommitted --format json --config");
        review
            .arg(shop.0.path("panel.toml"))
            .current_dir(shop.0.path(folder));
        let again: Value = serde_json::from_str(finish(&mut review, "").await.exits(1)).unwrap();
        assert_eq!(
            (&again["repo"], &again["change"]),
            (&first["repo"], &first["change"])
        );
    }
}

#[tokio::test]
async fn a_new_file_outside_a_sparse_cone_is_reviewed() {
    let shop = Shop::new("").await;
    shop.git("sparse-checkout set nothing").await;
    std::fs::create_dir(shop.0.path("far")).unwrap();
    shop.0.write("far/new.py", "IS_OUTSIDE = 1\n");
    let report: Value = serde_json::from_str(shop.0.run(UNCOMMITTED).await.exits(1)).unwrap();
    assert_eq!(
        report["change"]["paths"],
        serde_json::json!(["far/new.py", shop::PRICING])
    );
}

#[tokio::test]
async fn the_base_is_the_nearest_default_branch_or_upstream_and_is_named() {
    let shop = Shop::new("").await;
    shop.0.seats.script_all(script::passes);
    shop.git("update-ref refs/remotes/origin/main main").await;
    shop.git("switch --create child --track topic").await;
    shop.commit(&[("notes.py", "NOTE = 1\n".to_owned())]).await;
    let assert_base = async |base: &str| {
        let ran = shop.0.run("review --config panel.toml --format json").await;
        assert!(
            ran.err.contains(&format!("against {base}")) && !ran.exits(0).contains(shop::PRICING),
            "{ran:#?}"
        );
    };
    assert_base("topic").await;

    shop.git("branch --unset-upstream").await;
    shop.git("remote add office data/nowhere").await;
    shop.git("update-ref refs/remotes/office/master topic")
        .await;
    assert_base("office/master").await;
}
