//! The commands' side of a server's API.

use std::{
    sync::Once,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail};
use gate::{Http, Secrets, Submission};
use reqwest::RequestBuilder;
use rules::{
    RunId,
    report::{Report, RunState},
    settings::WebUrl,
};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::json;

use super::terminal;
use crate::wire::{Created, ErrorBody, ReviewRequest};

/// The server may restart while a review runs, and resumes it.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Remote {
    url: WebUrl,
    http: reqwest::Client,
    token: String,
    warning: Once,
}

enum Setback {
    Passing(anyhow::Error),
    Final(anyhow::Error),
}

impl Remote {
    pub fn new(url: &WebUrl) -> Result<Self> {
        let token = Secrets::from_environment().plain("EMPANEL_TOKEN").context(
            "--server needs a token in EMPANEL_TOKEN; make one with `empanel token create NAME`",
        )?;
        Ok(Self {
            url: url.clone(),
            http: Http::default()
                .client_for(url)
                .map_err(anyhow::Error::msg)?,
            token: token.trim().to_owned(),
            warning: Once::new(),
        })
    }

    pub fn link_to(&self, run: RunId) -> String {
        self.url.at(&format!("runs/{run}")).into()
    }

    pub async fn review(&self, submission: Submission) -> Result<Report> {
        let request = self
            .http
            .post(self.url.at("api/v1/reviews"))
            .json(&ReviewRequest::from(submission));
        let Created { id } = self.once(request).await?;
        terminal::note(format!("Submitted as {}", self.link_to(RunId(id))));

        let (mut last_heard, mut pause) = (Instant::now(), Duration::from_millis(100));
        loop {
            tokio::time::sleep(pause).await;
            pause = (pause * 3 / 2).min(Duration::from_secs(2));
            match self
                .send::<Report>(self.http.get(self.url.at(&format!("api/v1/runs/{id}"))))
                .await
            {
                Ok(report) if matches!(report.state, RunState::Done | RunState::Failed) => {
                    return Ok(report);
                }
                Ok(_) => last_heard = Instant::now(),
                Err(Setback::Passing(_)) if last_heard.elapsed() < PATIENCE => {}
                Err(Setback::Passing(error) | Setback::Final(error)) => {
                    bail!("run {id} has no verdict yet, and {error}")
                }
            }
        }
    }

    pub async fn get<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &[(&str, String)],
    ) -> Result<T> {
        self.once(
            self.http
                .get(self.url.at(&format!("api/v1/{path}")))
                .query(query),
        )
        .await
    }

    pub async fn appeal(&self, run: RunId, reason: &str) -> Result<()> {
        let request = self
            .http
            .post(self.url.at(&format!("api/v1/runs/{run}/appeals")));
        self.once::<IgnoredAny>(request.json(&json!({ "reason": reason })))
            .await
            .map(drop)
    }

    async fn once<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        self.send(request)
            .await
            .map_err(|(Setback::Passing(error) | Setback::Final(error))| error)
    }

    async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, Setback> {
        let lost = |error| {
            Setback::Passing(anyhow!(
                "{} could not be reached: {}",
                self.url,
                Http::describe(error)
            ))
        };
        let response = request
            .bearer_auth(&self.token)
            .timeout(Duration::from_secs(60))
            .send()
            .await
            .map_err(lost)?;
        if let Some(end) = response
            .headers()
            .get(crate::wire::TOKEN_EXPIRES)
            .and_then(|end| end.to_str().ok())
        {
            self.warning.call_once(|| {
                terminal::note(format!(
                    "warning: EMPANEL_TOKEN stops working at {end}; make a new one"
                ))
            });
        }
        let (status, body) = (response.status(), response.bytes().await.map_err(lost)?);
        if status.is_success() {
            return serde_json::from_slice(&body).map_err(|_| {
                Setback::Final(anyhow!("{} did not answer as Empanel does", self.url))
            });
        }
        let message = serde_json::from_slice(&body)
            .map(|body: ErrorBody| format!(": {}", body.error.message))
            .unwrap_or_default();
        let error = anyhow!("the server answered {status}{message}");
        Err(if status.is_server_error() {
            Setback::Passing(error)
        } else {
            Setback::Final(error)
        })
    }
}
