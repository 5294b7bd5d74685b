//! All that one run leaves to the next.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{FindingState, Fingerprint, Note, Remark};
use crate::{Digest, FindingId, change::Span};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct NotebookPage {
    pub content: Digest,
    /// The branch that the change was to be merged into, for a pull request.
    pub target: Option<String>,
    pub fingerprint: Fingerprint,
    /// What a quorum read, and what the audit did.
    pub read: Vec<Span>,
    pub audited: Vec<Span>,
    /// Every finding of the change so far.
    pub notes: Vec<Note>,
    pub blocked_in_a_row: u32,
    /// The run ended with no verdict, so the page lists only open findings and settles nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_interrupted: bool,
}

/// A line by which a finding that has blocked is found from other changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Blocker<'a> {
    pub finding: FindingId,
    pub path: &'a str,
    /// Empty for the file as a whole.
    pub mark: &'a str,
}

impl NotebookPage {
    pub fn blockers(&self) -> Vec<Blocker<'_>> {
        let mut blockers = Vec::new();
        for note in self.notes.iter().filter(|note| {
            self.kept_for(note)
                .is_some_and(|kept| kept.state.has_blocked())
        }) {
            let place = &note.finding.place;
            let rewritten = note
                .state
                .record()
                .into_iter()
                .flat_map(|record| &record.versions);
            let marks = rewritten
                .map(|version| version.mark.as_str())
                .chain([place.mark_or_file()])
                .unique();
            blockers.extend(marks.map(|mark| Blocker {
                finding: note.id(),
                path: &place.path,
                mark,
            }));
        }
        blockers
    }

    /// The note that stands for this one's defect, which is itself unless it is another wording.
    pub(super) fn kept_for<'a>(&'a self, note: &'a Note) -> Option<&'a Note> {
        match note.state {
            FindingState::SameAs(kept) => self.notes.iter().find(|other| other.id() == kept),
            _ => Some(note),
        }
    }

    /// Gives up all that can only soften a finding or show a fix, so the gate gets stricter. False
    /// if nothing is left.
    pub fn shrink(&mut self) -> bool {
        if self.fingerprint == Fingerprint::default() {
            return false;
        }
        (self.fingerprint, self.read, self.audited) = Default::default();
        self.notes
            .retain(|note| note.state != FindingState::Noted(Remark::Suggestion));
        true
    }
}
