//! The pack and the lookups in a generated repository of 50,000 files, and in one a tenth of that,
//! with instant scripted seats. Memory is read from `/proc`, so it runs on Linux.
#![allow(clippy::unwrap_used)]

mod common;

use std::{
    process::{ExitCode, Stdio},
    sync::{Arc, Mutex},
    time::Instant,
};

use common::machine::{Machine, finish};
use itertools::Itertools;
use scripted::{Latch, script};

const FUNCTIONS_PER_FILE: usize = 12;
const LOOKUPS: [(&str, &str, &str); 4] = [
    ("read", "src/area_1/module_100.py", ""),
    ("files", "src", ""),
    ("search", "", "price_of_77_3"),
    ("definition", "", "price_of_78_3"),
];

/// About 3 KB. Every file uses `shared_total`, which the change alters.
fn module(file: usize, files: usize) -> String {
    let mut random = fastrand::Rng::with_seed(file as u64);
    let function = |index| {
        let (other, rate, note) = (random.usize(..files), random.u32(..), random.u64(..));
        format!(
            "def price_of_{file}_{index}(basket, currency):\n    \"\"\"Applies rule {note:x}.\"\"\"\n    \
             lines = [line for line in basket.lines if line.rate > {rate}]\n    \
             return shared_total(lines) + price_of_{other}_{index}(basket, currency)\n"
        )
    };
    format!(
        "from core import shared_total\n\n{}",
        (0..FUNCTIONS_PER_FILE).map(function).join("\n")
    )
}

fn history(files: usize) -> String {
    let write =
        |path: &str, text: &str| format!("M 644 inline {path}\ndata {}\n{text}\n", text.len());
    let commit = |branch| {
        format!(
            "commit refs/heads/{branch}\ncommitter a <a@example.test> 0 +0000\ndata 6\nChange\n"
        )
    };
    let modules = (0..files).map(|file| {
        write(
            &format!("src/area_{}/module_{file}.py", file / 100),
            &module(file, files),
        )
    });
    [
        commit("main"),
        modules.collect(),
        write("src/core.py", "def shared_total(lines):\n    return 0\n"),
        commit("topic") + "from refs/heads/main\n",
        write(
            "src/core.py",
            "def shared_total(lines, currency):\n    return price_of_9_1(lines, currency)\n",
        ),
    ]
    .concat()
}

async fn measure(files: usize) -> Vec<(String, f64, f64)> {
    let machine = Machine::bare().await;
    for (step, input) in [
        ("init --initial-branch topic", ""),
        ("fast-import --quiet", &history(files)),
        ("reset --hard --quiet", ""),
    ] {
        finish(&mut machine.program("git", step), input)
            .await
            .exits(0);
    }
    // Or writing out the files that were just made would be timed too.
    finish(&mut machine.program("sync", ""), "").await.exits(0);
    let settings = machine.seats.settings(&["a", "b"]);
    machine.write(
        "panel.toml",
        format!("[rule]\ncanary_rate = 0\nlookup_rounds = 4\n{settings}"),
    );

    let (times, measured) = (Arc::new(Mutex::new(Vec::new())), Latch::default());
    let (clock, latch) = (times.clone(), measured.clone());
    machine.seats.script("a", move |call| {
        clock.lock().unwrap().push(Instant::now());
        match (call.kind.as_str(), LOOKUPS.get(call.turn())) {
            ("review", Some((tool, path, text))) => call.ballot(&[]).asking(tool, path, text),
            ("summary", _) => script::passes(call).held_by(&latch),
            _ => script::passes(call),
        }
    });
    let started = Instant::now();
    let mut review = machine
        .command("review --config panel.toml")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    machine
        .seats
        .until(|calls| calls.iter().any(|call| call.kind == "summary"))
        .await;
    let megabytes = common::megabytes(review.id().unwrap(), "VmHWM");
    measured.release();
    assert!(review.wait().await.unwrap().success());
    let prompt = &machine.seats.calls()[0].prompt;
    assert!(prompt.contains("Uses of shared_total") && prompt.contains("def price_of_9_1"));

    let times = times.lock().unwrap();
    let gaps = [&started]
        .into_iter()
        .chain(&*times)
        .tuple_windows()
        .map(|(from, to)| (*to - *from).as_secs_f64());
    let steps = [("from the start to the first call", 2.0)]
        .into_iter()
        .chain(LOOKUPS.map(|(tool, ..)| (tool, 0.5)));
    let seconds = steps
        .zip(gaps)
        .map(|((step, limit), seconds)| (format!("{files} files: {step}, s"), seconds, limit));
    seconds
        .chain([(format!("{files} files: peak MB"), megabytes, 150.0)])
        .collect()
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    common::judge(&[measure(5_000).await, measure(50_000).await].concat())
}
