//! `empanel review`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use gate::{Actor, PullJob, PullLocation, Secrets, Submission};
use rules::{
    change::diff::Diff,
    report::Report,
    settings::{Settings, WebUrl},
};

use super::{
    Data, Exit,
    backend::{Backend, BackendOptions, Publishing},
    input,
    local_change::{self, checkout},
    output::{Format, exit},
    settings::USUAL_FILE,
    terminal, text_report,
};

#[derive(Args)]
pub struct ReviewCommand {
    /// Review HEAD against its merge base with this revision [default: the nearest of the remotes' default
    /// branches and this branch's upstream, or else main or master]
    #[arg(long, value_name = "REV", conflicts_with_all = ["diff", "pr", "publish"])]
    base: Option<String>,
    /// Review the work tree as it is, new files included. Ignored and private files are left out
    #[arg(long, conflicts_with_all = ["diff", "pr", "publish"])]
    uncommitted: bool,
    /// Review this diff instead; `-` is standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["pr", "publish"])]
    diff: Option<PathBuf>,
    /// Review this pull request instead
    #[arg(long, value_name = "URL", value_parser = input::web_url)]
    pr: Option<WebUrl>,
    /// Put a comment and a status on the pull request. Without --pr, it is the one that this CI job
    /// runs for
    #[arg(long)]
    publish: bool,
    /// Review although the comment's notebook of an earlier block or hold is lost, as after
    /// changing its key
    #[arg(long, requires = "publish", conflicts_with = "server")]
    afresh: bool,
    /// The repository [default: this checkout's]
    #[arg(long, value_name = "NAME", conflicts_with = "publish")]
    repo: Option<String>,
    /// Runs with the same repository and key are revisions of one change [default: the branch]
    #[arg(long, value_name = "KEY", conflicts_with = "publish")]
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
    #[command(flatten)]
    options: BackendOptions,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Write the run's whole record to this file, as JSON
    #[arg(long, value_name = "FILE", conflicts_with = "server")]
    artifact: Option<PathBuf>,
}

impl ReviewCommand {
    pub async fn run(self, data: &Data) -> Result<Exit> {
        let mut backend = self.options.backend(data)?;
        let job = self.pull_job(&backend).await?;
        if self.publish
            && let Some(job) = &job
        {
            job.withdraw_status().await?;
            if job.is_draft() {
                terminal::note("Held: a draft waits. Mark it ready, and run this again.");
                return Ok(Exit::Hold);
            }
        }
        let mut _store = None;
        let submission = self.amend(match &job {
            Some(job) => {
                let mut submission = job.submission().await?;
                submission.source = checkout().origin_of(&job.pull.head).or(submission.source);
                submission
            }
            None if self.uncommitted => {
                let snapshot = local_change::uncommitted(
                    &backend,
                    &checkout(),
                    self.base.as_deref(),
                    self.repo.as_deref(),
                )
                .await?;
                _store = Some(snapshot.store);
                local_change::submission(snapshot.branch)
            }
            None => self.local_change()?,
        });
        // Settings say where keys are sent, so a repository's own are trusted only by its own CI.
        if let (
            Backend::Local {
                settings: settings @ None,
                ..
            },
            Some(job),
            None,
        ) = (&mut backend, &job, &self.pr)
        {
            *settings = settings_of_target(job, data).await?.map(Box::new);
        }
        let publishing = job.as_ref().filter(|_| self.publish).map(|job| Publishing {
            job,
            afresh: self.afresh,
        });
        let report = backend
            .review(submission, publishing, |report, link| {
                self.print(report, link)
            })
            .await?;
        if let Some(path) = &self.artifact {
            let record = data
                .open()
                .await?
                .runs
                .artifact(&Actor::Local, report.id)
                .await?;
            std::fs::write(path, serde_json::to_vec(&record)?)
                .with_context(|| format!("{} cannot be written", path.display()))?;
        }
        Ok(exit(&report))
    }

    fn print(&self, report: &Report, link: Option<&str>) -> Result<()> {
        terminal::print(self.format.render(report, link)?)?;
        if matches!(self.format, Format::Text) {
            if let Some(step) = text_report::next_step(report) {
                terminal::note(step);
            }
            if !self.publish && link.is_none() {
                terminal::note(format!(
                    "For the whole story, run `empanel show {0}`, or `empanel serve` and open /runs/{0}",
                    report.id
                ));
            }
        }
        Ok(())
    }

    async fn pull_job(&self, backend: &Backend) -> Result<Option<PullJob>> {
        let location = match &self.pr {
            Some(url) => PullLocation::Url(url),
            None if self.publish => PullLocation::Ci,
            None => return Ok(None),
        };
        let forges = backend.forges().await?;
        Ok(Some(
            PullJob::find(location, &forges, Secrets::from_environment()).await?,
        ))
    }

    fn local_change(&self) -> Result<Submission> {
        if let Some(path) = &self.diff {
            let diff = input::diff(path)?;
            // Refused here, so that a bad diff neither creates a ledger nor travels to a server.
            Diff::parse(&diff)?;
            let repo = self.repo.clone().or_else(|| checkout().repo_name().ok());
            return Ok(Submission {
                repo: repo.unwrap_or_else(|| "local".to_owned()),
                diff,
                ..Submission::default()
            });
        }
        let branch = checkout().branch(self.base.as_deref())?;
        if branch.has_uncommitted_changes {
            terminal::note(
                "note: uncommitted changes are not part of this review; --uncommitted takes them in",
            );
        }
        Ok(local_change::submission(branch))
    }

    /// What the command line says outranks what was found.
    fn amend(&self, mut submission: Submission) -> Submission {
        submission.repo = self.repo.clone().unwrap_or(submission.repo);
        submission.change = self.change.clone().or(submission.change);
        submission.author_emails.extend_from_slice(&self.authors);
        if let Some(title) = &self.title {
            submission.background.title = title.as_str().into();
        }
        if let Some(description) = &self.description {
            submission.background.description = description.as_str().into();
        }
        submission
    }
}

/// The settings file on the job's target branch. Returns None if the stored settings will do.
async fn settings_of_target(job: &PullJob, data: &Data) -> Result<Option<Settings>> {
    let settings = job.base_settings().await?;
    anyhow::ensure!(
        settings.is_some() || data.open().await?.settings.has_panel().await?,
        "there is no {USUAL_FILE} on {}. A job reads it from there, so merge it before the job, or pass --config",
        job.pull.target
    );
    let mut seats = settings.iter().flat_map(|settings| &settings.seats);
    anyhow::ensure!(
        !seats.any(|seat| seat.provider.is_program() || seat.api_key_file.is_some()),
        "a repository's {USUAL_FILE} cannot name a program or an api_key_file"
    );
    Ok(settings)
}
