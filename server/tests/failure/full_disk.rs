//! The server on a small file system of its own, which really fills.

use std::{fs, io, path::PathBuf};

use scripted::{Latch, sample, script};
use serde_json::json;

use crate::machine::{Machine, SERVE, answer, binary, finish, status};

const MOUNT: &str = "mount -t tmpfs -o size=16m none disk";

#[tokio::test]
async fn a_full_disk_is_named_loses_nothing_and_is_recovered_from() {
    let machine = Machine::new().await;
    let token = machine.hire("ci", "service").await;
    fs::create_dir(machine.path("disk")).unwrap();
    let in_namespace = |script: &str| {
        let mut command = machine.program("unshare", "--map-root-user --mount sh -c");
        command.arg(script).arg(binary());
        command
    };
    let trial = finish(&mut in_namespace(MOUNT), "").await;
    if trial.code != Some(0) {
        return eprintln!(
            "skipped, since this system allows no user namespace: {}",
            trial.err
        );
    }
    let latch = Latch::default();
    let held = latch.clone();
    machine
        .seats
        .script_all(move |call| script::passes(call).held_by(&held));
    let serve = format!(r#"{MOUNT} && cp data/empanel.db* disk && exec "$0" --data disk {SERVE}"#);
    let server = machine.serve_with(&mut in_namespace(&serve)).await;
    let disk = PathBuf::from(format!("/proc/{}/cwd/disk", server.pid()));

    let mut acknowledged = vec![server.submit(&token, &sample::harmless(0)).await];
    machine.seats.until_called(3).await;
    let filling = io::copy(
        &mut io::repeat(0),
        &mut fs::File::create(disk.join("filler")).unwrap(),
    );
    assert_eq!(filling.unwrap_err().kind(), io::ErrorKind::StorageFull);
    let refusal = loop {
        let review = json!({"repo": "shop", "diff": sample::harmless(acknowledged.len())});
        match answer(server.post("/api/v1/reviews", review).bearer_auth(&token)).await {
            (202, run) => acknowledged.push(format!("/api/v1/runs/{}", run["id"])),
            refusal => break refusal,
        }
    };
    assert!(
        refusal.0 == 507 && refusal.1.to_string().contains("disk is full"),
        "{refusal:?}"
    );
    latch.release();
    server.logs("a job failed").await;
    assert_eq!(
        status(server.get(&acknowledged[0]).bearer_auth(&token)).await,
        200
    );

    fs::remove_file(disk.join("filler")).unwrap();
    acknowledged.push(server.submit(&token, &sample::harmless(1_000)).await);
    for run in &acknowledged {
        assert_eq!(server.finished(&token, run).await["verdict"], "merge");
    }
    let enter = format!(
        "--target {} --user --mount --preserve-credentials --wd",
        server.pid()
    );
    let mut verify = machine.program("nsenter", &enter);
    finish(verify.arg(binary()).args(["--data", "disk", "verify"]), "")
        .await
        .exits(0);
}
