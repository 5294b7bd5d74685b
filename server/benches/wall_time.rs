//! A review's wall time beside its slowest chain of calls, with scripted seats of different speeds.
#![allow(clippy::unwrap_used)]

mod common;

use std::{
    process::ExitCode,
    time::{Duration, Instant},
};

use common::machine::{Machine, VOTERS};
use scripted::{Call, sample, script};

const FAST: Duration = Duration::from_millis(200);
const SLOW: Duration = Duration::from_secs(1);
/// Each is too large to share a part.
const BULKY_FILES: usize = 6;

/// Seconds. Seat `a` objects to the sample's defect, the others find nothing, and every seat then
/// confirms it.
async fn review(diff: &str, delay: fn(&Call) -> Duration) -> (f64, Vec<String>) {
    let machine = Machine::bare().await;
    let seats = VOTERS
        .map(|model| {
            machine
                .seats
                .seat(model, "concurrency = 50\ncontext_tokens = 32000")
        })
        .concat();
    machine
        .pipe(
            &format!("{}{seats}", common::machine::NO_DRILLS),
            "settings import -",
        )
        .await
        .exits(0);
    let objects = script::objects_to(sample::injection());
    machine.seats.script_all(move |call| {
        if call.model == "a" {
            objects(call)
        } else {
            script::nods(call)
        }
        .after(delay(call))
    });
    let started = Instant::now();
    machine
        .pipe(diff, "review --diff - --repo shop")
        .await
        .exits(1);
    (started.elapsed().as_secs_f64(), machine.seats.take_log())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    // Ballots, the debate and the summary each wait for a slow call.
    let (whole, calls) = review(
        &sample::diff(),
        |call| if call.model == "c" { FAST } else { SLOW },
    )
    .await;
    println!("One part: {whole:.2} s for {}", calls.join(" "));

    // The defect's part is debated while the other parts still wait for their ballots, and then
    // comes the summary.
    let bulk = "total = price_of(basket) + shipping\n".repeat(1_000);
    let files =
        (0..BULKY_FILES).map(|file| sample::new_file(&format!("area_{file}/module.py"), &bulk));
    let (split, calls) = review(&(sample::diff() + &files.collect::<String>()), |call| {
        if call.kind == "review" && !call.shows(&sample::injection()) {
            2 * SLOW
        } else {
            SLOW
        }
    })
    .await;
    println!(
        "{} parts: {split:.2} s",
        calls.iter().filter(|call| *call == "review:a").count()
    );

    let chain = 3.0 * SLOW.as_secs_f64();
    common::judge(&[
        (
            "One part: time, as a multiple of the slowest chain",
            whole / chain,
            1.05,
        ),
        (
            "Several parts: time, as a multiple of the slowest chain",
            split / chain,
            1.05,
        ),
    ])
}
