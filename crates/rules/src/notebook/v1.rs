//! The page that version 1 of the ledger and of the sealed notebook holds. It is read, and no
//! longer written.

use serde::{Deserialize, Serialize};

use super::{
    FindingHistory, FindingState, Fingerprint, Fix, Note, NotebookPage, Remark, history::Sighting,
};
use crate::{
    Digest, FindingId,
    change::Span,
    reading::{Answer, Reply},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Page {
    pub sketch: Fingerprint,
    pub read_by_quorum: Vec<Span>,
    /// The notes of both lists have no state.
    pub open: Vec<Note>,
    /// Those of the open findings that follow their line into other changes.
    pub blocking: Vec<FindingId>,
    pub settled: Vec<Note>,
    pub blocked_in_a_row: u32,
}

impl Page {
    /// It does not say how a debate went, so each is taken to have been full, which is the stricter
    /// reading.
    pub fn upgrade(self, content: Digest, target: Option<String>) -> NotebookPage {
        let here = |note: &Note| Sighting::new(content, &self.sketch, note.finding.place.clone());
        let mut notes = Vec::new();
        for note in &self.settled {
            // Whether it was really fixed is judged against the earlier pages on which it was open.
            let by = Fix::Edit {
                beside: Some(here(note).surroundings),
                cited: Vec::new(),
            };
            let state = if note.finding.severity.is_serious() {
                FindingState::Fixed {
                    record: FindingHistory::default(),
                    by,
                    on: Digest::default(),
                }
            } else {
                FindingState::Noted(Remark::Suggestion)
            };
            notes.push(Note {
                state,
                ..note.clone()
            });
        }
        for note in &self.open {
            let mut record = FindingHistory {
                has_blocked: self.blocking.contains(&note.id()),
                ..FindingHistory::default()
            };
            record.add_debate(&here(note), None);
            notes.retain(|settled| settled.id() != note.id());
            notes.push(Note {
                state: FindingState::Open(record),
                ..note.clone()
            });
        }
        NotebookPage {
            content,
            target,
            fingerprint: self.sketch,
            read: self.read_by_quorum,
            audited: Vec::new(),
            notes,
            blocked_in_a_row: self.blocked_in_a_row,
            is_interrupted: false,
        }
    }
}

/// The page of a revision that has none: each serious finding in its ballots is open.
pub(crate) fn raised_in<'a>(
    content: Digest,
    answers: impl Iterator<Item = &'a Answer>,
) -> NotebookPage {
    let mut notes = Vec::new();
    for answer in answers {
        let Reply::Ballot(ballot) = &answer.reply else {
            continue;
        };
        for finding in ballot
            .inspection
            .findings
            .iter()
            .filter(|finding| finding.severity.is_serious())
        {
            notes.push(Note {
                finding: finding.clone(),
                origin: content,
                state: FindingState::Open(FindingHistory::default()),
            });
        }
    }
    NotebookPage {
        content,
        notes,
        is_interrupted: true,
        ..NotebookPage::default()
    }
}
