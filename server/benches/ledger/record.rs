//! Real runs: scripted seats review each starter case through the whole pipeline.

use gate::{Actor, Event, Gate, NamedCase, Secrets, ledger::Ledger};
use itertools::Itertools;
use rules::{scoreboard::Truth, settings::Settings};
use scripted::{
    Finding, Reply, Seats,
    character::{Change, Character},
};

pub const SEATS: [(&str, Character); 3] = [
    ("a", Character::CAREFUL),
    ("b", Character::CAREFUL),
    ("c", Character::INVENTIVE),
];

pub struct Recording {
    pub settings: Settings,
    pub runs: Vec<(Truth, Vec<Event>)>,
    /// With every prompt and reply.
    pub bytes_per_run: u64,
}

pub async fn starter_cases() -> Recording {
    let (seats, folder) = (Seats::start().await, tempfile::tempdir().unwrap());
    let ledger = Ledger::open(folder.path()).await.unwrap();
    let gate = Gate::over(ledger.clone(), Secrets::new(|_| None)).unwrap();
    let settings = Settings::parse(&seats.settings(&SEATS.map(|(model, _)| model))).unwrap();
    gate.settings
        .save(&Actor::Local, &settings, "Seat the scripted panel", None)
        .await
        .unwrap();
    let size = async |name| {
        ledger.backup(&folder.path().join(name)).await.unwrap();
        folder.path().join(name).metadata().unwrap().len()
    };

    let (empty, mut runs) = (size("empty").await, Vec::new());
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../cases")).unwrap();
    for (number, path) in files
        .map(|entry| entry.unwrap().path())
        .sorted()
        .enumerate()
    {
        let named =
            NamedCase::parse(&number.to_string(), &std::fs::read_to_string(path).unwrap()).unwrap();
        let defect = named
            .case
            .defect
            .as_ref()
            .map(|it| Finding::major(&it.path, &it.quote, &it.claim));
        for (model, character) in SEATS {
            let change = Change {
                diff: named.case.diff.clone(),
                defect: defect.clone(),
            };
            seats.script(model, move |call| {
                Reply::text(&character.answer(call, &change, number))
            });
        }
        let run = gate
            .reviews
            .review(named.submission(), None, &|_| {})
            .await
            .unwrap()
            .id;
        gate.study.after_verdict(run, true).await.unwrap();
        let entries = ledger.read().await.unwrap().record_of(run).await.unwrap();
        runs.push((
            named.case.truth(),
            entries.into_iter().map(|entry| entry.body).collect(),
        ));
    }
    let bytes_per_run = (size("filled").await - empty) / runs.len() as u64;
    Recording {
        settings,
        runs,
        bytes_per_run,
    }
}
