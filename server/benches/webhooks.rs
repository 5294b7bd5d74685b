//! How soon `serve` answers a fake GitLab's webhooks while 200 reviews run, with scripted seats
//! that take a second.
#![allow(clippy::unwrap_used)]

mod common;
#[allow(dead_code)]
#[path = "../tests/forges/team.rs"]
mod team;

use std::{
    process::ExitCode,
    time::{Duration, Instant},
};

use common::machine::{self, status};
use futures_util::future::join_all;
use scripted::{sample, script};
use serde_json::json;
use team::{Team, WEBHOOKS};
use test_forges::Push;

const REVIEWS: usize = 200;
/// Three ballots, the audit and the summary, for those and for the merge request.
const CALLS: usize = 5 * (REVIEWS + 1);
const BETWEEN_DELIVERIES: Duration = Duration::from_millis(20);

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let team = Team::start(test_forges::gitlab().await, "gate", WEBHOOKS).await;
    let (site, seats) = (team.stage.site(), &team.machine.seats);
    let settings = team
        .machine
        .run("settings export")
        .await
        .out
        .replace("[[seat]]", "[[seat]]\nconcurrency = 50");
    team.machine
        .pipe(&settings, "settings import -")
        .await
        .exits(0);
    seats.script_all(|call| script::passes(call).after(Duration::from_secs(1)));
    team.stage
        .push(Push::to("topic").write("limits.py", "PAGE_SIZE = 20\n"))
        .await;
    let number = team.stage.open("topic", "Set the page size").await;
    let submit = async |number| {
        let request = team
            .http
            .post(format!("{}/api/v1/reviews", team.url))
            .bearer_auth(&team.token);
        assert_eq!(
            status(request.json(&json!({"repo": "shop", "diff": sample::harmless(number)}))).await,
            202
        );
    };
    join_all((0..REVIEWS).map(submit)).await;

    let payload = json!({
        "object_kind": "merge_request",
        "project": {"path_with_namespace": site.repo},
        "object_attributes": {"iid": number},
    });
    let (mut calls, mut millis) = (0, Vec::new());
    while calls < CALLS {
        let request = team
            .http
            .post(team.hook())
            .header("x-gitlab-token", &site.webhook_secret)
            .json(&payload);
        let sent = Instant::now();
        assert_eq!(status(request).await, 200);
        millis.push(sent.elapsed().as_secs_f64() * 1e3);
        tokio::time::sleep(BETWEEN_DELIVERIES).await;
        calls += seats.take_log().len();
    }
    team.idle().await;
    assert!(
        team.has_metric(&format!(
            "empanel_runs_total{{verdict=\"merge\"}} {}",
            REVIEWS + 1
        ))
        .await
    );

    let percentile = |percent| common::percentile(&millis, percent);
    println!(
        "{} webhooks: median {:.2} ms, slowest {:.2} ms",
        millis.len(),
        percentile(50),
        percentile(100)
    );
    common::judge(&[(
        "A webhook's answer at the 99th percentile, ms",
        percentile(99),
        50.0,
    )])
}
