//! Where reviews run and their runs are kept: in this process and its ledger, or on a server.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use gate::{Actor, Gate, Progress, PullJob, RunFilter, Submission};
use rules::{
    RunId, VerdictKind,
    report::Report,
    settings::{ForgeSettings, PathSet, Settings, WebUrl},
};
use serde::Deserialize;

use super::{
    Data, input, progress::Display, remote::Remote, settings::explain_unstored_file, terminal,
};
use crate::wire::PrivatePaths;

#[derive(Args, Clone)]
pub struct ServerOption {
    /// Ask this server, with the token in EMPANEL_TOKEN
    #[arg(long, value_name = "URL", value_parser = input::web_url)]
    pub server: Option<WebUrl>,
}

#[derive(Args)]
pub struct BackendOptions {
    /// Use these settings instead of the stored ones, or in a CI job of empanel.toml on the target
    /// branch
    #[arg(long, value_name = "FILE", conflicts_with = "server")]
    pub config: Option<PathBuf>,
    #[command(flatten)]
    pub remote: ServerOption,
}

pub enum Backend {
    /// Under `settings`, or else the stored ones.
    Local {
        data: Data,
        settings: Option<Box<Settings>>,
    },
    Server(Remote),
}

/// The pull request on which a review's verdict is to be published.
#[derive(Clone, Copy)]
pub struct Publishing<'a> {
    pub job: &'a PullJob,
    pub afresh: bool,
}

#[derive(Deserialize)]
struct ListedRuns {
    runs: Vec<Report>,
}

impl ServerOption {
    pub fn backend(&self, data: &Data) -> Result<Backend> {
        Ok(match &self.server {
            Some(url) => Backend::Server(Remote::new(url)?),
            None => Backend::Local {
                data: data.clone(),
                settings: None,
            },
        })
    }
}

impl BackendOptions {
    pub fn backend(&self, data: &Data) -> Result<Backend> {
        match &self.config {
            Some(file) => Ok(Backend::Local {
                data: data.clone(),
                settings: Some(input::settings(file)?.into()),
            }),
            None => self.remote.backend(data),
        }
    }
}

impl Backend {
    /// Reviews `submission`, and calls `on_verdict` with the report and the address of its page. The
    /// trial seats come after that, since nobody should wait for them to learn the verdict.
    pub async fn review(
        &self,
        submission: Submission,
        publishing: Option<Publishing<'_>>,
        on_verdict: impl FnOnce(&Report, Option<&str>) -> Result<()>,
    ) -> Result<Report> {
        match self {
            Self::Local { data, settings } => {
                let gate = data.open().await?;
                let seats = match settings {
                    Some(given) => given.seats.clone(),
                    None => gate.settings.current(&Actor::Local).await?.settings.seats,
                };
                let settings = settings.as_deref().cloned();
                let review = review_here(&gate, submission, settings, publishing, on_verdict);
                let report = if seats.iter().any(|seat| seat.provider.is_program()) {
                    until_signalled(review).await
                } else {
                    review.await
                };
                gate.close().await;
                report
            }
            Self::Server(remote) => {
                let diff = submission.diff.clone();
                let report = remote.review(submission).await?;
                let link = remote.link_to(report.id);
                if let Some(Publishing { job, .. }) = publishing {
                    job.publish(&report, &diff, Some(&link))
                        .await
                        .context("the verdict could not be published")?;
                }
                on_verdict(&report, Some(&link))?;
                Ok(report)
            }
        }
    }

    /// The forges whose tokens this process knows where to find.
    pub async fn forges(&self) -> Result<Vec<ForgeSettings>> {
        match self {
            Self::Local { data, settings } => Ok(given_or_stored(settings, data).await?.forges),
            Self::Server(_) => Ok(Vec::new()),
        }
    }

    pub async fn private_paths(&self, repo: &str) -> Result<PathSet> {
        match self {
            Self::Local { data, settings } => Ok(given_or_stored(settings, data)
                .await?
                .rule_for(Some(repo))
                .private_paths),
            Self::Server(remote) => {
                let listed: PrivatePaths = remote
                    .get("private-paths", &[("repo", repo.to_owned())])
                    .await?;
                listed.private_paths.try_into().map_err(anyhow::Error::msg)
            }
        }
    }

