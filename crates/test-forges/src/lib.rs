//! Three stages on which a test can tell the same story: a real Gitea, and fakes of GitHub and
//! GitLab.
//!
//! Each has one repository, whose branch `main` holds a `README.md` and is not protected. Each cuts
//! its pages to five items, so that most stories cross a page. Whatever goes wrong panics.

#![allow(clippy::unwrap_used)]

mod fake;
mod git;
mod gitea;
mod stage;

use std::{
    net::{Ipv4Addr, TcpListener},
    sync::atomic::{AtomicU32, Ordering},
    time::{Duration, Instant},
};

pub use fake::{Fake, Fault, Switch};
pub use git::Push;
use rules::settings::ForgeKind;
pub use stage::*;

const PAGE_ITEMS: usize = 5;

/// A real Gitea, from `$GITEA` or the `PATH`. It stops when it is dropped.
pub async fn gitea() -> Box<dyn Stage> {
    Box::new(gitea::Gitea::start().await)
}

pub async fn github() -> Box<dyn Stage> {
    Box::new(Fake::start(ForgeKind::Github).await)
}

pub async fn gitlab() -> Box<dyn Stage> {
    Box::new(Fake::start(ForgeKind::Gitlab).await)
}

/// A client for loopback, which follows no redirects and loads no certificates.
pub fn http() -> reqwest::Client {
    let builder = reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none());
    builder.tls_certs_only([]).build().unwrap()
}

/// For a program that must be told its port. It is below those that the system hands out, so no
/// other test is given it while the program starts.
pub fn spare_port() -> u16 {
    static TRIED: AtomicU32 = AtomicU32::new(0);
    loop {
        let turn = std::process::id() * 100 + TRIED.fetch_add(1, Ordering::Relaxed);
        let port = 20_000 + (turn % 12_000) as u16;
        if TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok() {
            return port;
        }
    }
}

/// Asks until there is an answer. The deadline only keeps a broken test from hanging.
pub async fn until<T, F: Future<Output = Option<T>>>(what: &str, mut ask: impl FnMut() -> F) -> T {
    let deadline = Instant::now() + Duration::from_secs(180);
    loop {
        if let Some(answer) = ask().await {
            return answer;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}
