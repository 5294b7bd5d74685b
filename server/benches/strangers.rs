//! The server's memory while 200 strangers each send a webhook of 32 MiB, and whether a signed one
//! gets through meanwhile. Memory is read from `/proc`, so it runs on Linux.
#![allow(clippy::unwrap_used)]

mod common;
#[allow(dead_code)]
#[path = "../tests/forges/team.rs"]
mod team;

use std::{process::ExitCode, time::Instant};

use common::machine;
use futures_util::future::join_all;
use rules::limits::SUBMISSION_BYTES;
use team::{Team, WEBHOOKS};
use test_forges::Push;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

const STRANGERS: usize = 200;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let team = Team::start(test_forges::github().await, "gate", WEBHOOKS).await;
    team.idle().await;
    let (address, body) = (
        team.url.trim_start_matches("http://"),
        vec![b' '; SUBMISSION_BYTES - 1],
    );
    let head = format!(
        "POST /webhooks/github HTTP/1.1\r\nHost: {address}\r\nX-Hub-Signature-256: sha256={}\r\n\
         Content-Length: {SUBMISSION_BYTES}\r\n\r\n",
        "0".repeat(64)
    );
    // Each keeps its last byte back, so that all of them are unfinished at once.
    let begin = async |_| {
        let mut stream = TcpStream::connect(address).await.unwrap();
        stream.write_all(head.as_bytes()).await.unwrap();
        stream.write_all(&body).await.unwrap();
        stream
    };
    let streams = join_all((0..STRANGERS).map(begin)).await;

    team.stage
        .push(Push::to("topic").write("limits.py", "PAGE_SIZE = 20\n"))
        .await;
    let opened = Instant::now();
    team.stage.open("topic", "Set the page size").await;
    team.run("the signed delivery's run", |_| true).await;
    let seconds = opened.elapsed().as_secs_f64();
    for mut stream in streams {
        let mut status = [0; 12];
        stream.write_all(b" ").await.unwrap();
        stream.read_exact(&mut status).await.unwrap();
        assert_eq!(&status, b"HTTP/1.1 401");
    }
    common::judge(&[
        (
            "Peak memory, MB",
            common::megabytes(team.server.id().unwrap(), "VmHWM"),
            200.0,
        ),
        ("From a signed delivery to its run, s", seconds, 5.0),
    ])
}
