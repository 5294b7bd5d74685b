//! `empanel demo`.

use std::collections::BTreeSet;

use regex::Regex;
use test_forges::{http, until};

use crate::machine::Machine;

struct Demo {
    url: String,
    http: reqwest::Client,
    _process: tokio::process::Child,
    _machine: Machine,
}

impl Demo {
    async fn start() -> Self {
        let machine = Machine::bare().await;
        let (log, mut command) = (
            machine.path("demo.log"),
            machine.command("demo --listen 127.0.0.1:0"),
        );
        // It is killed, so it cannot remove its own ledger.
        command
            .env("TMPDIR", machine.path(""))
            .stderr(std::fs::File::create(&log).unwrap());
        let process = command.spawn().unwrap();
        let address = || async {
            let log = std::fs::read_to_string(&log).unwrap();
            Some(
                log.split_once("The demo is at ")?
                    .1
                    .split_once("/models\n")?
                    .0
                    .to_owned(),
            )
        };
        Self {
            url: until("the demo start", address).await,
            http: http(),
            _process: process,
            _machine: machine,
        }
    }

    async fn page(&self, path: &str) -> String {
        let response = self
            .http
            .get(format!("{}{}", self.url, path.replace("&amp;", "&")))
            .send()
            .await
            .unwrap();
        response.error_for_status().unwrap().text().await.unwrap()
    }

    /// The sum of what each listed run has of the measure, over all pages.
    async fn behind(&self, path: &str) -> u64 {
        let (mut next, mut sum) = (Some(path.to_owned()), 0);
        while let Some(path) = next {
            let page = self.page(&path).await;
            let counts = page
                .split("data-count=\"")
                .skip(1)
                .map(|rest| rest.split('"').next().unwrap().parse::<u64>().unwrap());
            sum += counts.sum::<u64>();
            next = page
                .split_once("rel=\"next\" href=\"")
                .map(|(_, rest)| rest.split('"').next().unwrap().to_owned());
        }
        sum
    }
}

#[tokio::test]
async fn every_count_on_the_scoreboard_and_the_overview_opens_exactly_what_it_counted() {
    let demo = Demo::start().await;
    let today = || jiff::Timestamp::now().strftime("%F").to_string();
    let began = today();
    let mut wrong = wrong_counts(&demo).await;
    // The last 30 days are others after midnight.
    if today() != began {
        wrong = wrong_counts(&demo).await;
    }
    assert_eq!(wrong, []);
}

/// The links whose number is not the sum of the runs that they open.
async fn wrong_counts(demo: &Demo) -> Vec<(String, u64)> {
    let link = Regex::new(r#"href="(/models/(?:record|compare)[^"]*)""#).unwrap();
    let count = Regex::new(r#"href="(/models/evidence[^"]*)"[^>]*>(?:[^<]*: )?(\d+)</a>"#).unwrap();
    let mut counts = BTreeSet::new();
    for board in ["/models", "/models?days=30"] {
        let board = demo.page(board).await;
        let mut html = board.clone();
        for path in BTreeSet::from_iter(link.captures_iter(&board).map(|found| found[1].to_owned()))
        {
            html += &demo.page(&path).await;
        }
        counts.extend(
            count
                .captures_iter(&html)
                .map(|found| (found[1].to_owned(), found[2].parse::<u64>().unwrap())),
        );
    }
    assert!(
        counts.len() > 100 && counts.iter().any(|(path, _)| path.contains("against=")),
        "{counts:#?}"
    );
    let sum = Regex::new(r#"<a (?:data-sum="(\d+)" href="([^"]*)")"#).unwrap();
    for overview in ["/overview", "/overview?days=all&repo=demo/shop"] {
        let page = demo.page(overview).await;
        assert!(sum.find_iter(&page).count() > 10, "{page}");
        counts.extend(
            sum.captures_iter(&page)
                .map(|found| (found[2].to_owned(), found[1].parse().unwrap())),
        );
    }
    let mut wrong = Vec::new();
    for (path, count) in counts {
        if demo.behind(&path).await != count {
            wrong.push((path, count));
        }
    }
    wrong
}

#[tokio::test]
async fn the_demo_has_falling_kills_a_false_block_and_appeals_to_decide() {
    let demo = Demo::start().await;

    let models = demo.page("/models").await;
    assert!(
        models.contains("This is a demo") && models.contains("Canary kills have fallen"),
        "{models}"
    );
    let overview = demo.page("/api/v1/overview?days=30").await;
    let overview: serde_json::Value = serde_json::from_str(&overview).unwrap();
    assert_eq!(overview["false_blocks"]["count"], 1, "{overview}");
    assert!(!models.contains("is failing"), "{models}");
    let latest: serde_json::Value =
        serde_json::from_str(&demo.page("/api/v1/runs?limit=1").await).unwrap();
    assert!(
        latest["runs"][0]["findings"][0]["patch"].is_object(),
        "{latest}"
    );
    let inbox = demo.page("/appeals").await;
    assert!(
        inbox.contains(" appealed</strong>") && inbox.contains("Record the decision"),
        "{inbox}"
    );
}
