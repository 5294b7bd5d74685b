//! All that the count knows about a change.

use itertools::Itertools;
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
    /// A person denied an earlier revision, and nobody has let one through since.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_denied: bool,
}

impl Case {
    pub fn has_crashed(&self) -> bool {
        self.files
            .iter()
            .any(|file| file.opaque == Some(Opaque::Crashed))
    }

    /// Whether a person's approval of this file, from an earlier push, still stands.
    pub fn is_approved(&self, path: &str) -> bool {
        let mut approved = self.approval.iter().flat_map(|approval| &approval.paths);
        approved.any(|other| other == path)
    }

    /// The changed paths, old names included, that need a person and have no lasting approval.
    pub fn unapproved_human_paths<'a>(&'a self, rule: &Rule) -> impl Iterator<Item = &'a str> {
        let names = self.files.iter().flat_map(ChangedFile::names);
        names.filter(move |name| rule.human_paths.covers(name) && !self.is_approved(name))
    }

    /// The lock files that gain an address on a new host, and have no lasting approval.
    pub fn files_with_new_sources(&self) -> impl Iterator<Item = &ChangedFile> {
        self.files.iter().filter(|file| {
            !file.skipped && !file.new_hosts.is_empty() && !self.is_approved(&file.path)
        })
    }

    /// Every path that needs a person, whether it is protected, unread or has a new source.
    pub fn guarded_paths(&self, rule: &Rule) -> Vec<String> {
        let unread = self
            .files
            .iter()
            .filter(|file| file.brings_in_unread_content() && !self.is_approved(&file.path));
        let files = self
            .files_with_new_sources()
            .chain(unread)
            .map(|file| file.path.as_str());
        self.unapproved_human_paths(rule)
            .chain(files)
            .unique()
            .map(str::to_owned)
            .collect()
    }
}