    /// The latest runs, newest first.
    pub async fn runs(
        &self,
        repo: Option<String>,
        verdict: Option<VerdictKind>,
        limit: u32,
    ) -> Result<Vec<Report>> {
        match self {
            Self::Local { data, .. } => {
                let gate = open_to_read(data).await?;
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
            Self::Server(remote) => {
                let verdict = verdict.map(|verdict| verdict.to_string());
                let query = [
                    ("repo", repo.unwrap_or_default()),
                    ("verdict", verdict.unwrap_or_default()),
                    ("limit", limit.to_string()),
                ];
                Ok(remote.get::<ListedRuns>("runs", &query).await?.runs)
            }
        }
    }

    /// A run's report, and the address of its page if it has one.
    pub async fn report(&self, run: RunId) -> Result<(Report, Option<String>)> {
        match self {
            Self::Local { data, .. } => {
                let gate = open_to_read(data).await?;
                let report = gate.runs.report(&Actor::Local, run).await?;
                Ok((report, link_to(&gate, run).await?))
            }
            Self::Server(remote) => {
                let report = remote.get(&format!("runs/{run}"), &[]).await?;
                Ok((report, Some(remote.link_to(run))))
            }
        }
    }

    /// Appeals, and returns what to tell the author.
    pub async fn appeal(&self, run: RunId, reason: &str) -> Result<String> {
        match self {
            Self::Local { data, .. } => {
                let gate = open_to_read(data).await?;
                gate.decisions.appeal(&Actor::Local, run, reason).await?;
            }
            Self::Server(remote) => remote.appeal(run, reason).await?,
        }
        Ok(format!(
            "Run {run} is appealed. It waits in the dashboard's inbox for an operator who is not one of its authors."
        ))
    }
}

/// Drops `review` at a signal, which ends its programs. Dying of the signal would leave them running.
async fn until_signalled(review: impl Future<Output = Result<Report>>) -> Result<Report> {
    tokio::select! {
        report = review => report,
        () = super::signals::termination()? => anyhow::bail!("the review was stopped"),
    }
}

async fn review_here(
    gate: &Gate,
    submission: Submission,
    settings: Option<Settings>,
    publishing: Option<Publishing<'_>>,
    on_verdict: impl FnOnce(&Report, Option<&str>) -> Result<()>,
) -> Result<Report> {
    if settings.is_none() {
        explain_unstored_file(gate).await?;
    }
    let display = Display::default();
    let watch = |progress: Progress| display.show(&progress);
    let report = match publishing {
        Some(Publishing { job, afresh }) => {
            gate.pulls
                .review_and_publish(job, submission, settings, afresh, &watch)
                .await?
        }
        None => gate.reviews.review(submission, settings, &watch).await?,
    };
    on_verdict(&report, link_to(gate, report.id).await?.as_deref())?;
    // Trial seats and drills may not change the exit code that the verdict earned.
    if let Err(error) = gate
        .study
        .after_verdict(report.id, publishing.is_some())
        .await
    {
        terminal::note(format!(
            "warning: the trial seats or the drill did not finish: {error}"
        ));
    }
    Ok(report)
}

async fn given_or_stored(given: &Option<Box<Settings>>, data: &Data) -> Result<Settings> {
    match given.as_deref() {
        Some(settings) => Ok(settings.clone()),
        None => data.settings().await,
    }
}

async fn link_to(gate: &Gate, run: RunId) -> Result<Option<String>> {
    let stored = gate.settings.current(&Actor::Local).await?;
    Ok(stored.settings.server.link_to(run))
}

async fn open_to_read(data: &Data) -> Result<Gate> {
    let gate = data.open_existing().await?;
    if let Err(error) = gate.reviews.end_abandoned().await {
        terminal::note(format!(
            "warning: a review that was stopped may seem to be going on: {error}"
        ));
    }
    Ok(gate)
}
