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

use std::time::{Duration, Instant};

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
