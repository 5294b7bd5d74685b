//! 200 different reviews submitted at once to `serve`, with three scripted seats that take a second
//! for each call.
#![allow(clippy::unwrap_used)]

mod common;

use std::{
    process::ExitCode,
    time::{Duration, Instant},
};

use common::machine::{Machine, VOTERS};
use futures_util::future::join_all;
use scripted::{sample, script};

const REVIEWS: usize = 200;
/// Three ballots, the audit and the summary.
const CALLS: usize = 5 * REVIEWS;
/// For the one endpoint that the seats share.
const CONCURRENCY: usize = 50;
const CALL: Duration = Duration::from_secs(1);

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let machine = Machine::bare().await;
    let seats = VOTERS
        .map(|model| {
            machine
                .seats
                .seat(model, &format!("concurrency = {CONCURRENCY}"))
        })
        .concat();
    machine
        .pipe(
            &format!("{}{seats}", common::machine::NO_DRILLS),
            "settings import -",
        )
        .await
        .exits(0);
    machine
        .seats
        .script_all(|call| script::passes(call).after(CALL));
    let (token, server) = (machine.hire("ci", "service").await, machine.serve().await);

    let ((before, _), started) = (common::children(), Instant::now());
    let runs = join_all(
        (0..REVIEWS).map(async |number| server.submit(&token, &sample::harmless(number)).await),
    )
    .await;
    let accepted = started.elapsed().as_secs_f64();
    for run in &runs {
        assert_eq!(server.finished(&token, run).await["verdict"], "merge");
    }
    let seconds = started.elapsed().as_secs_f64();
    server.terminate();
    assert_eq!(server.exit_code().await, Some(0));
    let (after, megabytes) = common::children();

    assert_eq!(machine.seats.take_log().len(), CALLS);
    assert!(machine.seats.most_in_flight() <= CONCURRENCY);
    machine.run("verify").await.exits(0);
    let own_time = CALL.as_secs_f64() * CALLS as f64 / CONCURRENCY as f64;
    println!(
        "{REVIEWS} reviews accepted in {accepted:.2} s and finished in {seconds:.2} s, with {:.2} s of CPU",
        after - before
    );
    println!("The seats need {own_time} s for {CALLS} calls, {CONCURRENCY} at once");
    common::judge(&[
        (
            "Time, as a multiple of the seats' own",
            seconds / own_time,
            1.25,
        ),
        ("Peak MB", megabytes, 100.0),
    ])
}
