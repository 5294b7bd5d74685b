//! All that the count knows about a change.

use serde::{Deserialize, Serialize};

use crate::{
    change::{ChangedFile, Part, diff::Opaque},
    notebook::Notebook,
    people::LastingApproval,
    settings::Rule,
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
    /// A CI job found an earlier block or hold, and no notebook that knows of it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_notebook_lost: bool,
}

impl Case {
    pub fn has_crashed(&self) -> bool {
        self.files
            .iter()
            .any(|file| file.opaque == Some(Opaque::Crashed))
    }

    /// The changed paths, old names included, that need a person and have no lasting approval.
    pub fn unapproved_human_paths<'a>(&'a self, rule: &Rule) -> impl Iterator<Item = &'a str> {
        let approved = self.approval.iter().flat_map(|approval| &approval.paths);
        let names = self.files.iter().flat_map(ChangedFile::names);
        names.filter(move |name| {
            rule.human_paths.covers(name) && approved.clone().all(|path| path != name)
        })
    }

    /// The lock files that gain an address on a new host.
    pub fn files_with_new_sources(&self) -> impl Iterator<Item = &ChangedFile> {
        self.files
            .iter()
            .filter(|file| !file.skipped && !file.new_hosts.is_empty())
    }
}
