//! A server on a generated ledger, and two people who are signed in to it: an admin, and someone
//! who may read three repositories.

use std::time::Instant;

use gate::ledger::Ledger;
use reqwest::{Method, RequestBuilder};

use crate::common::machine::{Machine, Server};

const ASSETS: [&str; 5] = [
    "style.css",
    "icon.svg",
    "boot.js",
    "islands.js",
    "islands_bg.wasm",
];
const DRAFT: &str = "quorum=3&vote_confidence=0.75&consensus_confidence=0.8&audit=on&stuck_after=3&canary_rate=0.1&skipped_only=hold";

pub struct Site {
    server: Server,
    session: String,
    confined_session: String,
    pub machine: Machine,
    pub runs: usize,
    pub start_seconds: f64,
}

impl Site {
    pub async fn serve(machine: Machine, runs: usize) -> Self {
        let file = std::fs::File::open(machine.path("data").join(Ledger::FILE_NAME)).unwrap();
        // Or the system would still be writing it out while the pages are timed.
        file.sync_all().unwrap();
        println!(
            "{runs} generated runs take {} bytes each, without texts",
            file.metadata().unwrap().len() / runs as u64
        );

        let started = Instant::now();
        let server = machine.serve().await;
        assert_eq!(server.get("/healthz").send().await.unwrap().status(), 200);
        let start_seconds = started.elapsed().as_secs_f64();
        Self {
            session: server.session("ada").await,
            confined_session: server.session("oda").await,
            server,
            machine,
            runs,
            start_seconds,
        }
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.server
            .request(method, path)
            .header("cookie", &self.session)
            .header("origin", &self.server.url)
    }

    pub async fn page_millis(&self, is_admin: bool, path: &str, words: &str) -> f64 {
        let session = if is_admin {
            &self.session
        } else {
            &self.confined_session
        };
        millis(self.server.get(path).header("cookie", session), words).await
    }

    pub async fn preview_millis(&self) -> f64 {
        let request = self.request(Method::POST, "/settings/preview").body(DRAFT);
        millis(
            request.header("content-type", "application/x-www-form-urlencoded"),
            "would flip",
        )
        .await
    }

    /// The settings page, which loads every static file.
    pub async fn first_load_kilobytes(&self) -> f64 {
        let assets = ASSETS.map(|name| format!("/assets/0/{name}"));
        let mut bytes = 0;
        for path in assets.iter().map(String::as_str).chain(["/settings"]) {
            let response = self
                .request(Method::GET, path)
                .header("accept-encoding", "gzip")
                .send()
                .await
                .unwrap();
            let body = response.error_for_status().unwrap().bytes().await.unwrap();
            assert!(!body.is_empty(), "{path} is empty");
            bytes += body.len();
        }
        bytes as f64 / 1e3
    }

    pub fn megabytes(&self, kind: &str) -> f64 {
        crate::common::megabytes(self.server.pid(), kind)
    }
}

async fn millis(request: RequestBuilder, words: &str) -> f64 {
    let started = Instant::now();
    let response = request.send().await.unwrap().error_for_status().unwrap();
    let (url, page) = (response.url().clone(), response.text().await.unwrap());
    let millis = started.elapsed().as_secs_f64() * 1e3;
    assert!(page.contains(words), "{url} lacks `{words}`");
    millis
}
