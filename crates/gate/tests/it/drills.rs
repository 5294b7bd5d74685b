//! Drills measure the seats, and touch nothing else.

use empanel_gate::{Actor, RequestedDrill};
use ledger::{ScoreFilter, event::Drilled};
use rules::{
    VerdictKind::Merge,
    report::Report,
    scoreboard::{Count, DrillKind, Label},
};
use scripted::{sample, script};

use crate::team::{DAY, Team, assert_refused, change};

async fn drill(team: &Team, times: usize, is_reverse: bool) -> Vec<Drilled> {
    let mut drills = Vec::new();
    for _ in 0..times {
        drills.push(
            team.gate
                .study
                .drill(&Actor::Local, None, is_reverse)
                .await
                .unwrap()
                .1,
        );
    }
    drills
}

#[tokio::test]
async fn a_drill_alters_no_report_comment_or_dissent_and_is_never_inherited() {
    let team = Team::watchful().await;
    let before = team.blocked("orders").await;
    let dissents = team.dissents("a").await;
    drill(&team, 1, false).await;
    drill(&team, 1, true).await;

    let after = team.report(before.id).await;
    assert_eq!(
        forge::publish::markdown(&after, None),
        forge::publish::markdown(&before, None)
    );
    assert_eq!((&after, team.dissents("a").await), (&before, dissents));

    team.seats.take_log();
    let again = team.blocked("orders").await;
    assert_eq!(
        (again.findings, team.seats.take_log()),
        (before.findings, vec![])
    );
    let calls = async |run| {
        team.gate
            .runs
            .detail(&Actor::Local, run)
            .await
            .unwrap()
            .calls
            .len() as u64
    };
    assert_eq!(calls(again.id).await, before.usage.calls);
    team.assert_scores_replay().await;
}

#[tokio::test]
async fn canaries_catch_a_rubber_stamp_and_planted_defects_a_contrarian() {
    let team = Team::new().await;
    assert_refused(
        team.gate.study.drill(&Actor::Local, None, false).await,
        "Review a change first",
    );
    team.seats.script("a", script::nods);
    team.review(change("orders", sample::fixed_diff())).await;
    drill(&team, 4, false).await;
    assert!(
        drill(&team, 4, true)
            .await
            .iter()
            .all(|drill| matches!(drill.kind, DrillKind::Planted(_)))
    );

    let (a, b) = (team.record("a").await, team.record("b").await);
    assert_eq!(
        (a.label(), b.label()),
        (Label::RubberStamp, Label::Contrarian)
    );
    assert_eq!(
        (
            a.count(Count::PlantsConfirmed),
            b.count(Count::CanariesKilled)
        ),
        (4, 4)
    );
    let (nodded, everything) = (Count::CanariesNodded.into(), ScoreFilter::default());
    let runs = team
        .gate
        .study
        .behind(&Actor::Local, &a.model, &nodded, &everything, None, 9)
        .await
        .unwrap();
    assert_eq!(runs[0].drills.len(), 4);
}

#[tokio::test]
async fn the_server_drills_at_the_canary_rate_and_never_a_reused_run() {
    let team = Team::new().await;
    let _executor = team.serve();
    let drills_after = async |diff: String| {
        let Report { id, .. } = team.review_as(&Actor::Local, change("orders", diff)).await;
        team.until_idle().await;
        team.gate
            .runs
            .detail(&Actor::Local, id)
            .await
            .unwrap()
            .drills
            .len()
    };
    assert_eq!(drills_after(sample::diff()).await, 0);
    team.configure("[rule]\ncanary_rate = 1").await;
    assert_eq!(drills_after(sample::fixed_diff()).await, 1);
    assert_eq!(drills_after(sample::fixed_diff()).await, 0);
}

#[tokio::test]
async fn a_seat_that_starts_to_nod_is_warned_of() {
    let team = Team::new().await;
    team.review(change("orders", sample::diff())).await;
    drill(&team, 6, false).await;
    team.pass_seconds(21 * DAY);
    team.seats.script("b", script::nods);
    team.review(change("orders", sample::fixed_diff())).await;
    let fallen = async || team.gate.study.falling_kills(&Actor::Local).await.unwrap();
    drill(&team, 2, false).await;
    assert_eq!(fallen().await, []);
    drill(&team, 1, false).await;
    assert_eq!(
        Vec::from_iter(fallen().await.iter().map(|(model, ..)| model.to_string())),
        ["b"]
    );
}

#[tokio::test]
async fn drills_leave_half_of_the_budget_to_reviews() {
    let team = Team::new().await;
    team.configure("[budget]\ndaily_tokens = 60000").await;
    team.review(change("orders", sample::diff())).await;
    while !drill(&team, 1, false).await[0].results.is_empty() {}
    assert!(team.record("a").await.kills().is_some());
    assert_eq!(
        team.review(change("next", sample::harmless(1)))
            .await
            .verdict,
        Some(Merge)
    );
}

#[tokio::test]
async fn a_drill_that_was_asked_for_is_queued_and_then_says_how_it_ended() {
    let team = Team::watchful().await;
    let run = team.blocked("orders").await.id;
    let status = async || {
        team.gate
            .study
            .requested_drill(&Actor::Local)
            .await
            .unwrap()
    };
    assert!(status().await.is_none());
    for is_down in [false, true] {
        if is_down {
            team.seats.script_all(|_| scripted::Reply::text("Hm"));
        }
        team.gate
            .study
            .request_drill(&Actor::Local, false)
            .await
            .unwrap();
        assert!(matches!(status().await, Some(RequestedDrill::Queued)));
        let executor = team.serve();
        team.until_idle().await;
        executor.stop().await;
        let Some(RequestedDrill::Ended(last)) = status().await else {
            panic!("it is still queued")
        };
        assert_eq!(last.result.ok(), Some(run).filter(|_| !is_down));
    }
}
