//! `empanel review`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use forge::{git::Checkout, publish};
use gate::Submission;
use rules::{VerdictKind, diff::Diff, limits::DIFF_BYTES, report::Report, settings::WebUrl};

use super::{Data, Exit, input, progress::Display, remote::Remote, terminal, text_report};

#[derive(Args)]
pub struct Review {
    /// Review HEAD against its merge base with this revision [default: origin/HEAD, main or master]
    #[arg(long, value_name = "REV", conflicts_with = "diff")]
    base: Option<String>,
    /// Review this diff instead; `-` is standard input
    #[arg(long, value_name = "FILE")]
    diff: Option<PathBuf>,
    /// The repository [default: this checkout's]
    #[arg(long, value_name = "NAME")]
    repo: Option<String>,
    /// Runs with the same repository and key are revisions of one change [default: the branch]
    #[arg(long, value_name = "KEY")]
    change: Option<String>,
    /// [default: the commit's subject, or the branch]
    #[arg(long, allow_hyphen_values = true)]
    title: Option<String>,
    /// [default: the commit messages]
    #[arg(long, allow_hyphen_values = true)]
    description: Option<String>,
    /// Someone else who had a hand in the change, and so may not decide its appeal
    #[arg(long = "author", value_name = "EMAIL")]
    authors: Vec<String>,
    /// Use these settings instead of the stored ones
    #[arg(long, value_name = "FILE", conflicts_with = "server")]
    config: Option<PathBuf>,
    /// Submit to this server and wait, with the token in EMPANEL_TOKEN
    #[arg(long, value_name = "URL", value_parser = |url: &str| WebUrl::try_from(url.to_owned()))]
    server: Option<WebUrl>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Sarif,
}

impl Review {
    pub async fn run(self, data: &Data) -> Result<Exit> {
        let settings = self.config.as_deref().map(input::settings).transpose()?;
        let submission = self.submission()?;
        let (report, dashboard) = match &self.server {
            Some(url) => (Remote::new(url)?.review(submission).await?, Some(url.clone())),
            None => {
                let (gate, display) = (data.open().await?, Display::new());
                let report = gate.review(submission, settings, &|progress| display.show(&progress)).await;
                drop(display);
                let dashboard = gate.public_url().await?;
                gate.close().await;
                (report?, dashboard)
            }
        };
        let link = dashboard.map(|url| url.at(&format!("runs/{}", report.id)).to_string());
        terminal::print(match self.format {
            Format::Text => text_report::render(&report, link.as_deref()),
            Format::Json => terminal::json(&report)?,
            Format::Markdown => publish::markdown(&report, link.as_deref()),
            Format::Sarif => terminal::json(&publish::sarif(&report))?,
        })?;
        Ok(exit(&report))
    }

    fn submission(&self) -> Result<Submission> {
        let checkout = || Checkout::containing(&std::env::current_dir()?);
        let mut submission = match &self.diff {
            Some(path) => {
                let diff = input::bytes(path, DIFF_BYTES)?;
                // Refused here, so that a bad diff neither creates a ledger nor travels to a server.
                Diff::parse(&diff)?;
                let repo = self
                    .repo
                    .clone()
                    .or_else(|| Some(checkout().ok()?.repo_name()))
                    .unwrap_or_else(|| "local".to_owned());
                Submission { repo, diff, ..Submission::default() }
            }
            None => {
                let branch = checkout()?.branch(self.base.as_deref())?;
                if branch.has_uncommitted_changes {
                    terminal::note("note: uncommitted changes are not part of this review");
                }
                let forge::git::Branch { repo, name, diff, background, author_emails, .. } = branch;
                Submission { repo: self.repo.clone().unwrap_or(repo), change: name, diff, background, author_emails }
            }
        };
        submission.change = self.change.clone().or(submission.change);
        submission.author_emails.extend(self.authors.iter().cloned());
        let background = &mut submission.background;
        for (text, given) in [(&mut background.title, &self.title), (&mut background.description, &self.description)] {
            if let Some(given) = given {
                *text = given.as_str().into();
            }
        }
        Ok(submission)
    }
}

/// A run that ended with no verdict lets nothing through, and is as good as held.
fn exit(report: &Report) -> Exit {
    match report.verdict {
        _ if report.may_merge() => Exit::Success,
        Some(VerdictKind::Block | VerdictKind::Merge) => Exit::Refused,
        Some(VerdictKind::Hold) | None => Exit::Hold,
    }
}
