//! One pull request, reviewed from the command line or by a CI job, with no server to remember for
//! it.

use std::sync::Arc;

use backon::{ExponentialBuilder, Retryable};
use forge::{
    CheckState, CommitStatus, Forge, ForgeError, Pull, PullState,
    hosts::locate::{self, Located},
    publish::{self, Appealing, Footer, Publisher},
};
use panel::{Http, Secrets};
use rules::{
    limits::{DIFF_BYTES, SETTINGS_BYTES},
    report::Report,
    settings::{EnvName, ForgeSettings, Settings},
};

use super::{
    gather::{self, Fetched, credited},
    seal::Seal,
    witness,
};
use crate::{
    Error, Result, Submission,
    system::{Outbound, blocking, random_hex},
};

const TOKEN: &str = "EMPANEL_FORGE_TOKEN";
const NOTEBOOK_KEY: &str = "EMPANEL_NOTEBOOK_KEY";
const SETTINGS_FILE: &str = "empanel.toml";

pub enum PullLocation<'a> {
    Url(&'a url::Url),
    /// The CI's own variables say.
    Ci,
}

pub struct PullJob {
    pub(super) forge: Arc<dyn Forge>,
    host: ForgeSettings,
    secrets: Secrets,
    /// On GitLab a job is part of the pipeline that must succeed, so its exit code is enough.
    gates_by_itself: bool,
    /// The commit that a merge queue made of the pull request. It gets the status in the head's place.
    queue_commit: Option<String>,
    /// Tells this job from every other, in its statuses and in the notebook.
    pub(super) mark: String,
    pub pull: Pull,
}

fn variable(name: &str) -> Option<EnvName> {
    name.to_owned().try_into().ok()
}

impl PullJob {
    /// `known` are the forges in the settings, which say where their tokens are.
    pub async fn find(
        location: PullLocation<'_>,
        known: &[ForgeSettings],
        secrets: Secrets,
    ) -> Result<Self> {
        let is_ci = matches!(location, PullLocation::Ci);
        let Located {
            settings: found,
            repo,
            number,
            head,
            queue_commit,
        } = match location {
            PullLocation::Url(url) => locate::from_url(url, known)
                .ok_or_else(|| Error::invalid("--pr", "is not the address of a pull request"))?,
            PullLocation::Ci => locate::from_ci(&|name| secrets.plain(name))
                .map_err(|problem| Error::invalid("--publish", problem))?,
        };
        let platform = forge::hosts::platform(found.kind);
        let is_public =
            found.url.scheme() == "https" && platform.public_host() == Some(found.host());
        let same_host = known.iter().filter(|forge| forge.host() == found.host());
        let host = same_host
            .min_by_key(|forge| forge.url != found.url)
            .cloned()
            .unwrap_or_else(|| {
                // An address on the command line can name any host, and is not sent the token that
                // is meant for another.
                let usual = if is_ci || is_public {
                    platform.token_variable()
                } else {
                    TOKEN
                };
                let token = [TOKEN, usual]
                    .into_iter()
                    .find(|name| secrets.plain(name).is_some())
                    .unwrap_or(TOKEN);
                ForgeSettings {
                    token_env: variable(token),
                    ..found.clone()
                }
            });
        let forge = Outbound {
            secrets: secrets.clone(),
            http: Http::default(),
        }
        .forge(&host)?;
        let pull = with_retries(async || Ok(forge.pull(&repo, number).await?)).await?;
        // This job's exit code will stand for its own commit, so it must not be earned by another.
        if head.is_some_and(|head| pull.head != head) {
            let problem = format!(
                "the pull request has moved on to {}, which has a job of its own",
                pull.head
            );
            return Err(Error::Conflict(problem));
        }
        Ok(Self {
            gates_by_itself: is_ci && platform.job_gates_by_itself(),
            mark: random_hex()?.chars().take(12).collect(),
            forge,
            host,
            secrets,
            queue_commit,
            pull,
        })
    }

    pub fn is_draft(&self) -> bool {
        self.pull.state == PullState::Draft
    }

