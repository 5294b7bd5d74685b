//! A review during which the process dies, again and again.

use empanel_gate::Actor;
use rules::{RunId, Status, VerdictKind::*, report::Report};
use scripted::{Latch, sample, script};

use crate::team::{Team, change, eventually};

/// Seat `c` never answers about the sample. `a` and `b` object to it.
async fn team() -> Team {
    let team = Team::watchful().await;
    let never = Latch::default();
    team.seats
        .script("c", move |call| match call.shows(&sample::injection()) {
            true => script::passes(call).held_by(&never),
            false => script::passes(call),
        });
    team
}

/// Starts another process, and kills it once it has made that many more calls.
async fn die_after(team: &mut Team, calls: usize) {
    team.restart().await;
    team.pass_seconds(11);
    team.seats.take_log();
    let _executor = team.serve();
    team.seats.until_called(calls).await;
}

/// The run has two ballots, and its process has died five times since.
async fn doomed(team: &mut Team) -> RunId {
    let run = team.submit(change("orders", sample::diff())).await;
    let first = team.serve();
    team.until_recorded(run, 2).await;
    team.seats.until_called(3).await;
    drop(first);
    for _ in 0..4 {
        die_after(team, 1).await;
    }
    team.restart().await;
    team.pass_seconds(11);
    run
}

fn is_held_as_crashed(report: &Report) -> bool {
    report.verdict == Some(Hold) && report.headline().contains("Empanel stopped each time")
}

#[tokio::test]
async fn after_five_deaths_it_holds_with_what_was_raised_and_the_queue_goes_on() {
    let mut team = team().await;
    let run = doomed(&mut team).await;
    let _executor = team.serve();
    let held = team.finished(run).await;
    assert!(
        is_held_as_crashed(&held) && held.count(Status::Unresolved) > 0,
        "{held:#?}"
    );
    let other = team
        .review_as(&Actor::Local, change("other", sample::harmless(1)))
        .await;
    assert_eq!(other.verdict, Some(Merge));
    team.until_idle().await;

    team.seats.script_all(script::nods);
    team.seats.take_log();
    let again = team
        .gate
        .decisions
        .retry_hold(&Actor::Local, run)
        .await
        .unwrap();
    assert_eq!(team.finished(again).await.verdict, Some(Block));
    assert!(!team.seats.take_log().contains(&"review:a".to_owned()));
    team.assert_intact().await;
}

#[tokio::test]
async fn reviews_that_died_together_are_tried_one_at_a_time() {
    let mut team = Team::new().await;
    let latch = Latch::default();
    let held = latch.clone();
    team.seats
        .script_all(move |call| script::passes(call).held_by(&held));
    for number in 0..2 {
        team.submit(change(&number.to_string(), sample::harmless(number)))
            .await;
    }
    for calls in [6, 6, 3, 3, 3] {
        die_after(&mut team, calls).await;
    }
    latch.release();
    team.restart().await;
    team.pass_seconds(11);
    let _executor = team.serve();
    assert!(is_held_as_crashed(&team.finished(RunId(1)).await));
    assert_eq!(team.finished(RunId(2)).await.verdict, Some(Merge));
}

#[tokio::test]
async fn a_dead_process_is_found_out_before_its_leases_end() {
    let mut team = team().await;
    let run = team.submit(change("orders", sample::diff())).await;
    die_after(&mut team, 3).await;
    team.seats
        .script_all(script::objects_to(sample::injection()));
    // The task that was aborted lets go of its lock only when it is next polled.
    tokio::task::yield_now().await;

    team.restart().await;
    let _executor = team.serve();
    let (soon, lease) = (
        team.ledger.now().as_second() + 1,
        "SELECT lease_until / 1000 FROM job",
    );
    eventually("the lease cut short", async || {
        (team.number(lease).await == soon).then_some(())
    })
    .await;
    team.pass_seconds(2);
    assert_eq!(team.finished(run).await.verdict, Some(Block));
}
