//! A change from the checkout that a command is run in.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use forge::git::{Branch, Checkout, Snapshot};
use gate::Submission;
use rules::{
    report::Report,
    settings::{PathSet, Settings},
};

use super::{
    Data, desk::Place, input, progress::Display, remote::Remote, settings::explain_unstored_file,
    terminal,
};
use crate::wire::PrivatePaths;

pub fn checkout() -> Checkout {
    Checkout::containing(".".as_ref())
}

pub fn submission(branch: Branch) -> Submission {
    Submission {
        repo: branch.repo,
        change: branch.name,
        diff: branch.diff,
        background: branch.background,
        author_emails: branch.author_emails,
        source: Some(branch.origin),
        ..Submission::default()
    }
}

#[derive(Args)]
pub struct ReviewerOptions {
    /// Use these settings instead of the stored ones
    #[arg(long, value_name = "FILE", conflicts_with = "server")]
    pub config: Option<PathBuf>,
    #[command(flatten)]
    pub place: Place,
}

/// Who reviews: a server, or this process under the given settings or else the stored ones.
pub struct Reviewer {
    pub data: Data,
    pub place: Place,
    pub settings: Option<Settings>,
}

impl Reviewer {
    pub fn new(options: &ReviewerOptions, data: &Data) -> Result<Self> {
        Ok(Self {
            data: data.clone(),
            place: options.place.clone(),
            settings: options.config.as_deref().map(input::settings).transpose()?,
        })
    }

    pub async fn uncommitted(&self, base: Option<&str>, repo: Option<&str>) -> Result<Snapshot> {
        let repo = repo.map_or_else(|| checkout().repo_name(), |repo| Ok(repo.to_owned()));
        // With no checkout, the next step says so better.
        let private = self.private_paths(&repo.unwrap_or_default()).await?;
        let snapshot = checkout().uncommitted(base, &private)?;
        if !snapshot.left_out.is_empty() {
            let names = rules::shortlist(
                snapshot.left_out.iter().map(|path| rules::visible(path)),
                10,
            );
            terminal::note(format!(
                "note: left out of this review, since they are in private_paths: {names}"
            ));
        }
        Ok(snapshot)
    }

    async fn private_paths(&self, repo: &str) -> Result<PathSet> {
        let settings = match (&self.place.server, &self.settings) {
            (Some(url), _) => {
                let listed: PrivatePaths = Remote::new(url)?
                    .get("private-paths", &[("repo", repo.to_owned())])
                    .await?;
                return listed.private_paths.try_into().map_err(anyhow::Error::msg);
            }
            (None, Some(settings)) => settings.clone(),
            (None, None) => self.data.settings().await?,
        };
        Ok(settings.rule_for(Some(repo)).private_paths)
    }

    pub async fn review(&self, submission: Submission) -> Result<Report> {
        if let Some(url) = &self.place.server {
            return Remote::new(url)?.review(submission).await;
        }
        let (gate, display) = (self.data.open().await?, Display::default());
        if self.settings.is_none() {
            explain_unstored_file(&gate).await?;
        }
        let report = gate
            .reviews
            .review(submission, self.settings.clone(), &|progress| {
                display.show(&progress)
            })
            .await;
        gate.close().await;
        Ok(report?)
    }
}
