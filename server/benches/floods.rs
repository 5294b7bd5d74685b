//! What one party can make a server hold, and whether the others are still served. Each flood has a
//! server of its own, with 1,024 open files and 1 GiB of memory.
//!
//! Memory is read from `/proc`, so it runs on Linux.
#![allow(clippy::unwrap_used)]

mod common;

use std::{
    process::ExitCode,
    time::{Duration, Instant},
};

use common::machine::{Machine, SERVE, Server, binary, eventually, status};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use rules::limits::{DIFF_FILES, DIFF_LINES};
use scripted::{sample, script};
use serde_json::json;
use tokio::{io::AsyncWriteExt, net::TcpStream};

const CALL: Duration = Duration::from_secs(2);

async fn serve(machine: &Machine) -> Server {
    let mut command = machine.program("sh", "-c");
    command.arg(format!(
        "ulimit -n 1024 && ulimit -d 1048576 && exec '{}' {SERVE}",
        binary()
    ));
    machine.serve_with(&mut command).await
}

fn peak(server: &Server) -> f64 {
    common::megabytes(server.pid(), "VmHWM")
}

/// Peak megabytes, and the seconds until another member's review has its first call.
async fn many_large_diffs() -> (f64, f64) {
    let machine = Machine::new().await;
    machine
        .seats
        .script_all(|call| script::passes(call).after(CALL));
    let (flooder, other) = (
        machine.hire("flooder", "member").await,
        machine.hire("other", "member").await,
    );
    let server = serve(&machine).await;
    let text = "total = price_of(basket, rate) + shipping_to(address)\n".repeat(190);
    for number in 0..100 {
        let diff: String = (0..100)
            .map(|file| sample::new_file(&format!("{number}/{file}.py"), &text))
            .collect();
        server.submit(&flooder, &diff).await;
    }
    let submitted = Instant::now();
    server.submit(&other, &sample::harmless(7)).await;
    let is_called = || {
        machine
            .seats
            .calls()
            .iter()
            .rev()
            .take(50)
            .any(|call| call.prompt.contains("PAGE_SIZE"))
    };
    eventually("the other review", async || is_called().then_some(())).await;
    (peak(&server), submitted.elapsed().as_secs_f64())
}

/// Peak megabytes for a diff that is just within a limit.
async fn one_diff(diff: String) -> f64 {
    let machine = Machine::new().await;
    let (token, server) = (machine.hire("ci", "service").await, serve(&machine).await);
    let request = server.post("/api/v1/reviews", json!({"repo": "shop", "diff": diff}));
    assert_eq!(status(request.bearer_auth(&token)).await, 202);
    server.logs("review finished ").await;
    peak(&server)
}

/// Peak megabytes, and the seconds that `/healthz` takes, while 3,000 sign-ins are unfinished.
async fn unfinished_sign_ins() -> (f64, f64) {
    let machine = Machine::new().await;
    let server = serve(&machine).await;
    let request = format!(
        "POST /sign-in HTTP/1.1\r\nHost: here\r\nContent-Length: 16000\r\n\r\n{}",
        "x".repeat(15_999)
    );
    let mut crowd = Vec::new();
    for _ in 0..3_000 {
        let mut stream = TcpStream::connect(server.url.trim_start_matches("http://"))
            .await
            .unwrap();
        stream.write_all(request.as_bytes()).await.unwrap();
        crowd.push(stream);
    }
    let asked = Instant::now();
    assert_eq!(status(server.get("/healthz")).await, 200);
    (peak(&server), asked.elapsed().as_secs_f64())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let (_, most) = getrlimit(Resource::RLIMIT_NOFILE).unwrap();
    setrlimit(Resource::RLIMIT_NOFILE, most.min(8_192), most).unwrap();
    let (crowd, health) = unfinished_sign_ins().await;
    let lines = one_diff(sample::new_file("a.txt", &"x\n".repeat(DIFF_LINES - 10))).await;
    let files = one_diff(
        (0..DIFF_FILES)
            .map(|file| sample::new_file(&format!("{file}.txt"), "x"))
            .collect(),
    )
    .await;
    let (flood, wait) = many_large_diffs().await;
    common::judge(&[
        ("3,000 unfinished sign-ins: peak MB", crowd, 100.0),
        ("3,000 unfinished sign-ins: /healthz, s", health, 1.0),
        ("The most lines: peak MB", lines, 400.0),
        ("The most files: peak MB", files, 400.0),
        ("100 diffs of 1 MB: peak MB", flood, 300.0),
        (
            "100 diffs of 1 MB: another's first call, s",
            wait,
            CALL.as_secs_f64(),
        ),
    ])
}
