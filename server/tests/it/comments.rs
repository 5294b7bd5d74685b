//! The published comment, for each verdict. `--format markdown` prints the same.

use insta::assert_snapshot;
use scripted::{Finding, Reply, sample, script};

use crate::machine::Machine;

async fn comment(machine: &Machine, diff: &str, exit_code: i32) -> String {
    let ran = machine
        .pipe(
            diff,
            "review --diff - --repo shop --change orders --format markdown",
        )
        .await;
    // The ledger's head depends on the time.
    ran.exits(exit_code)
        .split(" · ledger head")
        .next()
        .unwrap()
        .to_owned()
}

#[tokio::test]
async fn a_merge() {
    assert_snapshot!(comment(&Machine::new().await, &sample::fixed_diff(), 0).await);
}

#[tokio::test]
async fn a_block_and_then_its_fix() {
    let machine = Machine::new().await;
    machine.seats.script_all(script::objects_to(Finding {
        fix: "Bind it as a parameter".into(),
        ..sample::injection()
    }));
    assert_snapshot!("a_block", comment(&machine, &sample::diff(), 1).await);
    assert_snapshot!("a_fix", comment(&machine, &sample::fixed_diff(), 0).await);
}

#[tokio::test]
async fn a_hold_for_an_outage() {
    let machine = Machine::new().await;
    machine.seats.script_all(|_| Reply::down());
    machine
        .seats
        .script("a", script::objects_to(sample::injection()));
    assert_snapshot!(comment(&machine, &sample::diff(), 3).await);
}

#[tokio::test]
async fn a_hold_for_a_person() {
    assert_snapshot!(
        comment(
            &Machine::new().await,
            &sample::new_file("REVIEW.md", "Check every query."),
            3
        )
        .await
    );
}

#[tokio::test]
async fn one_defect_in_three_wordings() {
    let machine = Machine::new().await;
    for (model, finding) in ["a", "b", "c"].into_iter().zip(sample::wordings()) {
        machine.seats.script(model, script::links(finding));
    }
    assert_snapshot!(comment(&machine, &sample::diff(), 1).await);
}

#[tokio::test]
async fn an_outage_after_the_ballots_asks_for_another_try_and_not_for_a_fix() {
    for failing in ["audit", "debate"] {
        let machine = Machine::new().await;
        let objects = script::objects_to(sample::injection());
        machine.seats.script_all(move |call| match &*call.kind {
            kind if kind == failing => Reply::down(),
            _ if failing == "debate" && call.model == "a" => objects(call),
            _ => script::passes(call),
        });
        let comment = comment(&machine, &sample::diff(), 3).await;
        assert!(
            comment.contains("makes only the calls that failed"),
            "{comment}"
        );
        assert!(!comment.contains("Push a fix"), "{comment}");
    }
}
