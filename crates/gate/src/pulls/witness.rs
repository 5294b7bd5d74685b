//! Tells from a pull request's statuses whether a CI job's notebook has been lost. A comment can be
//! deleted or put back as it was, and a status cannot.
//!
//! Each status that a job sets links to its pull request, with the reviewed head in the fragment.

use std::collections::BTreeSet;

use forge::{Pull, PullState, State, Status};
use itertools::Itertools;

use super::{PullJob, job::with_retries, seal::JobNotebook};
use crate::Result;

const FRAGMENT: &str = "#empanel-";
/// In place of a head, on a status whose job wrote nothing into the notebook.
const NO_HEAD: &str = "unrecorded";

/// What the statuses show.
pub(super) struct Testimony {
    /// There has been a block or a hold that the notebook does not know of.
    pub is_notebook_lost: bool,
    /// The commits that need no second look, since no job is at work on them unknown to the
    /// notebook.
    pub settled: BTreeSet<String>,
    /// All that were looked at, and the heads that their statuses name.
    pub all: BTreeSet<String>,
}

/// Enough of a commit's id to tell it from the others of one pull request.
pub(super) fn short(commit: &str) -> String {
    commit.chars().take(16).collect()
}

/// The link for the status of a verdict that is in the notebook.
pub(super) fn link_for_head(pull: &Pull) -> String {
    format!("{}{FRAGMENT}{}", pull.url, short(&pull.head))
}

/// The link for a status that the notebook says nothing of.
pub(super) fn link_without_head(pull: &Pull) -> String {
    format!("{}{FRAGMENT}{NO_HEAD}", pull.url)
}

/// Who set a status.
enum Origin<'a> {
    ThisPull {
        head: Option<&'a str>,
    },
    AnotherPull(u64),
    /// A server, or a job of an earlier release.
    Unknown,
}

impl<'a> Origin<'a> {
    fn of(status: &'a Status, pull: &Pull) -> Self {
        let parts = status.link.as_deref().and_then(|link| {
            let (url, head) = link.split_once(FRAGMENT)?;
            // Only the number is compared, since a repository can be renamed.
            Some((url.rsplit_once('/')?.1.parse().ok()?, head))
        });
        match parts {
            Some((number, head)) if number == pull.number => Self::ThisPull {
                head: (head != NO_HEAD).then_some(head),
            },
            Some((number, _)) => Self::AnotherPull(number),
            None => Self::Unknown,
        }
    }
}

fn records_a_block_or_hold(status: &Status) -> bool {
    match status.state {
        State::Failure => true,
        State::Pending => status.description.contains(rules::report::Report::HELD),
        State::Success => false,
    }
}

impl PullJob {
    /// Reads the statuses of each commit, past or present, that `notebook` does not account for.
    pub(super) async fn testimony(&self, notebook: Option<&JobNotebook>) -> Result<Testimony> {
        let pull = &self.pull;
        let is_known =
            |commit: &str| notebook.is_some_and(|known| known.commits.contains(&short(commit)));
        let present = with_retries(async || Ok(self.forge.commits(pull).await?)).await?;
        let past = with_retries(async || Ok(self.forge.earlier_heads(pull).await?)).await?;
        let commits = present
            .into_iter()
            .map(|commit| commit.id)
            .chain(past)
            .unique();

        let mut testimony = Testimony {
            is_notebook_lost: false,
            settled: BTreeSet::new(),
            all: BTreeSet::new(),
        };
        for commit in commits.filter(|commit| !is_known(commit)) {
            let mut is_settled = true;
            for status in self.statuses_on(&commit).await? {
                let is_unaccounted = match Origin::of(&status, pull) {
                    Origin::ThisPull { head: Some(head) } => {
                        testimony.all.insert(short(head));
                        is_settled &= is_known(head);
                        !is_known(head)
                    }
                    // A commit that is stacked on is no earlier head of this pull request.
                    Origin::AnotherPull(_) => notebook.is_none() && commit == pull.head,
                    Origin::ThisPull { head: None } | Origin::Unknown => notebook.is_none(),
                };
                testimony.is_notebook_lost |= is_unaccounted && records_a_block_or_hold(&status);
            }
            if is_settled {
                testimony.settled.insert(short(&commit));
            }
            testimony.all.insert(short(&commit));
        }
        Ok(testimony)
    }

    /// Another open pull request on this head that has been blocked or held there. The two share one
    /// status, so this one's pass must not turn it green.
    pub(super) async fn stopped_sharer(&self) -> Result<Option<u64>> {
        let Pull { repo, head, .. } = &self.pull;
        for status in self.statuses_on(head).await? {
            if let Origin::AnotherPull(number) = Origin::of(&status, &self.pull)
                && records_a_block_or_hold(&status)
                && !status.link.is_some_and(|link| link.ends_with(NO_HEAD))
            {
                let other = self.forge.pull(repo, number).await?;
                if other.head == *head && matches!(other.state, PullState::Open | PullState::Draft)
                {
                    return Ok(Some(number));
                }
            }
        }
        Ok(None)
    }

    /// Our statuses on `commit`. One that was force-pushed away may be gone, and then has none.
    pub(super) async fn statuses_on(&self, commit: &str) -> Result<Vec<Status>> {
        with_retries(
            async || match self.forge.own_statuses(&self.pull, commit).await {
                Err(forge::ForgeError::NotFound(_)) if commit != self.pull.head => Ok(Vec::new()),
                other => Ok(other?),
            },
        )
        .await
    }
}
