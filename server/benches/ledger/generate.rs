//! A large ledger. One day of runs is appended by the real `Tx::append`, and SQL repeats that day
//! up to today.
//!
//! Every run has all of its entries and derived rows. The copies share their texts, and their
//! hashes do not chain.

use std::sync::Arc;

use gate::{
    Actor, Event, Gate, Secrets,
    ledger::{Ledger, Tx, event::Labelled},
};
use jiff::{SignedDuration, Timestamp};
use rules::{Digest, change::Subject, scoreboard::Truth};
use sqlx::{ConnectOptions, Connection, sqlite::SqliteConnectOptions};

use crate::{common::machine::Machine, record::Recording};

pub const RUNS_A_DAY: usize = 1_000;
const REPOS: usize = 200;
/// What the account `oda` may read.
const SHOWN: [&str; 3] = ["repo-3", "repo-5", "repo-7"];
const AUTHORS: u8 = 40;
const LABELLED_ONE_IN: usize = 7;

pub async fn ledger(recording: &Recording, days: usize) -> Machine {
    let machine = Machine::bare().await;
    let first_day = Timestamp::now() - SignedDuration::from_hours(24 * (days as i64 - 1));
    let ledger = Ledger::open(&machine.path("data"))
        .await
        .unwrap()
        .with_clock(Arc::new(move || first_day));
    let gate = Gate::over(ledger.clone(), Secrets::new(|_| None)).unwrap();
    machine.hire("ada", "admin").await;
    machine.hire("oda", "operator").await;
    let closed = recording
        .settings
        .clone()
        .with_entry("*", |entry| entry.readers = Some(Vec::new()));
    let settings = SHOWN.iter().fold(closed, |settings, repo| {
        settings.with_entry(repo, |entry| entry.readers = Some(vec!["oda".into()]))
    });
    gate.settings
        .save(&Actor::Local, &settings, "Seat the scripted panel", None)
        .await
        .unwrap();

    let mut tx = ledger.write().await.unwrap();
    tx.seat(&recording.settings.policy_for("repo").unwrap())
        .await
        .unwrap();
    for (number, (truth, events)) in recording.runs.iter().cycle().take(RUNS_A_DAY).enumerate() {
        append(&ledger, &mut tx, number, *truth, events).await;
    }
    tx.commit().await.unwrap();
    ledger.backup(&machine.path("day.db")).await.unwrap();
    ledger.close().await;

    let file = machine.path("data").join(Ledger::FILE_NAME);
    let mut db = SqliteConnectOptions::new()
        .filename(file)
        .foreign_keys(false)
        .connect()
        .await
        .unwrap();
    sqlx::query("ATTACH ? AS one")
        .bind(machine.path("day.db").to_str())
        .execute(&mut db)
        .await
        .unwrap();
    sqlx::query("CREATE TEMP TABLE wanted AS SELECT ? AS days")
        .bind(days as i64)
        .execute(&mut db)
        .await
        .unwrap();
    sqlx::raw_sql(include_str!("repeat.sql"))
        .execute(&mut db)
        .await
        .unwrap();
    db.close().await.unwrap();
    machine
}

async fn append(ledger: &Ledger, tx: &mut Tx, number: usize, truth: Truth, events: &[Event]) {
    let [Event::Opened(opened), rest @ ..] = events else {
        panic!("a run begins by being opened")
    };
    let (mut opened, content) = ((**opened).clone(), Digest::of(number.to_string()));
    opened.author = format!("author-{}", content.0[0] % AUTHORS);
    opened.subject = Subject {
        repo: format!("repo-{}", (number + number / REPOS) % REPOS).into(),
        change: format!("change-{number}").into(),
        content,
    };
    let opened = ledger
        .prepare(Event::Opened(Box::new(opened)))
        .await
        .unwrap();
    let run = tx.open_prepared_run(None, opened).await.unwrap();
    let label = Event::Labelled(Labelled {
        truth: Some(truth),
        note: "".into(),
        findings: Vec::new(),
        withdrawn: Vec::new(),
        withdraws_truth: false,
    });
    for event in rest
        .iter()
        .cloned()
        .chain(number.is_multiple_of(LABELLED_ONE_IN).then_some(label))
    {
        tx.append(Some(run), None, event).await.unwrap();
    }
}
