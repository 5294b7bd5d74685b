//! Forges describe whatever a pull request is now. These checks tie their answers to the revision
//! that was asked for.

use std::time::Duration;

use rules::change::diff::BoundedDiff;

use crate::{Commit, Forge, ForgeError, Pull, Result};

/// For what the forge is still working out, or what changed under us.
pub fn soon(problem: &str) -> ForgeError {
    ForgeError::Unavailable {
        problem: problem.to_owned(),
        retry_after: Some(Duration::from_secs(1)),
    }
}

/// The diff that `read` gives, provided that `pull` stood still meanwhile.
pub async fn diff(
    forge: &dyn Forge,
    pull: &Pull,
    read: impl Future<Output = Result<Vec<u8>>>,
    merge_base: impl Future<Output = Result<String>>,
) -> Result<Vec<u8>> {
    let moved = || soon("the pull request changed while its diff was being read");
    let before = forge.pull(&pull.repo, pull.number).await?;
    if !pull.is_at(&before.head, &before.target) {
        return Err(moved());
    }
    // One that was put together from a list of files has not been bounded yet.
    let mut diff = BoundedDiff::default();
    diff.push(&read.await?);
    let diff = super::marked::with_text(forge, pull, diff.finish(), merge_base).await?;
    // The stamp also shows a push that was taken back.
    if forge.pull(&pull.repo, pull.number).await?.stamp != before.stamp {
        return Err(moved());
    }
    if diff.is_empty() {
        return Err(ForgeError::NoFiles);
    }

    Ok(diff)
}

/// A list without the head is of another revision, and may leave out a contributor.
pub fn commits(
    pull: &Pull,
    oldest_first: impl Iterator<Item = impl Into<Commit>>,
) -> Result<Vec<Commit>> {
    let commits: Vec<Commit> = oldest_first.map(Into::into).collect();
    if commits.iter().any(|commit| commit.id == pull.head) {
        Ok(commits)
    } else {
        Err(soon(
            "the forge does not list the pull request's head among its commits",
        ))
    }
}

impl Pull {
    pub(super) fn is_at(&self, head: &str, target: &str) -> bool {
        self.head == head && self.target == target
    }
}
