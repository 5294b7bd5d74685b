//! A run's tie to a pull request.

mod memory;
mod merge_wait;
mod problem;

pub use memory::{Memory, Remembered};
pub use merge_wait::{MergeFacts, MergeStep, MergeWait};
pub use problem::{Problem, Trouble};
use serde::{Deserialize, Serialize};

use crate::{ChangeKey, CommitId, RepoName, people::Identity};

/// A repository is on one forge, so this names one pull request.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PullKey {
    pub repo: RepoName,
    pub number: u64,
}

impl PullKey {
    pub fn new(repo: &str, number: u64) -> Self {
        Self {
            repo: repo.into(),
            number,
        }
    }

    pub fn change(&self) -> ChangeKey {
        ChangeKey::of_pull(self.number)
    }
}

/// Exactly what was reviewed. A verdict is published on this head, and merged into this target, or
/// not at all.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PullRevision {
    pub number: u64,
    pub url: String,
    pub head: CommitId,
    pub target: String,
    pub base: CommitId,
    /// The last comment that was read by a release which kept no list of the commands it had obeyed.
    pub last_comment: u64,
    /// Commits that left the diff as it was, such as a merge of the base, and those who only made
    /// such commits.
    pub idle_commits: Vec<CommitId>,
    pub bystanders: Vec<Identity>,
    /// An appeal and a decision hold for one hearing of a content. A retarget that would not reuse
    /// its answers begins another.
    #[serde(default)]
    pub hearing: u32,
}

/// How a pull request ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Closed,
    Merged {
        by: Option<String>,
    },
    /// Merged on the forge, with no verdict or decision that allowed that head into that target.
    Bypassed {
        by: Option<String>,
    },
}
