//! The measured facts of a change: its files, and the parts that it is reviewed in.

use std::collections::HashMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::diff::{Diff, HunkStart, LineKind, Opaque};
use crate::{PartId, settings::Rule};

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
}

/// As much of the change as fits in the smallest context.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub id: PartId,
    pub spans: Vec<Span>,
    /// Context that there was no room for. The diff itself is never left out.
    pub shortened: Vec<String>,
}

/// A run of lines, by their numbers in the new file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub path: String,
    pub first: u32,
    pub last: u32,
}

impl Part {
    /// The index of the one of `parts` that shows this line, or comes closest.
    pub fn showing(parts: &[Self], path: &str, line: u32) -> Option<usize> {
        let spans = parts
            .iter()
            .enumerate()
            .flat_map(|(index, part)| part.spans.iter().map(move |span| (index, span)));
        spans
            .filter_map(|(index, span)| Some((span.distance(path, line)?, index)))
            .min()
            .map(|(_, index)| index)
    }
}

impl Span {
    /// The fewest spans that hold just these lines, which come in order.
    pub(crate) fn covering<'a>(lines: impl IntoIterator<Item = (&'a str, u32)>) -> Vec<Self> {
        let mut spans: Vec<Self> = Vec::new();
        for (path, at) in lines {
            match spans.last_mut() {
                Some(span) if span.path == path && span.last + 1 == at => span.last = at,
                _ => spans.push(Self {
                    path: path.to_owned(),
                    first: at,
                    last: at,
                }),
            }
        }
        spans
    }

    /// How many lines away `line` is, if it is in this file.
    pub fn distance(&self, path: &str, line: u32) -> Option<u32> {
        if self.path != path {
            return None;
        }
        Some(
            self.first
                .saturating_sub(line)
                .max(line.saturating_sub(self.last)),
        )
    }

    pub fn contains(&self, path: &str, line: u32) -> bool {
        self.distance(path, line) == Some(0)
    }
}

impl ChangedFile {
    /// One for each of `diff.files`, in order, and then the files that it mentions.
    pub fn measure(diff: &Diff, rule: &Rule) -> Vec<Self> {
        let patched = diff.files.iter().map(|file| Self {
            path: file.path.clone(),
            old_path: file.old_path().map(str::to_owned),
            added: file.count(LineKind::Added),
            removed: file.count(LineKind::Removed),
            opaque: file.opaque(),
            skipped: false,
            has_patch: true,
            hunks: file.hunks().iter().map(|hunk| hunk.start).collect(),
        });
        let mentioned = diff.mentioned.iter().map(|mention| Self {
            path: mention.path.clone(),
            opaque: Some(mention.cause),
            ..Self::default()
        });
        patched
            .chain(mentioned)
            .map(|file| Self {
                skipped: file.is_skipped_by(rule),
                ..file
            })
            .collect()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.path.as_str()).chain(self.old_path.as_deref())
    }

    /// Both names must match, or renaming `auth.py` to `auth.png` would hide it.
    pub fn is_skipped_by(&self, rule: &Rule) -> bool {
        // `Only in new: x.png` may be a folder of code.
        let is_file = self.has_patch || self.opaque == Some(Opaque::Binary);
        is_file && self.names().all(|name| rule.skip_paths.matches(name))
    }

    /// Whether only its hunks may be sent: it is in `private_paths`, or came from there.
    pub fn is_private_by(&self, rule: &Rule) -> bool {
        self.names().any(|name| rule.private_paths.covers(name))
    }

    pub fn is_read(&self) -> bool {
        !self.skipped && self.opaque.is_none()
    }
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
