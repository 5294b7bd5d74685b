//! A ledger that a newer version wrote.

use gate::ledger::event::VERSION;
use scripted::sample;

use crate::{
    file::sql,
    machine::{Machine, SERVE},
};

const MIGRATED: &str =
    "INSERT INTO _sqlx_migrations VALUES (9999, 'from a newer version', 0, true, x'00', 0)";

async fn assert_refused_untouched(machine: &Machine, folder: &str) {
    // SQLite may leave an empty log beside a file that it only read.
    let bytes = || {
        ["db", "db-wal"].map(|end| std::fs::read(machine.path(&format!("{folder}/empanel.{end}"))))
    };
    let before = bytes().map(Result::unwrap_or_default);
    for command in [
        SERVE,
        "review --diff -",
        "verify",
        "rebuild",
        "backup other.db",
        "settings import panel.toml",
    ] {
        let ran = machine
            .pipe(&sample::diff(), &format!("{command} --data {folder}"))
            .await;
        ran.assert_refused("written by a newer version of Empanel, and was left untouched");
        assert!(
            bytes().map(Result::unwrap_or_default) == before,
            "`{command}` changed the ledger"
        );
    }
    assert!(machine.seats.calls().is_empty());
}

#[tokio::test]
async fn one_with_a_newer_schema_is_refused_untouched() {
    let machine = Machine::new().await;
    sql(&machine.path("data"), MIGRATED).await;
    assert_refused_untouched(&machine, "data").await;
}

#[tokio::test]
async fn one_with_newer_entries_is_refused_untouched() {
    let machine = Machine::new().await;
    let entry = format!(
        "INSERT INTO entry SELECT max(seq) + 1, 0, 'new', {VERSION} + 1, NULL, NULL, '', '' FROM entry"
    );
    sql(&machine.path("data"), &entry).await;
    assert_refused_untouched(&machine, "data").await;
}

#[tokio::test]
async fn a_backup_is_refused_untouched() {
    let machine = Machine::new().await;
    std::fs::create_dir(machine.path("restored")).unwrap();
    machine.run("backup restored/empanel.db").await.exits(0);
    sql(&machine.path("restored"), MIGRATED).await;
    assert_eq!(
        sql(&machine.path("restored"), "PRAGMA journal_mode").await,
        ["delete"]
    );
    assert_refused_untouched(&machine, "restored").await;
}

#[tokio::test]
async fn one_that_a_crash_left_with_a_log_is_refused_untouched() {
    let machine = Machine::new().await;
    let server = machine.serve().await;
    sql(&machine.path("data"), MIGRATED).await;
    server.signal(nix::sys::signal::SIGKILL);
    server.exit_code().await;
    assert!(
        machine
            .path("data/empanel.db-wal")
            .metadata()
            .unwrap()
            .len()
            > 0
    );
    assert_refused_untouched(&machine, "data").await;
}
