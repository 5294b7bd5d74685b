//! The dashboard on generated ledgers of 100,000 and 1,000,000 runs. Two arguments give other
//! sizes, in thousands.
#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;
mod generate;
mod record;
mod site;

use std::{
    process::ExitCode,
    time::{Duration, Instant},
};

use common::percentile;
use generate::RUNS_A_DAY;
use serde_json::Value;
use site::Site;

const REQUESTS: usize = 200;
const PREVIEWS: usize = 20;
const REPLAYED: usize = 10_000;
/// Long enough for the server to count as idle.
const REST: Duration = Duration::from_secs(25);

/// Each with words that only a filled page has. `{run}` is drawn from the whole ledger for each
/// request.
const PAGES: [(&str, &str, &str); 16] = [
    ("History", "/", "Older"),
    (
        "History, filtered",
        "/?repo=repo-3&verdict=block&model=c",
        "change-",
    ),
    ("Search, rare word", "/?q=concat", "History"),
    ("Search, common word", "/?q=the&verdict=block", "change-"),
    ("Run", "/runs/{run}", "Ballots"),
    ("Inbox", "/appeals", "Inbox"),
    (
        "Inbox, filtered",
        "/appeals?mine=true&why=unresolved",
        "Inbox",
    ),
    ("Overview", "/overview", "Defects caught"),
    ("Overview, 90 days", "/overview?days=90", "Defects caught"),
    ("Overview, all time", "/overview?days=all", "Defects caught"),
    (
        "Runs behind a figure",
        "/overview/runs?figure=changes&days=all",
        "href=\"/runs/",
    ),
    ("Models", "/models", "survived"),
    (
        "Models, filtered",
        "/models?repo=repo-3&days=90",
        "survived",
    ),
    (
        "Evidence",
        "/models/evidence?model=c&measure=fell",
        "href=\"/runs/",
    ),
    ("Compare", "/models/compare?model=c&against=a", "Share of"),
    ("Audit log", "/audit", "labelled"),
];

type Measurements = Vec<(String, f64, f64)>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let mut given = std::env::args().filter_map(|word| word.parse().ok());
    let sizes = [100, 1_000].map(|days| given.next().unwrap_or(days));
    let recording = record::starter_cases().await;
    println!(
        "A real run stores {} bytes, with every prompt and reply",
        recording.bytes_per_run
    );

    let mut sites = Vec::new();
    for days in sizes {
        let machine = generate::ledger(&recording, days).await;
        sites.push(Site::serve(machine, days * RUNS_A_DAY).await);
    }
    let [small, large] = &sites[..] else {
        unreachable!("there are two sizes")
    };
    let mut measured = vec![
        ("Start-up, seconds".to_owned(), large.start_seconds, 1.0),
        (
            "Idle after start-up, MB".to_owned(),
            large.megabytes("VmRSS"),
            40.0,
        ),
        (
            "The heaviest first page load, KB compressed".to_owned(),
            large.first_load_kilobytes().await,
            250.0,
        ),
    ];
    for is_admin in [true, false] {
        measured.extend(pages(small, large, is_admin).await);
    }
    let mut previews = Vec::new();
    for _ in 0..PREVIEWS {
        previews.push(large.preview_millis().await);
    }
    measured.push((
        "The slowest settings preview, ms".to_owned(),
        percentile(&previews, 100),
        300.0,
    ));
    tokio::time::sleep(REST).await;
    let [resident, private] = ["VmRSS", "RssAnon"].map(|kind| large.megabytes(kind));
    println!(
        "After every page, {resident:.0} MB are resident, of which {private:.0} are not mapped from files"
    );
    measured.push(("Idle after every page, MB".to_owned(), resident, 50.0));
    measured.push((
        format!("Free replay, seconds for each {REPLAYED} runs"),
        replay(small).await,
        5.0,
    ));
    common::judge(&measured)
}

/// The two servers take turns, so that whatever else the machine does falls on both.
async fn pages(small: &Site, large: &Site, is_admin: bool) -> Measurements {
    let mut measured = Vec::new();
    for (name, path, words) in PAGES {
        let name = format!(
            "{name} ({})",
            if is_admin { "admin" } else { "3 repositories" }
        );
        let mut millis = [Vec::new(), Vec::new()];
        for request in 0..REQUESTS {
            for (site, millis) in [small, large].into_iter().zip(&mut millis) {
                let any = (request * 7_919_993) % site.runs;
                // The fourth run of each day is in a repository that both may read.
                let run = if is_admin {
                    any + 1
                } else {
                    any - any % RUNS_A_DAY + 4
                };
                millis.push(
                    site.page_millis(is_admin, &path.replace("{run}", &run.to_string()), words)
                        .await,
                );
            }
        }
        let [medians, tails] =
            [50, 99].map(|percent| millis.each_ref().map(|millis| percentile(millis, percent)));
        println!("{name:40} median {medians:5.1?} ms, 99th percentile {tails:5.1?} ms");
        measured.push((
            format!("{name}: 99th percentile, ms"),
            tails[0].max(tails[1]),
            50.0,
        ));
        measured.push((
            format!("{name}: the larger, as a multiple"),
            tails[1] / tails[0],
            2.0,
        ));
    }
    measured
}

async fn replay(site: &Site) -> f64 {
    let started = Instant::now();
    let ran = site
        .machine
        .run(&format!("replay --limit {REPLAYED} --format json"))
        .await;
    let seconds = started.elapsed().as_secs_f64();
    let results: Value = serde_json::from_str(ran.exits(0)).unwrap();
    let results = results["runs"].as_array().unwrap();
    assert!(
        results.len() >= REPLAYED.min(site.runs)
            && results.iter().all(|run| run["before"] == run["after"])
    );
    println!(
        "Replayed {} runs, the latest and every labelled one, in {seconds:.1} s",
        results.len()
    );
    seconds * REPLAYED as f64 / results.len() as f64
}
