//! A client that keeps the API busy, and remembers what was acknowledged.

use std::{convert::Infallible, time::Duration};

use fastrand::Rng;
use rules::RunId;
use scripted::sample;
use serde_json::json;

use super::revision::Revision;
use crate::machine::{Server, answer};

const UNFINISHED: usize = 6;

pub struct Client {
    /// Each with its change key.
    pub acknowledged: Vec<(RunId, String)>,
    unfinished: Vec<RunId>,
    sent: usize,
    token: String,
    dice: Rng,
}

impl Client {
    pub fn new(token: String, dice: Rng) -> Self {
        Self {
            acknowledged: Vec::new(),
            unfinished: Vec::new(),
            sent: 0,
            token,
            dice,
        }
    }

    pub async fn submit_for_ever(&mut self, server: &Server) -> Infallible {
        loop {
            if self.unfinished.len() < UNFINISHED {
                self.submit(server).await;
            }
            let run = self.unfinished[self.dice.usize(..self.unfinished.len())];
            let (status, report) = answer(
                server
                    .get(&format!("/api/v1/runs/{run}"))
                    .bearer_auth(&self.token),
            )
            .await;
            assert_eq!(status, 200, "run {run} was acknowledged: {report}");
            self.unfinished
                .retain(|other| *other != run || report["state"] != "done");
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    async fn submit(&mut self, server: &Server) {
        self.sent += 1;
        let key = format!("change_{}", self.sent);
        let revision = Revision::draw(&key, &mut self.dice);
        let review = json!({"repo": "shop", "change": key, "diff": sample::new_file(&revision.path, &revision.text())});
        let (status, body) = answer(
            server
                .post("/api/v1/reviews", review)
                .bearer_auth(&self.token),
        )
        .await;
        assert_eq!(status, 202, "{body}");
        let run = RunId(body["id"].as_i64().unwrap());
        self.acknowledged.push((run, key));
        self.unfinished.push(run);
    }
}
