//! What the base revision says of a change's files, where the author cannot have edited it.

use std::collections::{BTreeMap, BTreeSet};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    Document,
    diff::{Diff, FileDiff, Operation},
    folders_above,
    lock_file::{hosts_in, is_lock_file},
};

const ATTRIBUTES_FILE: &str = ".gitattributes";
const GENERATED_ATTRIBUTES: [&str; 3] = [
    "linguist-generated",
    "linguist-vendored",
    "gitlab-generated",
];
/// On a forge, each is a request. The rest are judged by their diffs alone, which is stricter.
const MOST_LOCK_FILES: usize = 100;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BaseFacts {
    /// The changed files that its `.gitattributes` mark as generated or vendored.
    pub generated: BTreeSet<String>,
    /// For each changed lock file, by its new path, the hosts that it names there.
    pub lock_file_hosts: BTreeMap<String, BTreeSet<String>>,
}

impl BaseFacts {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The files of the base that [`Self::read`] needs.
    pub fn paths_for(diff: &Diff) -> Vec<String> {
        let folders = std::iter::once("").chain(folders_above(diff));
        let attributes = folders.map(|folder| format!("{folder}{ATTRIBUTES_FILE}"));
        let lock_files = edited_lock_files(diff).map(|(_, old_path)| old_path.to_owned());
        attributes.chain(lock_files).unique().collect()
    }

    /// `files` are those of [`Self::paths_for`] that the base has, in that order.
    pub fn read(diff: &Diff, files: &[Document]) -> Self {
        let lock_file_hosts = edited_lock_files(diff).filter_map(|(patch, old_path)| {
            let old = files.iter().find(|file| file.path == old_path)?;
            Some((patch.path.clone(), hosts_in(old.text.as_str().lines())))
        });
        let markings = files.iter().filter_map(GeneratedMarking::of).collect_vec();
        let is_generated = |path: &&String| {
            let deepest_first = markings.iter().rev();
            deepest_first
                .filter_map(|marking| marking.says(path))
                .next()
                == Some(true)
        };
        let paths = diff.files.iter().map(|file| &file.path);
        Self {
            generated: paths.filter(is_generated).cloned().collect(),
            lock_file_hosts: lock_file_hosts.collect(),
        }
    }
}

/// Each with its path in the base.
fn edited_lock_files(diff: &Diff) -> impl Iterator<Item = (&FileDiff, &str)> {
    diff.files
        .iter()
        .filter(|file| is_lock_file(&file.path))
        .filter(|file| !matches!(file.operation, Operation::Add | Operation::Delete))
        .map(|file| (file, file.old_path().unwrap_or(&file.path)))
        .take(MOST_LOCK_FILES)
}

/// What one `.gitattributes` says of which files are generated.
struct GeneratedMarking<'a> {
    folder: &'a str,
    patterns: Gitignore,
}

impl<'a> GeneratedMarking<'a> {
    fn of(file: &'a Document) -> Option<Self> {
        let folder = file.path.strip_suffix(ATTRIBUTES_FILE)?;
        let mut patterns = GitignoreBuilder::new(".");
        for line in file.text.as_str().lines() {
            let mut words = line.split_whitespace();
            let Some(pattern) = words.next() else {
                continue;
            };
            let Some(is_generated) = words.filter_map(marks_as_generated).max() else {
                continue;
            };
            let negation = if is_generated { "" } else { "!" };
            // Git passes over a pattern that it cannot read, too.
            let _ = patterns.add_line(None, &format!("{negation}{pattern}"));
        }
        Some(Self {
            folder,
            patterns: patterns.build().ok()?,
        })
    }

    /// Whether the file at `path` is generated. Returns None if no line is about it.
    fn says(&self, path: &str) -> Option<bool> {
        let found = self
            .patterns
            .matched(path.strip_prefix(self.folder)?, false);
        (!found.is_none()).then(|| found.is_ignore())
    }
}

/// Whether an attribute such as `-linguist-generated` sets or unsets the mark. Returns None for any
/// other attribute.
fn marks_as_generated(attribute: &str) -> Option<bool> {
    let (name, value) = attribute.split_once('=').unwrap_or((attribute, "true"));
    let bare_name = name.trim_start_matches(['-', '!']);
    GENERATED_ATTRIBUTES
        .contains(&bare_name)
        .then_some(bare_name == name && value != "false")
}
