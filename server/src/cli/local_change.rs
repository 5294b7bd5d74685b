//! A change from the checkout that a command is run in.

use anyhow::Result;
use forge::git::{Branch, Checkout, Snapshot};
use gate::{Actor, Submission};
use rules::{
    report::Report,
    settings::{PathSet, Settings, WebUrl},
};

use super::{Data, progress::Display, remote::Remote, settings::explain_unstored_file, terminal};
use crate::wire::PrivatePaths;

pub fn checkout() -> Checkout {
    Checkout::containing(".".as_ref())
}

pub fn submission(branch: Branch) -> Submission {
    let Branch {
        repo,
        name,
        diff,
        background,
        author_emails,
        origin,
        ..
    } = branch;
    Submission {
        repo,
        change: name,
        diff,
        background,
        author_emails,
        source: Some(origin),
        ..Submission::default()
    }
}

/// Who reviews: a server, or this process under the given settings or else the stored ones.
#[derive(Clone)]
pub struct Reviewer {
    pub data: Data,
    pub server: Option<WebUrl>,
    pub settings: Option<Settings>,
}

impl Reviewer {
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
        let settings = match (&self.server, &self.settings) {
            (Some(url), _) => {
                let listed: PrivatePaths = Remote::new(url)?
                    .get("private-paths", &[("repo", repo.to_owned())])
                    .await?;
                return listed.private_paths.try_into().map_err(anyhow::Error::msg);
            }
            (None, Some(settings)) => settings.clone(),
            (None, None) => {
                self.data
                    .open()
                    .await?
                    .settings
                    .current(&Actor::Local)
                    .await?
                    .settings
            }
        };
        Ok(settings.rule_for(Some(repo)).private_paths)
    }

    pub async fn review(&self, submission: Submission) -> Result<Report> {
        if let Some(url) = &self.server {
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
