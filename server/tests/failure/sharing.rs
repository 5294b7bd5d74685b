//! Several processes on one data folder.

use std::cell::RefCell;

use futures_util::future::join_all;
use scripted::{sample, script};

use crate::{
    file::sql,
    machine::{Machine, SERVE, eventually},
};

#[tokio::test]
async fn reviews_and_a_server_start_together_on_a_new_folder() {
    let machine = Machine::bare().await;
    machine
        .seats
        .script_all(script::objects_to(sample::injection()));
    // Each content is reviewed by two processes at once.
    let changes = [
        (sample::diff(), 1),
        (sample::harmless(1), 0),
        (sample::harmless(2), 0),
    ];
    let reviews = changes.iter().chain(&changes).map(async |(diff, code)| {
        let ran = machine
            .pipe(diff, "review --diff - --config panel.toml")
            .await;
        ran.exits(*code);
        assert!(
            !ran.err.contains("error") && !ran.err.contains("warning"),
            "{ran:#?}"
        );
    });
    let (_, server) = tokio::join!(join_all(reviews), machine.serve());

    let token = machine.hire("ci", "service").await;
    for run in 1..=2 * changes.len() {
        server
            .finished(&token, &format!("/api/v1/runs/{run}"))
            .await;
    }
    assert_eq!(
        machine
            .seats
            .take_log()
            .iter()
            .filter(|call| *call == "review:a")
            .count(),
        changes.len()
    );
    server.terminate();
    assert_eq!(server.exit_code().await, Some(0));
    let log = std::fs::read_to_string(machine.path("serve.log")).unwrap();
    assert!(!log.contains("ERROR") && !log.contains("WARN"), "{log}");
    machine.run("verify").await.exits(0);
}

#[tokio::test]
async fn a_backup_taken_under_load_restores_verifies_and_finishes_its_reviews() {
    let machine = Machine::new().await;
    let (token, server) = (machine.hire("ci", "service").await, machine.serve().await);
    let (latch, stuck) = (scripted::Latch::default(), sample::injection());
    let held = latch.clone();
    machine
        .seats
        .script_all(move |call| match call.shows(&stuck) {
            true => script::passes(call).held_by(&held),
            false => script::passes(call),
        });
    // One review is sure to be half done in the backup.
    let acknowledged = RefCell::new(vec![server.submit(&token, &sample::diff()).await]);
    let clients = join_all((0..3).map(async |client| {
        for number in (client..).step_by(3) {
            let run = server.submit(&token, &sample::harmless(number)).await;
            acknowledged.borrow_mut().push(run.clone());
            server.finished(&token, &run).await;
        }
    }));
    let backup = async {
        eventually("some load", async || {
            (acknowledged.borrow().len() > 6).then_some(())
        })
        .await;
        let before = acknowledged.borrow().clone();
        std::fs::create_dir(machine.path("restored")).unwrap();
        machine.run("backup restored/empanel.db").await.exits(0);
        before
    };
    let before = tokio::select! {
        before = backup => before,
        _ = clients => unreachable!("the clients go on for ever"),
    };
    drop(server);
    latch.release();

    machine.run("verify --data restored").await.exits(0);
    assert_eq!(
        sql(
            &machine.path("restored"),
            "SELECT state FROM run WHERE id = 1"
        )
        .await,
        ["running"]
    );
    let restored = machine
        .serve_with(machine.command(SERVE).args(["--data", "restored"]))
        .await;
    for run in before {
        assert_eq!(restored.finished(&token, &run).await["verdict"], "merge");
    }
    machine.run("verify --data restored").await.exits(0);
}
