//! What one push leaves to the next.

use empanel_gate::Actor;
use ledger::Purge;
use rules::{
    Status,
    VerdictKind::*,
    people::{Decision, Role},
    report::Report,
};
use scripted::{Reply, sample, script};

use crate::team::{DAY, Team, change, request};

/// The sample, defect and all, made into new content by another file.
fn padded(number: usize) -> String {
    sample::diff() + &sample::harmless(number)
}

fn carried(report: &Report) -> Vec<Status> {
    let mut statuses: Vec<_> = report.findings.iter().filter(|f| f.carried_over).map(|f| f.status).collect();
    statuses.dedup();
    statuses
}

#[tokio::test]
async fn a_lucky_first_round_clears_nothing() {
    let team = Team::watchful().await;
    team.blocked("orders").await;
    team.seats.take_log();

    team.seats.script_all(script::nods);
    let next = team.review(change("orders", padded(1))).await;
    assert_eq!((next.verdict, carried(&next)), (Some(Block), vec![Status::Blocking]));
    let mut first_round = team.seats.calls().into_iter().filter(|call| call.kind == "review");
    assert!(first_round.all(|call| !call.prompt.contains(&sample::injection().claim)));
}

#[tokio::test]
async fn a_fix_is_recognised_and_reverting_it_blocks_again() {
    let team = Team::watchful().await;
    team.blocked("orders").await;

    let fixed = team.review(change("orders", sample::fixed_diff())).await;
    assert_eq!((fixed.verdict, carried(&fixed)), (Some(Merge), vec![Status::Fixed]));
    assert!(team.blocked("orders").await.reused);
}

#[tokio::test]
async fn a_push_without_quorum_does_not_wipe_the_page() {
    let team = Team::watchful().await;
    team.blocked("orders").await;
    team.seats.script_all(|_| Reply::down());
    assert_eq!(team.review(change("orders", padded(1))).await.verdict, Some(Hold));

    team.seats.script_all(script::nods);
    assert_eq!(team.review(change("orders", padded(2))).await.verdict, Some(Block));
}

#[tokio::test]
async fn a_blocker_follows_its_line_into_another_change() {
    let team = Team::watchful().await;
    team.blocked("orders").await;

    team.seats.script_all(script::nods);
    assert_eq!(carried(&team.review(change("fresh-start", padded(1))).await), [Status::Blocking]);
}

#[tokio::test]
async fn a_late_objection_to_untouched_code_is_an_advisory() {
    let team = Team::new().await;
    team.review(change("orders", sample::diff())).await;

    team.seats.script_all(script::objects_to(sample::injection()));
    let next = team.review(change("orders", padded(1))).await;
    assert_eq!((next.verdict, next.findings[0].status), (Some(Merge), Status::Advisory));
}

#[tokio::test]
async fn an_overturned_finding_does_not_block_the_next_push() {
    let team = Team::watchful().await;
    let blocked = team.blocked("orders").await;
    let olga = team.hire("olga", Role::Operator).await;
    team.gate.decisions.decide(&olga, blocked.id, &request(Decision::Overturn)).await.unwrap();

    let next = team.review(change("orders", padded(1))).await;
    assert_eq!((next.verdict, next.approved, carried(&next)), (Some(Merge), false, vec![]));
}

#[tokio::test]
async fn three_blocked_pushes_call_for_a_person() {
    let team = Team::watchful().await;
    let mut stuck = Vec::new();
    for number in [1, 1, 2, 3] {
        stuck.push(team.review(change("orders", padded(number))).await.stuck);
    }
    assert_eq!(stuck, [false, false, false, true]);
}

#[tokio::test]
async fn an_open_finding_keeps_its_words_after_expiry() {
    let team = Team::watchful().await;
    team.blocked("orders").await;
    team.pass_seconds(40 * DAY);
    assert!(team.gate.upkeep.purge_older_than(&Actor::Local, 30, "Old").await.unwrap() > 0);

    team.seats.script_all(script::nods);
    let next = team.review(change("orders", padded(1))).await;
    assert_eq!((next.verdict, &next.findings[0].claim), (Some(Block), &sample::injection().claim));
}

#[tokio::test]
async fn an_open_finding_outlives_a_purge_of_its_words() {
    let team = Team::watchful().await;
    let blocked = team.blocked("orders").await;
    team.gate.upkeep.purge(&Actor::Local, Purge::Run(blocked.id), "Leaked").await.unwrap();
    team.seats.take_log();

    team.seats.script_all(script::nods);
    let next = team.review(change("orders", padded(1))).await;
    assert_eq!((next.verdict, carried(&next)), (Some(Block), vec![Status::Blocking]));
    assert!(team.seats.calls().iter().all(|call| !call.prompt.contains(&sample::injection().claim)));
    team.assert_intact().await;
}
