//! What one push leaves to the next.

use empanel_gate::{Actor, DecisionRequest};
use ledger::Purge;
use rules::{
    Status,
    VerdictKind::*,
    people::{Decision, Role},
    report::Report,
};
use scripted::{Latch, Reply, sample, script};

use crate::team::{DAY, Team, VOTERS, change, request};

/// The sample, defect and all, made into new content by another file.
fn padded(number: usize) -> String {
    sample::diff() + &sample::harmless(number)
}

fn carried(report: &Report) -> Vec<Status> {
    let mut statuses: Vec<_> = report
        .findings
        .iter()
        .filter(|f| f.carried_over)
        .map(|f| f.status)
        .collect();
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
    assert_eq!(
        (next.verdict, carried(&next)),
        (Some(Block), vec![Status::Blocking])
    );
    let mut first_round = team
        .seats
        .calls()
        .into_iter()
        .filter(|call| call.kind == "review");
    assert!(first_round.all(|call| !call.prompt.contains(&sample::injection().claim)));
}

#[tokio::test]
async fn a_fix_is_recognised_and_reverting_it_blocks_again() {
    let team = Team::watchful().await;
    team.blocked("orders").await;

    let fixed = team.review(change("orders", sample::fixed_diff())).await;
    assert_eq!(
        (fixed.verdict, carried(&fixed)),
        (Some(Merge), vec![Status::Fixed])
    );
    assert!(team.blocked("orders").await.reused);
}

#[tokio::test]
async fn a_push_without_quorum_does_not_wipe_the_page() {
    let team = Team::watchful().await;
    team.blocked("orders").await;
    team.seats.script_all(|_| Reply::down());
    assert_eq!(
        team.review(change("orders", padded(1))).await.verdict,
        Some(Hold)
    );

    team.seats.script_all(script::nods);
    assert_eq!(
        team.review(change("orders", padded(2))).await.verdict,
        Some(Block)
    );
}

#[tokio::test]
async fn a_blocker_follows_its_line_into_another_change() {
    let team = Team::watchful().await;
    team.blocked("orders").await;

    team.seats.script_all(script::nods);
    assert_eq!(
        carried(&team.review(change("fresh-start", padded(1))).await),
        [Status::Blocking]
    );
}

#[tokio::test]
async fn a_late_objection_to_untouched_code_is_an_advisory() {
    let team = Team::new().await;
    team.review(change("orders", sample::diff())).await;

    team.seats
        .script_all(script::objects_to(sample::injection()));
    let next = team.review(change("orders", padded(1))).await;
    assert_eq!(
        (next.verdict, next.findings[0].status),
        (Some(Merge), Status::Advisory)
    );
}

#[tokio::test]
async fn an_overturned_finding_does_not_block_the_next_push() {
    let team = Team::watchful().await;
    let blocked = team.blocked("orders").await;
    let olga = team.hire("olga", Role::Operator).await;
    team.gate
        .decisions
        .decide(&olga, blocked.id, &request(Decision::Overturn))
        .await
        .unwrap();

    let next = team.review(change("orders", padded(1))).await;
    assert_eq!(
        (next.verdict, next.approved, carried(&next)),
        (Some(Merge), false, vec![])
    );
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
    assert!(
        team.gate
            .upkeep
            .purge_older_than(&Actor::Local, 30, "Old")
            .await
            .unwrap()
            > 0
    );

    team.seats.script_all(script::nods);
    let next = team.review(change("orders", padded(1))).await;
    assert_eq!(
        (next.verdict, &next.findings[0].claim),
        (Some(Block), &sample::injection().claim)
    );
}

#[tokio::test]
async fn an_open_finding_outlives_a_purge_of_its_words() {
    let team = Team::watchful().await;
    let blocked = team.blocked("orders").await;
    team.gate
        .upkeep
        .purge(&Actor::Local, Purge::Run(blocked.id), "Leaked")
        .await
        .unwrap();
    team.seats.take_log();

    team.seats.script_all(script::nods);
    let next = team.review(change("orders", padded(1))).await;
    assert_eq!(
        (next.verdict, carried(&next)),
        (Some(Block), vec![Status::Blocking])
    );
    assert!(
        team.seats
            .calls()
            .iter()
            .all(|call| !call.prompt.contains(&sample::injection().claim))
    );
    team.assert_intact().await;
}

#[tokio::test]
async fn a_push_that_cancels_a_run_does_not_lose_what_it_had_raised() {
    let (team, never) = (Team::watchful().await, Latch::default());
    team.seats
        .script("c", move |call| script::passes(call).held_by(&never));
    let _executor = team.serve();
    let cancelled = team.submit(change("orders", sample::diff())).await;
    team.until_recorded(cancelled, 2).await;
    team.seats.until_called(3).await;

    team.seats.script_all(script::nods);
    let next = team
        .finished(team.submit(change("orders", padded(1))).await)
        .await;
    assert_eq!(
        (team.report(cancelled).await.verdict, next.verdict),
        (None, Some(Block))
    );
}

#[tokio::test]
async fn other_seats_cannot_clear_a_block_on_the_same_code() {
    let team = Team::watchful().await;
    team.blocked("orders").await;

    team.seats.script_all(script::passes);
    team.save(&rules::settings::Settings::parse(&team.seats.settings(&["x", "y", "z"])).unwrap())
        .await;
    for key in ["orders", "fresh-start"] {
        assert_eq!(
            carried(&team.review(change(key, sample::diff())).await),
            [Status::Unresolved],
            "{key}"
        );
    }
}

#[tokio::test]
async fn one_defect_in_three_wordings_is_carried_once_and_decided_by_one_ruling() {
    let team = Team::new().await;
    for (model, finding) in VOTERS.into_iter().zip(sample::wordings()) {
        team.seats.script(model, script::links(finding));
    }
    assert_eq!(
        team.blocked("orders").await.groups(Status::Blocking).len(),
        1
    );
    let second = team.review(change("orders", padded(1))).await;
    assert_eq!(second.groups(Status::Blocking).len(), 1);
    assert_eq!(
        second
            .findings
            .iter()
            .filter(|finding| finding.carried_over)
            .count(),
        1
    );

    let olga = team.hire("olga", Role::Operator).await;
    let ruling = serde_json::json!([{"id": second.findings[0].id, "decision": "overturn"}]);
    let request = DecisionRequest {
        findings: serde_json::from_value(ruling).unwrap(),
        ..request(Decision::Accept)
    };
    team.gate
        .decisions
        .decide(&olga, second.id, &request)
        .await
        .unwrap();
    assert_eq!(
        team.report(second.id).await.advice_on(Status::Blocking),
        "A person has let these through."
    );
    let decided = team
        .gate
        .runs
        .detail(&olga, second.id)
        .await
        .unwrap()
        .decision
        .unwrap()
        .body;
    let rulings = Vec::from_iter(decided.findings.iter().map(|(_, ruling)| *ruling));
    assert_eq!(rulings, vec![Decision::Overturn; second.findings.len()]);
    assert_eq!(
        team.review(change("orders", padded(2))).await.verdict,
        Some(Merge)
    );
}
