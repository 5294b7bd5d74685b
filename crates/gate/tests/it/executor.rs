//! Background reviews through crashes, newer revisions, outages and shutdown.

use empanel_gate::Actor;
use rules::{
    RunId,
    VerdictKind::*,
    people::{Decision, Role},
    report::RunState,
    settings::Settings,
};
use scripted::{Latch, Reply, sample, script};

use crate::team::{CLEAN_REVIEW, Team, VOTERS, change, eventually, request};

/// Makes `model` keep every answer until the latch is released.
fn stall(team: &Team, model: &str) -> Latch {
    let latch = Latch::default();
    let held = latch.clone();
    team.seats
        .script(model, move |call| script::passes(call).held_by(&held));
    latch
}

async fn seconds_until_due(team: &Team) -> i64 {
    team.number("SELECT due_at / 1000 FROM job").await - team.ledger.now().as_second()
}

#[tokio::test]
async fn after_a_crash_only_the_call_in_flight_is_paid_for_again() {
    let mut team = Team::new().await;
    stall(&team, "c");
    let crashing = team.serve();
    let run = team.submit(change("one", sample::harmless(1))).await;
    team.until_recorded(run, 2).await;
    team.seats.until_called(3).await;
    drop(crashing);
    team.seats.take_log();

    team.seats.script_all(script::passes);
    team.restart().await;
    team.pass_seconds(11);
    let _executor = team.serve();
    assert_eq!(team.finished(run).await.verdict, Some(Merge));
    assert_eq!(team.seats.take_log(), ["audit:a", "review:c", "summary:a"]);
    team.assert_intact().await;
}

#[tokio::test]
async fn an_interrupted_command_is_failed_and_its_answers_are_kept() {
    let team = Team::new().await;
    stall(&team, "c");
    tokio::select! {
        _ = team.review(change("one", sample::harmless(1))) => panic!("c never answered"),
        () = async { team.seats.until_called(3).await; team.until_recorded(RunId(1), 2).await } => {}
    }
    team.seats.take_log();

    team.seats.script_all(script::passes);
    team.pass_seconds(60);
    assert_eq!(
        team.review(change("one", sample::harmless(1)))
            .await
            .verdict,
        Some(Merge)
    );
    assert_eq!(team.seats.take_log(), ["audit:a", "review:c", "summary:a"]);
    assert_eq!(team.report(RunId(1)).await.state, RunState::Failed);
}

#[tokio::test]
async fn a_newer_revision_cancels_the_older_and_no_other() {
    let team = Team::new().await;
    let latch = stall(&team, "c");
    let _executor = team.serve();
    let older = team.submit(change("one", sample::harmless(1))).await;
    let bystander = team.submit(change("two", sample::harmless(2))).await;
    team.seats.until_called(6).await;

    let newer = team.submit(change("one", sample::harmless(3))).await;
    latch.release();
    assert_eq!(
        [
            team.finished(newer).await.verdict,
            team.finished(bystander).await.verdict
        ],
        [Some(Merge); 2]
    );
    let older = team.report(older).await;
    assert!(!older.may_merge());
    assert_eq!(
        older.failure.unwrap(),
        "A newer revision, run 3, took its place."
    );
    assert_eq!(
        team.seats
            .take_log()
            .iter()
            .filter(|call| *call == "audit:a")
            .count(),
        2
    );
}

#[tokio::test]
async fn an_endpoint_is_kept_full_and_never_overfull() {
    let team = Team::new().await;
    team.save(
        &Settings::parse(
            &VOTERS
                .map(|model| team.seats.seat(model, "concurrency = 2"))
                .concat(),
        )
        .unwrap(),
    )
    .await;
    let latch = Latch::default();
    let held = latch.clone();
    team.seats
        .script_all(move |call| script::passes(call).held_by(&held));
    let _executor = team.serve();
    for number in 0..4 {
        team.submit(change(&number.to_string(), sample::harmless(number)))
            .await;
    }
    let all_running = async || {
        team.number("SELECT count(*) FROM run WHERE state = 'running'")
            .await
            == 4
    };
    eventually("every run start", async || {
        all_running().await.then_some(())
    })
    .await;
    team.seats.until_called(2).await;

    latch.release();
    team.until_idle().await;
    assert_eq!(
        (team.seats.most_in_flight(), team.seats.calls().len()),
        (2, 20)
    );
}

