//! What a job is to do. A task is stored as JSON, so its variants keep their stored names.

use rules::{RunId, pull::PullKey};
use serde::{Deserialize, Serialize};

use crate::columns::json;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    Review(RunId),
    /// Submits a run again that an outage held.
    Retry(RunId),
    /// Submits a run again that a budget held, once there is room.
    Resume(RunId),
    Announce(RunId, Notice),
    /// Tells the outgoing webhook these words.
    Say(String),
    /// The trial seats, and perhaps a drill, once a run has its verdict.
    Study(RunId),
    Drill {
        is_reverse: bool,
        /// The account that asked, which must be able to read the run that is drilled.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        by: Option<String>,
    },
    Sync(PullKey),
    Answer(PullQuestion),
    /// Of a repository, for as long as it is on a forge.
    Poll(String),
    /// Answers a merge queue's check on this commit.
    #[serde(rename = "vouch")]
    CheckMergeQueue(PullKey, String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notice {
    Held,
    Stuck,
    Appealed,
}

/// A person's question on a pull request, for one voter to answer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PullQuestion {
    pub pull: PullKey,
    /// The key of its command.
    pub command: String,
    pub run: RunId,
    pub words: String,
    /// The index of the ruling in whose thread it was asked.
    pub finding: Option<usize>,
}

impl Task {
    /// Runs that wait for a budget are looked at one at a time, the oldest first.
    pub const BUDGET_LANE: &str = "budget";
    /// Its stored form, which no other task has.
    pub fn key(&self) -> String {
        json(self)
    }
}
