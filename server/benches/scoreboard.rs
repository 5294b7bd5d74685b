//! The Models page on 100,000 runs, and a free replay of 10,000. Two arguments give other sizes.
//!
//! The ledger is generated. Scripted seats review the starter cases through the real pipeline, and those runs' events
//! are appended again under new contents, through the real `Tx::append`, a day to a transaction, over eight
//! repositories and a year. Only the runs that are replayed keep their calls, which the page never reads.
#![allow(clippy::unwrap_used)]

#[allow(dead_code)]
mod common;

use std::{
    process::ExitCode,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
    time::Instant,
};

use common::machine::Machine;
use gate::{
    Actor, Event, Gate, NamedCase, Secrets,
    ledger::{Ledger, Tx, event::Labelled},
};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use rules::{Digest, RunId, Settings, Subject, scoreboard::Truth};
use scripted::{
    Finding, Reply,
    character::{Change, Character},
};
use serde_json::{Value, json};

const DAYS: usize = 365;
const REPOS: usize = 8;
const SEATS: [(&str, Character, &str); 5] = [
    ("a", Character::CAREFUL, "voter"),
    ("b", Character::CAREFUL, "voter"),
    ("c", Character::INVENTIVE, "voter"),
    ("d", Character::AGREEABLE, "voter"),
    ("e", Character::DISMISSIVE, "trial"),
];
const PAGES: [&str; 6] = [
    "/models",
    "/models?repo=repo-3",
    "/models?days=90",
    "/models?repo=repo-3&days=90&prompt_version=1",
    "/models/record?model=c",
    "/models/evidence?model=c&measure=fell",
];

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let mut sizes = std::env::args().filter_map(|word| word.parse().ok());
    let runs: usize = sizes.next().unwrap_or(100_000);
    let replayed = sizes.next().unwrap_or(runs / 10);
    let (machine, started) = (Machine::bare().await, Instant::now());
    generate(&machine, runs, replayed).await;
    println!("Generated {runs} runs in {:.0} s", started.elapsed().as_secs_f64());

    machine.hire("olga", "operator").await;
    let server = machine.serve().await;
    let (session, mut measurements) = (server.session("olga").await, Vec::new());
    for page in PAGES {
        let mut millis = Vec::new();
        for _ in 0..11 {
            let started = Instant::now();
            let response = server.get(page).header("cookie", &session).send().await.unwrap();
            assert_eq!(response.status(), 200);
            assert!(response.text().await.unwrap().contains("</html>"));
            millis.push(started.elapsed().as_secs_f64() * 1e3);
        }
        millis.sort_by(f64::total_cmp);
        measurements.push((page, millis[millis.len() / 2], 100.0));
    }
    drop(server);

    let started = Instant::now();
    let ran = machine.run(&format!("replay --limit {replayed} --format json")).await;
    measurements.push(("Free replay, seconds", started.elapsed().as_secs_f64(), 5.0));
    let results: Value = serde_json::from_str(ran.exits(0)).unwrap();
    let results = results["runs"].as_array().unwrap();
    assert!(results.len() == replayed && results.iter().all(|run| run["before"] == run["after"]));
    println!("Replayed {replayed} runs. Pages are in milliseconds, the median of 11 requests.");
    common::judge(&measurements)
}

async fn generate(machine: &Machine, runs: usize, replayed: usize) {
    let days_ago = Arc::new(AtomicI64::new(DAYS as i64));
    let clock = days_ago.clone();
    let now = move || Timestamp::now() - SignedDuration::from_hours(24 * clock.load(Ordering::Relaxed));
    let ledger = Ledger::open(&machine.path("data")).await.unwrap().with_clock(Arc::new(now));
    let originals = record(machine, &ledger).await;
    for day in 0..DAYS {
        days_ago.store((DAYS - 1 - day) as i64, Ordering::Relaxed);
        let mut tx = ledger.write().await.unwrap();
        for number in day * runs / DAYS..(day + 1) * runs / DAYS {
            let (truth, events) = &originals[number % originals.len()];
            let is_replayed = number + replayed >= runs;
            let run = copy(&mut tx, events, number, is_replayed).await;
            if is_replayed && number.is_multiple_of(7) {
                let label = Labelled { truth: Some(*truth), note: "".into(), findings: Vec::new() };
                tx.append(Some(run), None, Event::Labelled(label)).await.unwrap();
            }
        }
        tx.commit().await.unwrap();
    }
    ledger.close().await;
}

/// The events of one real run of each starter case.
async fn record(machine: &Machine, ledger: &Ledger) -> Vec<(Truth, Vec<Event>)> {
    let gate = Gate::over(ledger.clone(), Secrets::new(|_| None)).unwrap();
    let seats = SEATS.map(|(model, _, role)| machine.seats.seat(model, &format!("role = '{role}'"))).concat();
    let settings = Settings::parse(&format!("[rule]\ncanary_rate = 0.25\n{seats}")).unwrap();
    gate.save_settings(&Actor::Local, &settings, "Seat the scripted panel", None).await.unwrap();
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../cases")).unwrap();
    let mut originals = Vec::new();
    for (number, path) in files.map(|entry| entry.unwrap().path()).sorted().enumerate() {
        let named = NamedCase::parse(&number.to_string(), &std::fs::read_to_string(path).unwrap()).unwrap();
        let defect = named.case.defect.as_ref().map(|it| Finding::major(&it.path, &it.quote, &it.claim));
        for (model, character, _) in SEATS {
            let change = Change { diff: named.case.diff.clone(), defect: defect.clone() };
            machine.seats.script(model, move |call| Reply::text(&character.answer(call, &change, number)));
        }
        let run = gate.review(named.submission(), None, &|_| {}).await.unwrap().id;
        gate.study(run, true).await.unwrap();
        let entries = ledger.read().await.unwrap().record_of(run).await.unwrap();
        originals.push((named.case.truth(), entries.into_iter().map(|entry| by_reference(&entry.body)).collect()));
    }
    originals
}

/// With hashes in place of its texts, which are stored already.
fn by_reference(event: &Event) -> Event {
    fn replace(value: &mut Value) {
        match value {
            Value::Object(fields) => match fields.get("$text").and_then(Value::as_str) {
                Some(text) => *value = json!({"$ref": Digest::of(text)}),
                None => fields.values_mut().for_each(replace),
            },
            Value::Array(items) => items.iter_mut().for_each(replace),
            _ => {}
        }
    }
    let mut value = json!(event);
    replace(&mut value);
    serde_json::from_value(value).unwrap()
}

async fn copy(tx: &mut Tx, events: &[Event], number: usize, has_calls: bool) -> RunId {
    let [Event::Opened(opened), rest @ ..] = events else { panic!("a run begins by being opened") };
    let mut opened = (**opened).clone();
    let content = Digest::of(number.to_string());
    let repo = format!("repo-{}", usize::from(content.0[1]) % REPOS);
    opened.subject = Subject { repo, change: format!("change-{number}"), content };
    let run = tx.open_run(None, opened).await.unwrap();
    for event in rest {
        if has_calls || matches!(event, Event::Concluded(_) | Event::Tried(_) | Event::Drilled(_)) {
            tx.append(Some(run), None, event.clone()).await.unwrap();
        }
    }
    run
}
