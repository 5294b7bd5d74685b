//! Tells from a pull request's statuses whether a CI job's notebook has been lost. A comment can be
//! deleted or put back as it was, and a status cannot.
//!
//! Each status that a job sets links to its pull request, with the job's mark in the fragment. The
//! job writes the same mark into the notebook.

use std::collections::{BTreeMap, BTreeSet};

use forge::{CheckState, CommitStatus, Pull, PullState};
use futures_util::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;

use super::{PullJob, job::with_retries, seal::JobNotebook};
use crate::Result;

const FRAGMENT: &str = "#empanel-";
/// In place of a mark, on a status whose job wrote nothing into the notebook.
const NO_MARK: &str = "unrecorded";
const REQUESTS_AT_ONCE: usize = 4;

/// What the statuses show.
pub(super) struct StatusHistory {
    /// There has been a block or a hold that the notebook does not know of.
    pub is_notebook_lost: bool,
    /// Of all of this pull request's jobs.
    pub marks: BTreeSet<String>,
}

/// The link for a status that the notebook says nothing of.
pub(super) fn unmarked_link(pull: &Pull) -> String {
    format!("{}{FRAGMENT}{NO_MARK}", pull.url)
}

/// Who set a status.
enum Setter<'a> {
    ThisPull {
        mark: Option<&'a str>,
    },
    AnotherPull {
        number: u64,
        is_marked: bool,
    },
    /// A server, or a job of an earlier release.
    Unknown,
}

impl<'a> Setter<'a> {
    fn of(status: &'a CommitStatus, pull: &Pull) -> Self {
        let parts = status.link.as_deref().and_then(|link| {
            let (url, mark) = link.split_once(FRAGMENT)?;
            // Only the number is compared, since a repository can be renamed.
            Some((url.rsplit_once('/')?.1.parse().ok()?, mark))
        });
        match parts {
            Some((number, mark)) if number == pull.number => Self::ThisPull {
                mark: (mark != NO_MARK).then_some(mark),
            },
            Some((number, mark)) => Self::AnotherPull {
                number,
                is_marked: mark != NO_MARK,
            },
            None => Self::Unknown,
        }
    }
}

fn records_a_block_or_hold(status: &CommitStatus) -> bool {
    match status.state {
        CheckState::Failure => true,
        CheckState::Pending => status.description.contains(rules::report::Report::HELD),
        CheckState::Success => false,
    }
}

impl PullJob {
    /// The link for the status of a verdict that is in the notebook.
    pub(super) fn marked_link(&self) -> String {
        format!("{}{FRAGMENT}{}", self.pull.url, self.mark)
    }

    /// Compares `notebook` with the statuses of each commit, past or present.
    pub(super) async fn status_history(
        &self,
        notebook: Option<&JobNotebook>,
    ) -> Result<StatusHistory> {
        let pull = &self.pull;
        let present = with_retries(async || Ok(self.forge.commits(pull).await?)).await?;
        let past = with_retries(async || Ok(self.forge.earlier_heads(pull).await?)).await?;
        let commits = present
            .into_iter()
            .map(|commit| commit.id)
            .chain(past)
            .unique()
            .collect_vec();
        let reads = commits
            .iter()
            .map(|commit| self.statuses_on(commit))
            .collect_vec();
        let statuses: Vec<_> = stream::iter(reads)
            .buffered(REQUESTS_AT_ONCE)
            .try_collect()
            .await?;

        let mut history = StatusHistory {
            is_notebook_lost: false,
            marks: BTreeSet::new(),
        };
        for (commit, statuses) in commits.iter().zip(&statuses) {
            for status in statuses {
                let is_unaccounted = match Setter::of(status, pull) {
                    Setter::ThisPull { mark: Some(mark) } => {
                        history.marks.insert(mark.to_owned());
                        notebook.is_none_or(|notebook| !notebook.marks.contains(mark))
                    }
                    // A commit that is stacked on is no earlier head of this pull request.
                    Setter::AnotherPull { .. } => notebook.is_none() && *commit == pull.head,
                    Setter::ThisPull { mark: None } | Setter::Unknown => notebook.is_none(),
                };
                history.is_notebook_lost |= is_unaccounted && records_a_block_or_hold(status);
            }
        }
        Ok(history)
    }

    /// Another open pull request on this head whose latest verdict there is a block or a hold. The two
    /// share one status, so this one's pass must not turn it green.
    pub(super) async fn stopped_sharer(&self) -> Result<Option<u64>> {
        let Pull { repo, head, .. } = &self.pull;
        let mut is_stopped = BTreeMap::new();
        for status in self.statuses_on(head).await? {
            let is_verdict =
                records_a_block_or_hold(&status) || status.state == CheckState::Success;
            if is_verdict
                && let Setter::AnotherPull { number, is_marked } = Setter::of(&status, &self.pull)
            {
                is_stopped.insert(number, is_marked && status.state != CheckState::Success);
            }
        }
        for (number, _) in is_stopped.into_iter().filter(|(_, is_stopped)| *is_stopped) {
            let other = self.forge.pull(repo, number).await?;
            if other.head == *head && matches!(other.state, PullState::Open | PullState::Draft) {
                return Ok(Some(number));
            }
        }
        Ok(None)
    }

    /// Our statuses on `commit`. One that was force-pushed away may be gone, and then has none.
    pub(super) async fn statuses_on(&self, commit: &str) -> Result<Vec<CommitStatus>> {
        with_retries(
            async || match self.forge.own_statuses(&self.pull, commit).await {
                Err(forge::ForgeError::NotFound(_)) if self.pull.head != commit => Ok(Vec::new()),
                other => Ok(other?),
            },
        )
        .await
    }
}
