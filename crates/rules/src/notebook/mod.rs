//! What earlier revisions of a change settled, so that nothing open is forgotten and nothing
//! settled is reopened.
//!
//! Each run writes a [`NotebookPage`], with every finding so far in its [`FindingState`]. From the
//! pages, [`recall`] makes the next run's [`Notebook`]. Pages recognise code and claims by hash, so
//! they outlive a purge.

mod defects;
mod fingerprint;
mod fix;
mod history;
mod page;
mod past;
mod recall;
mod state;
mod surroundings;
mod tracker;
pub mod v1;
mod write;

use serde::{Deserialize, Serialize};

pub use self::{
    defects::{Defect, Fate},
    fingerprint::Fingerprint,
    fix::{Changes, CitedLine, Fix},
    history::FindingHistory,
    page::{Blocker, NotebookPage},
    past::{Past, PastDecision},
    recall::{Revision, recall},
    state::{FindingState, Remark},
    surroundings::Surroundings,
};
use crate::{Digest, FindingId, change::Span, people::Excuse, reading::Finding};

/// The past, in the current revision's line numbers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Notebook {
    /// These join the debate.
    pub open: Vec<OpenFinding>,
    /// These soften a finding like them, or are reported again.
    pub settled: Vec<Note>,
    /// Those of `settled` that a person overturned or accepted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub excused: Vec<ExcusedFinding>,
    /// These have no bearing on this revision, and wait for a later one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dormant: Vec<Note>,
    /// Code that a quorum read last time, and that has not changed nearby.
    pub untouched: Vec<Span>,
    /// Likewise, for the audit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub audited: Vec<Span>,
    pub blocked_in_a_row: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OpenFinding {
    pub finding: Finding,
    pub origin: Digest,
    /// The part whose debate it joins, unless its file is shown in none.
    pub part: Option<usize>,
    #[serde(default)]
    pub record: FindingHistory,
    /// Absent until a full debate has left it open. Until then it needs no fix.
    #[serde(default)]
    pub changes: Option<Changes>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub finding: Finding,
    /// The content that it was first raised on.
    pub origin: Digest,
    #[serde(default)]
    pub state: FindingState,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExcusedFinding {
    pub finding: Finding,
    pub excuse: Excuse,
    /// The code around it is as it was when the person ruled.
    pub stands: bool,
}

impl Notebook {
    pub(crate) fn open_finding(&self, id: FindingId) -> Option<&OpenFinding> {
        self.open.iter().find(|open| open.finding.id == id)
    }

    /// Every finding, as it stood before this run.
    fn notes(&self) -> impl Iterator<Item = Note> {
        let open = self.open.iter().map(|open| Note {
            finding: open.finding.clone(),
            origin: open.origin,
            state: FindingState::Open(open.record.clone()),
        });
        open.chain(self.settled.iter().chain(&self.dormant).cloned())
    }
}

impl Note {
    pub(crate) fn id(&self) -> FindingId {
        self.finding.id
    }
}