    /// From the tip of the target, so that a change cannot loosen its own review.
    pub async fn base_settings(&self) -> Result<Option<Settings>> {
        // Read past the limit, or a file that is too large would pass for none.
        let read = async || {
            let tip = self.forge.target_tip(&self.pull).await?;
            Ok(self
                .forge
                .file(&self.pull.repo, &tip, SETTINGS_FILE, DIFF_BYTES)
                .await?)
        };
        let parse = |bytes: Vec<u8>| {
            let file = format!("{SETTINGS_FILE} on {}", self.pull.target);
            if bytes.len() > SETTINGS_BYTES {
                return Err(Error::invalid(
                    file,
                    format!("is larger than the limit of {} MiB", SETTINGS_BYTES >> 20),
                ));
            }
            Settings::parse(&rules::decode(&bytes)).map_err(|error| Error::invalid(file, error))
        };
        with_retries(read).await?.map(parse).transpose()
    }

    pub async fn submission(&self) -> Result<Submission> {
        with_retries(async || {
            let (forge, host, pull) = (&*self.forge, self.host.host(), &self.pull);
            let (fetched, commits) = (
                Fetched::from(forge, pull).await?,
                forge.commits(pull).await?,
            );
            let publisher = Publisher::new(forge, pull).await?;
            let mut submission =
                gather::submission(forge, &self.host, pull, &fetched, &commits, &publisher).await?;
            submission.contributors.extend(credited(host, &commits));
            Ok(submission)
        })
        .await
    }

    /// Before anything that can fail, since the head's status may have been earned against another
    /// branch. A forge that refuses it is reported with the verdict.
    pub async fn withdraw_status(&self) -> Result<()> {
        // A pipeline is not green while its job runs, and GitLab would never let a pending status
        // be reworded as a hold.
        if self.gates_by_itself && !self.has_been_green(&self.pull.head).await? {
            return Ok(());
        }
        let link = Some(self.marked_link());
        let status = CommitStatus {
            link,
            ..CommitStatus::unreviewed()
        };
        with_retries(async || self.set_status(&status).await)
            .await
            .map(drop)
    }

    /// Records that a serious finding has been raised, in case the job is cancelled and its comment
    /// deleted.
    pub(super) async fn hold_while_reviewing(&self) -> Result<()> {
        let link = self.marked_link();
        self.set_status(&held("a serious finding is being debated", link))
            .await
            .map(drop)
    }

    async fn has_been_green(&self, commit: &str) -> Result<bool> {
        let statuses = self.statuses_on(commit).await?;
        Ok(statuses
            .iter()
            .any(|status| status.state == CheckState::Success))
    }

    /// Sets the status that gates, and returns the forge's refusal if it would not take it.
    async fn set_status(&self, status: &CommitStatus) -> Result<Option<ForgeError>> {
        let commit = self.queue_commit.as_deref().unwrap_or(&self.pull.head);
        match self.forge.set_status(&self.pull, commit, status).await {
            Ok(()) => Ok(None),
            Err(refusal) if refusal.is_refusal() => Ok(Some(refusal)),
            Err(outage) => Err(outage.into()),
        }
    }

    /// Publishes a verdict that a server gave. `diff` is the submission's.
    pub async fn publish(&self, report: &Report, diff: &[u8], link: Option<&str>) -> Result<()> {
        let footer = Footer {
            link,
            head: Some(&self.pull.head),
            appealing: Appealing::InDashboard,
            ..Footer::default()
        };
        with_retries(async || {
            let publisher = Publisher::new(&*self.forge, &self.pull).await?;
            Ok(publisher.comment(report, &footer, None).await?)
        })
        .await?;
        self.send_status(report, diff, footer, link).await
    }