#[tokio::test]
async fn an_outage_is_retried_at_growing_intervals_until_it_ends() {
    let team = Team::new().await;
    team.seats.script("b", |_| Reply::down());
    team.seats.script("c", |_| Reply::down());
    let _executor = team.serve();
    assert_eq!(
        team.review_as(&Actor::Local, change("one", sample::harmless(1)))
            .await
            .verdict,
        Some(Hold)
    );
    assert_eq!(seconds_until_due(&team).await, 15);

    team.pass_seconds(15);
    assert_eq!(team.finished(RunId(2)).await.verdict, Some(Hold));
    assert_eq!(seconds_until_due(&team).await, 60);
    team.seats.take_log();

    team.seats.script_all(script::passes);
    team.pass_seconds(60);
    assert_eq!(team.finished(RunId(3)).await.verdict, Some(Merge));
    assert_eq!(
        team.seats.take_log(),
        ["audit:a", "review:b", "review:c", "summary:a"]
    );
    assert_eq!(
        team.gate.decisions.inbox_size(&Actor::Local).await.unwrap(),
        0
    );
}

#[tokio::test]
async fn a_retry_never_overtakes_a_newer_revision_or_a_decision() {
    let team = Team::new().await;
    let olga = team.hire("olga", Role::Operator).await;
    team.seats.script_all(|_| Reply::down());
    let _executor = team.serve();
    team.review_as(&Actor::Local, change("pushed", sample::harmless(1)))
        .await;
    let held = team
        .review_as(&Actor::Local, change("denied", sample::harmless(2)))
        .await;

    team.seats.script_all(script::passes);
    team.gate
        .decisions
        .decide(&olga, held.id, &request(Decision::Deny))
        .await
        .unwrap();
    team.review_as(&Actor::Local, change("pushed", sample::harmless(3)))
        .await;
    team.pass_seconds(15);
    team.until_idle().await;
    assert_eq!(team.number("SELECT count(*) FROM run").await, 3);
}

#[tokio::test]
async fn a_hold_that_waiting_cannot_mend_is_not_retried() {
    let team = Team::new().await;
    team.seats
        .script_all(|_| Reply::text("I would rather write a poem."));
    let _executor = team.serve();
    assert_eq!(
        team.review_as(&Actor::Local, change("one", sample::harmless(1)))
            .await
            .verdict,
        Some(Hold)
    );
    assert_eq!(team.number("SELECT count(*) FROM job").await, 0);
}

#[tokio::test]
async fn shutdown_records_the_call_in_flight_and_the_next_start_resumes_at_once() {
    let mut team = Team::new().await;
    let latch = stall(&team, "c");
    let executor = team.serve();
    let run = team.submit(change("one", sample::harmless(1))).await;
    team.seats.until_called(3).await;

    executor.ask_to_stop();
    latch.release();
    executor.stop().await;
    let stopped = team.report(run).await;
    assert_eq!((stopped.state, stopped.usage.calls), (RunState::Running, 3));

    team.restart().await;
    let _executor = team.serve();
    assert_eq!(team.finished(run).await.verdict, Some(Merge));
    assert_eq!(team.seats.take_log(), CLEAN_REVIEW);
}

#[tokio::test]
async fn two_executors_share_the_queue_and_repeat_nothing() {
    let mut team = Team::new().await;
    let _first = team.serve();
    team.restart().await;
    let _second = team.serve();
    for number in 0..8 {
        team.submit(change(&number.to_string(), sample::harmless(number)))
            .await;
    }
    team.until_idle().await;
    assert_eq!(
        team.number("SELECT count(*) FROM run WHERE verdict = 'merge'")
            .await,
        8
    );
    assert_eq!(team.seats.calls().len(), 8 * CLEAN_REVIEW.len());
    team.assert_intact().await;
}
