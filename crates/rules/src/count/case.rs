//! All that the count knows about a change.

use serde::{Deserialize, Serialize};

use crate::{
    change::{ChangedFile, Part, diff::Opaque},
    notebook::Notebook,
    people::LastingApproval,
};

/// Holds no code, so it stays small and outlives a purge.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub files: Vec<ChangedFile>,
    /// Empty when there is nothing to read.
    pub parts: Vec<Part>,
    /// How many findings fit beside the pack in one debate call.
    pub findings_per_call: usize,
    pub notebook: Notebook,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<LastingApproval>,
}

impl Case {
    pub fn has_crashed(&self) -> bool {
        self.files
            .iter()
            .any(|file| file.opaque == Some(Opaque::Crashed))
    }

    pub fn is_approved(&self, path: &str) -> bool {
        self.approval
            .iter()
            .any(|approval| approval.paths.iter().any(|approved| approved == path))
    }

    /// The index of the part that shows this line, or comes closest.
    pub fn part_showing(&self, path: &str, line: u32) -> Option<usize> {
        Part::showing(&self.parts, path, line)
    }
}
