//! Bad input exits 2 and names its cause, before any model is called.

use scripted::sample;

use crate::{
    machine::{Machine, VOTERS},
    review::git,
};

#[tokio::test]
async fn a_bad_diff() {
    let (machine, diff) = (Machine::bare().await, sample::diff());
    for (diff, cause) in [
        ("", "the diff is empty"),
        ("Please review my change", "not a unified diff"),
        (diff.trim_end().rsplit_once('\n').unwrap().0, "cut off"),
        (
            &"+".repeat(rules::limits::DIFF_BYTES + 1),
            "larger than the limit of 16 MiB",
        ),
    ] {
        machine
            .pipe(diff, "review --diff - --config panel.toml")
            .await
            .assert_refused(cause);
    }
    machine
        .run("review --diff nowhere.diff")
        .await
        .assert_refused("nowhere.diff cannot be read");
    assert!(machine.seats.calls().is_empty() && !machine.path("data").exists());
}

#[tokio::test]
async fn bad_settings() {
    let machine = Machine::bare().await;
    machine
        .pipe(&sample::diff(), "review --diff -")
        .await
        .assert_refused("run `empanel init`");
    for (more, cause) in [
        ("[rule]\nqourum = 2", "unknown field `qourum`"),
        (
            "[rule]\nquorum = 4",
            "rule.quorum: 4 is more than the 3 voting seats",
        ),
        ("[rule]\nvote_confidence = 1.5", "rule.vote_confidence"),
        ("[rule", "line 16"),
        (&machine.seats.seat("a", ""), "a has two seats"),
        (
            &machine.seats.seat("d", "api_key_env = \"UNSET_KEY\""),
            "UNSET_KEY, which is not set",
        ),
    ] {
        machine.write("bad.toml", machine.seats.settings(&VOTERS) + more);
        machine
            .pipe(&sample::diff(), "review --diff - --config bad.toml")
            .await
            .assert_refused(cause);
    }
    assert!(machine.seats.calls().is_empty());
}

#[tokio::test]
async fn a_bad_base() {
    let machine = Machine::new().await;
    git(&machine, "init --initial-branch main").await;
    git(&machine, "commit --allow-empty --message Start").await;
    machine
        .run("review --base mian")
        .await
        .assert_refused("mian");
    machine
        .run("review --base main")
        .await
        .assert_refused("main");
    machine
        .run("review --base main --diff -")
        .await
        .assert_refused("cannot be used with");
    assert!(machine.seats.calls().is_empty());
}