    /// Sets the status and adds the inline comments, once the comment is written with `footer`.
    pub(super) async fn send_status(
        &self,
        report: &Report,
        diff: &[u8],
        footer: Footer<'_>,
        link: Option<&str>,
    ) -> Result<()> {
        let bytes = diff.to_vec();
        let diff = blocking(move || rules::change::diff::Diff::parse(&bytes)).await??;
        with_retries(async || {
            let now = self.forge.pull(&self.pull.repo, self.pull.number).await?;
            if now.target != self.pull.target {
                return Err(Error::conflict(
                    "the pull request was retargeted during the review; run the job again",
                ));
            }
            let mut status = publish::status(report, link);
            if status.state == CheckState::Success
                && let Some(other) = self.stopped_sharer().await?
            {
                let why = format!("pull request {other}, on the same commit, has not passed");
                status = held(&why, witness::unmarked_link(&self.pull));
            }
            let refusal = self.set_status(&status).await?;
            let publisher = Publisher::new(&*self.forge, &self.pull).await?;
            if now.head == self.pull.head {
                publisher.threads(report, Some(&diff)).await?;
            } else {
                self.withdraw_newer_pass(report, &now).await?;
            }
            let Some(refusal) = refusal else {
                return Ok(());
            };

            let footer = Footer {
                warning: Some(self.without_status()),
                ..footer
            };
            publisher
                .comment(
                    report,
                    &footer,
                    publisher
                        .notebooks()
                        .next()
                        .filter(|sealed| !sealed.is_empty()),
                )
                .await?;
            if self.gates_by_itself {
                Ok(())
            } else {
                Err(refusal.into())
            }
        })
        .await
    }

    /// Takes back the green status of a newer head, whose job ended before this one's open findings
    /// were in the notebook.
    async fn withdraw_newer_pass(&self, report: &Report, now: &Pull) -> Result<()> {
        let has_open_finding = report
            .findings
            .iter()
            .any(|finding| finding.status.is_open());
        if has_open_finding && self.has_been_green(&now.head).await? {
            let why = "the job of an earlier push left a finding open; run this one again";
            let status = held(why, witness::unmarked_link(now));
            self.forge.set_status(now, &now.head, &status).await?;
        }
        Ok(())
    }

    fn without_status(&self) -> &'static str {
        if self.gates_by_itself {
            "The forge refused Empanel's status, so only the result of its job gates this change."
        } else {
            Footer::UNGATED
        }
    }

    /// A token that lasts will do as the key. One that the CI makes for each job will not.
    pub(super) async fn seal(&self) -> Result<Seal> {
        let me = with_retries(async || Ok(self.forge.me(&self.pull.repo).await?)).await?;
        let lasts = |token: &&EnvName| {
            !me.has_brief_tokens() && !["GITHUB_TOKEN", "GITEA_TOKEN"].contains(&&***token)
        };
        let fallback = self.host.app_key_env.as_ref().or(self
            .host
            .token_env
            .as_ref()
            .filter(lasts));
        let name = fallback
            .filter(|_| self.secrets.plain(NOTEBOOK_KEY).is_none())
            .cloned()
            .or(variable(NOTEBOOK_KEY));
        let secret = self.secrets.get(
            &name.ok_or_else(|| Error::internal("no key is named"))?,
            "sealing the notebook",
        )?;
        Seal::new(&secret, &self.pull.repo, self.pull.number)
    }
}

fn held(why: &str, link: String) -> CommitStatus {
    CommitStatus {
        state: CheckState::Pending,
        description: format!("{}{why}", Report::HELD),
        link: Some(link),
    }
}

/// Rides out a short outage. A job has nobody to come back later for it.
pub(super) async fn with_retries<T, F: Future<Output = Result<T>>>(
    work: impl Fn() -> F,
) -> Result<T> {
    let retry_after = |error: &Error| match error {
        Error::Forge(ForgeError::Unavailable { retry_after, .. }) => Some(*retry_after),
        _ => None,
    };
    work.retry(ExponentialBuilder::new().with_max_times(6))
        .sleep(tokio::time::sleep)
        .when(|error| {
            retry_after(error).is_some_and(|wait| wait.is_none_or(|wait| wait.as_secs() <= 300))
        })
        .adjust(|error, planned| {
            planned.map(|planned| retry_after(error).flatten().unwrap_or(planned))
        })
        .await
}
