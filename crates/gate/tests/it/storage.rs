//! The file itself: backups, versions, permissions and a full disk.

use empanel_gate::{Actor::Local, Error};
use ledger::Ledger;
use rules::VerdictKind;
use scripted::sample;

use crate::team::{Team, assert_refused, change, eventually};

#[tokio::test]
async fn a_backup_taken_while_serving_is_intact_and_replaces_nothing() {
    let (team, folder) = (Team::new().await, tempfile::tempdir().unwrap());
    let _executor = team.serve();
    for number in 0..5 {
        team.submit(change(&number.to_string(), sample::harmless(number)))
            .await;
    }
    let copy = folder.path().join(Ledger::FILE_NAME);
    team.gate.upkeep.backup(&Local, &copy).await.unwrap();
    assert_refused(
        team.gate.upkeep.backup(&Local, &copy).await,
        "already exists",
    );

    let restored = Ledger::open(folder.path()).await.unwrap();
    assert_eq!(restored.verify().await.unwrap().problems, [""; 0]);
    assert_eq!(
        restored
            .read()
            .await
            .unwrap()
            .runs(&Default::default(), 10)
            .await
            .unwrap()
            .len(),
        5
    );
}

#[tokio::test]
async fn a_newer_ledger_is_refused_untouched() {
    let team = Team::new().await;
    team.sql("INSERT INTO _sqlx_migrations VALUES (9999, 'from the future', 0, true, x'00', 0)")
        .await
        .unwrap();
    team.gate.close().await;
    team.sql("PRAGMA wal_checkpoint(TRUNCATE)").await.unwrap();
    let before = std::fs::read(team.file()).unwrap();

    assert!(matches!(
        Ledger::open(team.file().parent().unwrap()).await,
        Err(ledger::Error::Newer)
    ));
    assert!(std::fs::read(team.file()).unwrap() == before);
}

#[tokio::test]
async fn several_processes_can_create_one_ledger_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let ledgers = futures_util::future::try_join_all((0..4).map(|_| Ledger::open(folder.path())))
        .await
        .unwrap();
    assert_eq!(ledgers[0].verify().await.unwrap().problems, [""; 0]);
}

#[cfg(unix)]
#[tokio::test]
async fn only_its_owner_can_read_the_ledger() {
    use std::os::unix::fs::PermissionsExt;

    let team = Team::new().await;
    for file in [team.file(), team.file().with_extension("db-wal")] {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[tokio::test]
async fn a_full_disk_refuses_new_work_and_loses_nothing_acknowledged() {
    let team = Team::new().await;
    team.submit(change("first", sample::harmless(0))).await;
    team.ledger.limit_pages(1).await.unwrap();
    let mut accepted = 1;
    let refusal = loop {
        match team
            .gate
            .reviews
            .submit(
                &Local,
                change(&accepted.to_string(), sample::harmless(accepted)),
            )
            .await
        {
            Ok(_) => accepted += 1,
            Err(refusal) => break refusal,
        }
    };
    assert!(
        matches!(refusal, Error::Ledger(ledger::Error::Full)),
        "{refusal}"
    );

    let _executor = team.serve();
    let failures = async || {
        team.number("SELECT count(*) FROM job WHERE failures > 0")
            .await
    };
    eventually("a review run out of room", async || {
        (failures().await > 0).then_some(())
    })
    .await;
    assert_eq!(
        team.number("SELECT count(*) FROM run WHERE state = 'failed'")
            .await,
        0
    );

    team.ledger.limit_pages(1_000_000).await.unwrap();
    let is_idle = async || {
        team.pass_seconds(1);
        team.number("SELECT count(*) FROM job").await == 0
    };
    eventually("the reviews resume", async || is_idle().await.then_some(())).await;
    let runs = team
        .gate
        .runs
        .history(&Local, &Default::default(), 200)
        .await
        .unwrap()
        .runs;
    assert_eq!(
        Vec::from_iter(runs.iter().map(|run| run.verdict)),
        vec![Some(VerdictKind::Merge); accepted]
    );
    team.assert_intact().await;
}
