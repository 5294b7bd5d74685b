//! `empanel serve` as a process, and `review --server` against it.

use scripted::{Latch, sample, script};

use crate::machine::{Machine, finish, status};

#[tokio::test]
async fn the_first_start_prints_a_set_up_link() {
    let machine = Machine::bare().await;
    let server = machine.serve().await;
    let code = server.logs("/setup?code=").await;
    assert_eq!(
        status(server.get(&format!("/setup?code={code}"))).await,
        200
    );
    assert_eq!(status(server.get("/setup?code=guess")).await, 403);
}

#[tokio::test]
async fn a_taken_address_is_named() {
    let machine = Machine::bare().await;
    let server = machine.serve().await;
    let address = server.url.trim_start_matches("http://");
    machine
        .run(&format!("serve --listen {address}"))
        .await
        .assert_refused(&format!("cannot listen on {address}"));
}

#[tokio::test]
async fn sigterm_exits_0_and_the_next_start_finishes_the_review() {
    let (machine, latch) = (Machine::new().await, Latch::default());
    let held = latch.clone();
    machine
        .seats
        .script_all(move |call| script::passes(call).held_by(&held));
    let (token, server) = (machine.hire("ci", "service").await, machine.serve().await);
    let run = server.submit(&token, &sample::fixed_diff()).await;
    machine.seats.until_called(3).await;

    server.terminate();
    server.logs("stopping").await;
    latch.release();
    assert_eq!(server.exit_code().await, Some(0));

    assert_eq!(
        machine.serve().await.finished(&token, &run).await["verdict"],
        "merge"
    );
    assert_eq!(
        machine.seats.take_log(),
        ["audit:a", "review:a", "review:b", "review:c", "summary:a"]
    );
}

#[tokio::test]
async fn an_acknowledged_review_survives_a_kill() {
    let (machine, never) = (Machine::new().await, Latch::default());
    machine
        .seats
        .script_all(move |call| script::passes(call).held_by(&never));
    let (token, server) = (machine.hire("ci", "service").await, machine.serve().await);
    let run = server.submit(&token, &sample::fixed_diff()).await;
    drop(server);

    machine.seats.script_all(script::passes);
    assert_eq!(
        machine.serve().await.finished(&token, &run).await["verdict"],
        "merge"
    );
    machine.run("verify").await.exits(0);
}

#[tokio::test]
async fn review_submits_to_a_server_and_exits_with_its_verdict() {
    let machine = Machine::new().await;
    machine
        .seats
        .script_all(script::objects_to(sample::injection()));
    let (token, server) = (machine.hire("ci", "service").await, machine.serve().await);
    let review = async |token: &str, diff: String| {
        let mut command = machine.command(&format!(
            "review --diff - --data unused --server {}",
            server.url
        ));
        finish(command.env("EMPANEL_TOKEN", token), &diff).await
    };

    review("", sample::diff())
        .await
        .assert_refused("EMPANEL_TOKEN");
    review("guess", sample::diff()).await.assert_refused("401");
    assert!(
        review(&token, sample::diff())
            .await
            .exits(1)
            .contains(&format!("{}/runs/1", server.url))
    );
    review(&token, sample::fixed_diff()).await.exits(0);
    assert!(!machine.path("unused").exists());
}
