//! What a CI job remembers from one push to the next.

use serde::{Deserialize, Serialize};

use crate::{
    Answer, Digest, VerdictKind,
    notebook::{History, Page},
};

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
