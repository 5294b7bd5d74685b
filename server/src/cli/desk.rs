//! Where an author's runs are: on this machine's ledger, or on a server.

use anyhow::Result;
use clap::Args;
use gate::{Actor, Gate, RunFilter};
use rules::{RunId, VerdictKind, report::Report, settings::WebUrl};
use serde::Deserialize;

use super::{Data, input, remote::Remote, terminal};

#[derive(Args, Clone)]
pub struct Place {
    /// Ask this server, with the token in EMPANEL_TOKEN
    #[arg(long, value_name = "URL", value_parser = input::web_url)]
    pub server: Option<WebUrl>,
}

pub enum Desk {
    Local(Gate),
    Remote(Remote),
}

#[derive(Deserialize)]
struct Listed {
    runs: Vec<Report>,
}

impl Place {
    pub async fn open(&self, data: &Data) -> Result<Desk> {
        Ok(match &self.server {
            Some(url) => Desk::Remote(Remote::new(url)?),
            None => {
                let gate = data.open_existing().await?;
                if let Err(error) = gate.reviews.end_abandoned().await {
                    terminal::note(format!(
                        "warning: a review that was stopped may seem to be going on: {error}"
                    ));
                }
                Desk::Local(gate)
            }
        })
    }
}

impl Desk {
    /// Newest first.
    pub async fn runs(
        &self,
        repo: Option<String>,
        verdict: Option<VerdictKind>,
        limit: u32,
    ) -> Result<Vec<Report>> {
        match self {
            Self::Local(gate) => {
                let filter = RunFilter {
                    repo,
                    verdict,
                    ..RunFilter::default()
                };
                let mut reports = Vec::new();
                for run in gate.runs.history(&Actor::Local, &filter, limit).await?.runs {
                    reports.push(gate.runs.report(&Actor::Local, run.id).await?);
                }
                Ok(reports)
            }
            Self::Remote(remote) => {
                let verdict = verdict.map(|verdict| verdict.to_string());
                let query = [
                    ("repo", repo.unwrap_or_default()),
                    ("verdict", verdict.unwrap_or_default()),
                    ("limit", limit.to_string()),
                ];
                Ok(remote.get::<Listed>("runs", &query).await?.runs)
            }
        }
    }

    /// With the address of its page, if it has one.
    pub async fn report(&self, run: RunId) -> Result<(Report, Option<String>)> {
        match self {
            Self::Local(gate) => {
                let server = gate.settings.current(&Actor::Local).await?.settings.server;
                Ok((
                    gate.runs.report(&Actor::Local, run).await?,
                    server.link_to(run),
                ))
            }
            Self::Remote(remote) => {
                let path = format!("runs/{run}");
                Ok((
                    remote.get(&path, &[]).await?,
                    Some(remote.url.at(&path).into()),
                ))
            }
        }
    }

    /// Gives what to tell the author.
    pub async fn appeal(&self, run: RunId, reason: &str) -> Result<String> {
        match self {
            Self::Local(gate) => drop(gate.decisions.appeal(&Actor::Local, run, reason).await?),
            Self::Remote(remote) => remote.appeal(run, reason).await?,
        }
        Ok(format!(
            "Run {run} is appealed. It waits in the dashboard's inbox for an operator who is not one of its authors."
        ))
    }
}
