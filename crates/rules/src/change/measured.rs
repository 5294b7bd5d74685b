//! The measured facts of each changed file, and whether the seats read it.

use std::{cmp::Reverse, collections::HashMap};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    BaseFacts, Condenser,
    diff::{Diff, FileDiff, HunkStart, LineKind, Opaque, Operation},
    lock_file::{is_lock_file, new_hosts},
};
use crate::{is_default, settings::Rule, tokens};

/// Lines that are longer than this on average were not written by hand.
const MINIFIED_LINE_BYTES: usize = 400;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ChangedFile {
    pub path: String,
    pub old_path: Option<String>,
    pub added: usize,
    pub removed: usize,
    pub opaque: Option<Opaque>,
    pub skipped: bool,
    /// False for a file that the diff only mentions, which `git apply` would not count.
    pub has_patch: bool,
    pub hunks: Vec<HunkStart>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_deleted: bool,
    /// What reading its hunks would take.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tokens: usize,
    /// It is minified, or the base marks it as generated or vendored.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_generated: bool,
    /// For a lock file, the hosts of its new addresses that it did not name before.
    #[serde(default, skip_serializing_if = "is_default")]
    pub new_hosts: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub left_out: Option<LeftOut>,
}

crate::vocabulary! {
    /// Why the rule keeps a file from the seats, other than by `skip_paths`.
    pub enum LeftOut {
        /// It is in `private_paths`, or came from there.
        Private,
        /// The change does not fit in `max_change_tokens` with it.
        TooLarge,
        /// It was moved out of `skip_paths`, so most of it has never been read.
        FromSkipped,
    }
}

impl ChangedFile {
    /// One for each of `diff.files`, in order, and then the files that it mentions.
    pub fn measure(diff: &Diff, base: &BaseFacts, rule: &Rule) -> Vec<Self> {
        let patched = diff.files.iter().map(|patch| Self::of(patch, base));
        let mentioned = diff.mentioned.iter().map(|mention| Self {
            path: mention.path.clone(),
            opaque: Some(mention.cause),
            ..Self::default()
        });
        let mut files = patched.chain(mentioned).collect_vec();
        choose_what_is_read(&mut files, rule);
        files
    }

    fn of(patch: &FileDiff, base: &BaseFacts) -> Self {
        let path = &patch.path;
        Self {
            path: path.clone(),
            old_path: patch.old_path().map(str::to_owned),
            added: patch.count(LineKind::Added),
            removed: patch.count(LineKind::Removed),
            opaque: patch.opaque(),
            has_patch: true,
            hunks: patch.hunks().iter().map(|hunk| hunk.start).collect(),
            is_deleted: patch.operation == Operation::Delete,
            tokens: tokens_to_read(patch),
            is_generated: base.generated.contains(path) || is_minified(patch),
            new_hosts: if is_lock_file(path) {
                new_hosts(patch, base.lock_file_hosts.get(path))
            } else {
                Vec::new()
            },
            skipped: false,
            left_out: None,
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.path.as_str()).chain(self.old_path.as_deref())
    }

    /// Both names must match, or moving `auth.py` into a skipped folder would hide its removal.
    fn is_skipped_by(&self, rule: &Rule) -> bool {
        let is_binary = self.opaque == Some(Opaque::Binary);
        // `Only in new: x.png` may be a folder of code.
        let is_file = self.has_patch || is_binary;
        is_file && self.names().all(|name| rule.skips(name, is_binary))
    }

    fn comes_from_skipped(&self, rule: &Rule) -> bool {
        let is_skipped = |path: &str| rule.skip_paths.covers(path);
        self.old_path.as_deref().is_some_and(is_skipped) && !is_skipped(&self.path)
    }

    /// Whether it is in `private_paths`, or came from there.
    pub fn is_private_by(&self, rule: &Rule) -> bool {
        self.names().any(|name| rule.private_paths.covers(name))
    }

    pub fn is_read(&self) -> bool {
        !self.skipped && self.opaque.is_none() && self.left_out.is_none()
    }

    /// Whether the pack shows the code around its hunks. That of a lock file tells nothing.
    pub fn has_surroundings(&self) -> bool {
        self.is_read() && !is_lock_file(&self.path)
    }

    /// Whether it brings in something that nobody read, and that `skip_paths` does not excuse.
    pub fn brings_in_unread_content(&self) -> bool {
        !self.is_read() && !self.skipped && !self.is_deleted
    }
}

/// Whether `rule` would have the seats read the same of `files` as they did.
pub(crate) fn reads_the_same(files: &[ChangedFile], rule: &Rule) -> bool {
    let mut chosen = files.to_vec();
    choose_what_is_read(&mut chosen, rule);
    chosen == files
}

/// Marks the skipped and the private files, and then leaves whole files out until the rest fits:
/// first the generated ones, then the largest.
fn choose_what_is_read(files: &mut [ChangedFile], rule: &Rule) {
    for file in files.iter_mut() {
        let is_private = file.is_private_by(rule);
        file.skipped = !is_private && file.is_skipped_by(rule);
        file.left_out = if is_private {
            Some(LeftOut::Private)
        } else {
            file.comes_from_skipped(rule)
                .then_some(LeftOut::FromSkipped)
        };
    }

    let mut read = files.iter_mut().filter(|file| file.is_read()).collect_vec();
    let mut total: usize = read.iter().map(|file| file.tokens).sum();
    read.sort_by_cached_key(|file| (!file.is_generated, Reverse(file.tokens), file.path.clone()));
    for file in read {
        if total <= rule.max_change_tokens {
            break;
        }
        total -= file.tokens;
        file.left_out = Some(LeftOut::TooLarge);
    }
}

fn tokens_to_read(patch: &FileDiff) -> usize {
    let mut total = tokens::at_most(&patch.headers().concat());
    for hunk in patch.hunks() {
        let mut condenser = Condenser::for_file(&patch.path);
        for line in &hunk.lines {
            if let Some(shown) = condenser.line(line.kind, line.code()) {
                total += tokens::at_most(&shown) + tokens::GUTTER_TOKENS;
            }
        }
    }
    total
}

fn is_minified(patch: &FileDiff) -> bool {
    let bytes: usize = patch.lines().map(|line| line.text.len()).sum();
    bytes > MINIFIED_LINE_BYTES * patch.lines().count().max(4)
}

/// Where each path's hunks start, looked up without walking the files.
pub(crate) struct HunkStarts<'a>(HashMap<&'a str, Vec<&'a ChangedFile>>);

impl<'a> HunkStarts<'a> {
    pub fn of(files: impl IntoIterator<Item = &'a ChangedFile>) -> Self {
        Self(
            files
                .into_iter()
                .into_group_map_by(|file| file.path.as_str()),
        )
    }

    /// `index` runs on through all of a series' patches to the file.
    pub fn get(&self, path: &str, index: usize) -> Option<HunkStart> {
        self.0
            .get(path)?
            .iter()
            .flat_map(|file| &file.hunks)
            .nth(index)
            .copied()
    }
}
