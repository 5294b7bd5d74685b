//! `verify` notices what was done to the file behind the gate's back.

use empanel_gate::Actor;
use rules::people::{Decision, Role};

use crate::team::{Team, assert_refused, request};

/// A ledger with a blocked run, an appeal and a denial, after `tampering` by someone who put the
/// guards back.
async fn tampered(tampering: &str) -> Team {
    let team = Team::watchful().await;
    let (olga, blocked) = (
        team.hire("olga", Role::Operator).await,
        team.blocked("orders").await,
    );
    team.gate
        .decisions
        .appeal(&Actor::Local, blocked.id, "It is safe")
        .await
        .unwrap();
    team.gate
        .decisions
        .decide(&olga, blocked.id, &request(Decision::Deny))
        .await
        .unwrap();

    let guard = |fate, action| {
        format!(
            "CREATE TRIGGER entry_is_never_{fate} BEFORE {action} ON entry\n\
             BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;"
        )
    };
    let guards = guard("updated", "UPDATE") + &guard("deleted", "DELETE");
    let unguard = "DROP TRIGGER entry_is_never_updated; DROP TRIGGER entry_is_never_deleted";
    team.sql(&format!("{unguard}; {tampering}; {guards}"))
        .await
        .unwrap();
    team
}

async fn check(tampering: &str, problem: &str) {
    let problems = tampered(tampering).await.problems().await;
    assert!(
        problems.iter().any(|found| found.contains(problem)),
        "after `{tampering}`: {problems:?}"
    );
}

#[tokio::test]
async fn an_untouched_ledger_is_intact() {
    tampered("SELECT 1").await.assert_intact().await;
}

#[tokio::test]
async fn an_edit_to_any_column_of_an_entry() {
    for edit in [
        "at = 0",
        "kind = 'failed'",
        "version = 0",
        "run = 9",
        "actor = 'eve'",
        "body = body || ' '",
        "hash = ''",
    ] {
        check(
            &format!("UPDATE entry SET {edit} WHERE seq = 7"),
            "entry 7 was edited or moved",
        )
        .await;
    }
}

#[tokio::test]
async fn a_removed_entry() {
    check("DELETE FROM entry WHERE seq = 1", "entry 1 is missing").await;
    check("DELETE FROM entry WHERE seq = 7", "entry 7 is missing").await;
}

#[tokio::test]
async fn reordered_entries() {
    let swap = "UPDATE entry SET seq = -seq WHERE seq IN (7, 8); UPDATE entry SET seq = 15 + seq WHERE seq < 0";
    check(swap, "entry 7 was edited or moved").await;
}

#[tokio::test]
async fn entries_cut_from_the_end() {
    check(
        "DELETE FROM entry WHERE kind = 'decided'",
        "missing from the end",
    )
    .await;
    check("DELETE FROM entry", "missing from the end").await;
}

#[tokio::test]
async fn an_edited_or_removed_text() {
    check(
        "UPDATE text SET body = (SELECT body FROM text WHERE rowid = 1) WHERE rowid = 2",
        "1 text edited",
    )
    .await;
    check(
        "UPDATE text SET body = x'00' WHERE rowid = 2",
        "1 text edited",
    )
    .await;
    check(
        "DELETE FROM text WHERE rowid = 2",
        "1 text removed without a purge",
    )
    .await;
}

#[tokio::test]
async fn a_removed_guard() {
    check(
        "DROP TRIGGER decider_is_no_contributor",
        "`decider_is_no_contributor` was removed",
    )
    .await;
}

#[tokio::test]
async fn an_edited_derived_row_which_a_rebuild_mends() {
    let team = tampered("SELECT 1").await;
    for (edit, table) in [
        ("UPDATE run SET verdict = 'merge'", "run"),
        ("DELETE FROM decision", "decision"),
        ("DELETE FROM blocker", "blocker"),
        (
            "INSERT INTO contributor VALUES (1, 'account:olga')",
            "contributor",
        ),
        ("UPDATE account SET role = 'admin'", "account"),
        ("UPDATE spend SET tokens = 0", "spend"),
        ("DELETE FROM search", "search"),
    ] {
        team.sql(edit).await.unwrap();
        assert_eq!(
            team.problems().await,
            [format!(
                "the derived table `{table}` does not match the record"
            )]
        );
        team.gate.upkeep.rebuild(&Actor::Local).await.unwrap();
    }
    team.assert_intact().await;
}

#[tokio::test]
async fn a_rebuild_does_not_launder_a_broken_record() {
    for tampering in [
        "DELETE FROM entry WHERE kind = 'decided'",
        "UPDATE entry SET at = 0 WHERE seq = 7",
    ] {
        let team = tampered(tampering).await;
        assert_refused(
            team.gate.upkeep.rebuild(&Actor::Local).await,
            "the ledger is damaged",
        );
        assert!(!team.problems().await.is_empty());
    }
}
