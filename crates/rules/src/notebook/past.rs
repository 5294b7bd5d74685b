//! The facts that a notebook is recalled from.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::{Fingerprint, Note, NotebookPage};
use crate::{
    Digest, FindingId,
    people::{Decided, Excuse},
};

/// Each list is oldest first.
#[derive(Debug, Default)]
pub struct Past {
    /// This change's recent pages.
    pub pages: Vec<NotebookPage>,
    /// Pages from anywhere in the repository that have this content, or a finding that has blocked
    /// one of its lines.
    pub elsewhere: Vec<NotebookPage>,
    /// The decisions on all of those changes.
    pub decisions: Vec<PastDecision>,
    /// For [`Self::unknown_contents`].
    pub fingerprints: HashMap<Digest, Fingerprint>,
}

#[derive(Debug, Clone)]
pub struct PastDecision {
    pub content: Digest,
    pub target: Option<String>,
    pub decided: Decided,
}

/// A note, with the last page that has it. Its line numbers are that page's.
pub(super) struct Latest<'a> {
    pub note: Note,
    pub page: &'a NotebookPage,
}

impl Past {
    /// Contents that no page here is of, and on which a finding was left open. A fix has to be new
    /// to them too.
    pub fn unknown_contents(&self) -> Vec<Digest> {
        let pages = || self.pages.iter().chain(&self.elsewhere);
        let known: HashSet<_> = pages().map(|page| page.content).collect();
        let records = pages()
            .flat_map(|page| &page.notes)
            .filter_map(|note| note.state.record());
        records
            .flat_map(|record| record.contents())
            .filter(|content| !known.contains(content))
            .unique()
            .collect()
    }

    pub(super) fn all_fingerprints(&self) -> HashMap<Digest, &Fingerprint> {
        let pages = self
            .elsewhere
            .iter()
            .chain(&self.pages)
            .map(|page| (page.content, &page.fingerprint));
        self.fingerprints
            .iter()
            .map(|(content, fingerprint)| (*content, fingerprint))
            .chain(pages)
            .collect()
    }

    /// This change's notes. One that has blocked is kept even if a later page lacks it.
    pub(super) fn own_notes(&self) -> Vec<Latest<'_>> {
        let mut latest = Vec::new();
        for page in &self.pages {
            update(&mut latest, page, page.notes.iter().cloned());
            if !page.is_interrupted {
                latest.retain(|known| {
                    std::ptr::eq(known.page, page) || known.note.state.has_blocked()
                });
            }
        }
        latest
    }

    /// The last page with a verdict before `content` first appeared. Nothing later can make its
    /// code untouched.
    pub(super) fn page_before(&self, content: Digest) -> Option<&NotebookPage> {
        self.pages
            .iter()
            .take_while(|page| page.content != content)
            .filter(|page| !page.is_interrupted)
            .last()
    }

    pub(super) fn blocked_in_a_row(&self, content: Digest) -> u32 {
        let last = self
            .pages
            .iter()
            .rfind(|page| page.content != content && !page.is_interrupted);
        last.map_or(0, |page| page.blocked_in_a_row)
    }

    /// The decision that let the finding through, if that is the last word on it among those that
    /// `count`.
    pub(super) fn excusal(
        &self,
        finding: FindingId,
        count: impl Fn(&PastDecision) -> bool,
    ) -> Option<(&PastDecision, Excuse)> {
        let mut newest_first = self.decisions.iter().rev().filter(|past| count(past));
        let (past, decision) =
            newest_first.find_map(|past| Some((past, past.decided.on(finding)?)))?;
        let excuse = Excuse {
            by: past.decided.by.clone(),
            decision,
            reason: past.decided.reason.clone(),
        };
        decision.grants().then_some((past, excuse))
    }
}

/// A later note takes the place of an earlier one of the same finding, and adds to its record.
pub(super) fn update<'a>(
    latest: &mut Vec<Latest<'a>>,
    page: &'a NotebookPage,
    notes: impl Iterator<Item = Note>,
) {
    for mut note in notes {
        let Some(known) = latest.iter_mut().find(|known| known.note.id() == note.id()) else {
            latest.push(Latest { note, page });
            continue;
        };
        if let (Some(earlier), Some(later)) =
            (known.note.state.record_mut(), note.state.record_mut())
        {
            earlier.merge(later);
            std::mem::swap(earlier, later);
        }
        *known = Latest { note, page };
    }
}
