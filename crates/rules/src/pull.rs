//! A run's tie to a pull request, and what a CI job remembers from one push to the next.

use serde::{Deserialize, Serialize};

use crate::{
    Answer, Digest, VerdictKind,
    notebook::{History, Page},
    people::Identity,
};

/// A repository is on one forge, so this names one pull request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PullKey {
    pub repo: String,
    pub number: u64,
}

impl PullKey {
    pub fn change(&self) -> String {
        format!("#{}", self.number)
    }
}

/// Exactly what was reviewed. A verdict is published on this head, and merged into this target, or not at all.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PullRevision {
    pub number: u64,
    pub url: String,
    pub head: String,
    pub target: String,
    pub base: String,
    /// Only a later comment can be an appeal of this run.
    pub last_comment: u64,
    /// Commits that left the diff as it was, such as a merge of the base, and those who only made such commits.
    pub idle_commits: Vec<String>,
    pub bystanders: Vec<Identity>,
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

/// The revisions of one pull request, oldest first. With no ledger to keep them, a CI job keeps them in its comment.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory(Vec<Remembered>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Remembered {
    pub content: Digest,
    pub prompt_version: u32,
    pub verdict: VerdictKind,
    /// Absent if there was no room for them.
    pub answers: Option<Vec<Answer>>,
    pub page: Option<Page>,
}

impl Memory {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn last_of(&self, content: Digest, prompt_version: u32) -> Option<&Remembered> {
        self.0.iter().rfind(|revision| revision.content == content && revision.prompt_version == prompt_version)
    }

    /// The answers that stand on this content. After a hold, the calls that failed are made again.
    pub fn answers(&self, content: Digest, prompt_version: u32) -> Vec<Answer> {
        let Some(last) = self.last_of(content, prompt_version) else { return Vec::new() };
        let stands = |answer: &&Answer| last.verdict != VerdictKind::Hold || answer.reply.failure().is_none();
        last.answers.iter().flatten().filter(stands).cloned().collect()
    }

    pub fn history(&self, content: Digest) -> History {
        let first = self.0.iter().position(|revision| revision.content == content).unwrap_or(self.0.len());
        let last_page = |revisions: &[Remembered]| {
            revisions
                .iter()
                .rev()
                .filter(|revision| revision.content != content)
                .find_map(|revision| revision.page.clone())
        };
        let (before, since) = self.0.split_at(first);
        History { before: last_page(before), since: last_page(since), ..History::default() }
    }

    pub fn remember(&mut self, mut revision: Remembered) {
        if let Some(last) = self.0.pop_if(|last| last.content == revision.content) {
            revision.page = revision.page.or(last.page);
        }
        self.0.push(revision);
    }

    /// Gives up the least important thing that is left, or returns false. Open findings and the last verdict stay.
    pub fn shrink(&mut self) -> bool {
        let latest = self.0.len().saturating_sub(1);
        let has_later_page = self.0.iter().take(latest).skip(1).any(|revision| revision.page.is_some());
        if latest > 0 && (has_later_page || self.0[0].page.is_none()) {
            self.0.remove(0);
            return true;
        }
        // Without a sketch no code counts as untouched, which only makes the gate stricter.
        let mut pages = self.0.iter_mut().filter_map(|revision| revision.page.as_mut());
        if let Some(page) = pages.find(|page| page.sketch != Default::default()) {
            (page.sketch, page.settled, page.read_by_quorum) = Default::default();
            return true;
        }
        self.0.iter_mut().any(|revision| revision.answers.take().is_some())
    }
}
