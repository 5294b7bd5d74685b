//! Finds each file's patch in a diff, and accounts for every line between them.
//!
//! The parser crate skips whatever it does not recognise. A gate cannot: a skipped line may be an
//! unread change.

use diffy::patch_set::ParseOptions;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    Body, Diff, FileDiff, Mention, cursor::Cursor, notices::Notices, stand_in::submodule_notice,
};
use crate::{Digest, Hasher, Text, decode, limits::DIFF_BYTES};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DiffError {
    #[error("the diff is empty")]
    Empty,
    #[error("the diff is larger than the limit of {} MiB", DIFF_BYTES >> 20)]
    TooLarge,
    #[error(
        "the diff has more than the limit of {} lines or {} files",
        crate::limits::DIFF_LINES,
        crate::limits::DIFF_FILES
    )]
    TooMany,
    #[error(
        "this is not a unified diff: no file header (`diff --git`, or `---` and `+++`) was found"
    )]
    NoFiles,
    #[error(
        "the diff names files that differ, and holds no line of any; make it with `git diff` or `diff -ruN`"
    )]
    OnlyNotices,
    #[error("the diff holds colour codes; make it again with `--no-color`")]
    Coloured,
    #[error(
        "line {0} of the diff starts a combined diff of a merge; compare with one parent instead"
    )]
    Combined(usize),
    #[error("the diff is cut off or damaged in the file that starts at line {line}: {problem}")]
    Damaged { line: usize, problem: String },
    #[error("the diff is cut off or damaged at line {0}, which belongs to no hunk")]
    Stray(usize),
}

/// A diff's text with its encoding and line endings undone: what the ledger keeps.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Normalised {
    pub text: Text,
    /// Tells apart diffs whose replacement characters stand for different bytes.
    undecodable: Option<Digest>,
}

impl Normalised {
    pub fn new(bytes: &[u8]) -> Result<Self, DiffError> {
        if bytes.len() > DIFF_BYTES {
            return Err(DiffError::TooLarge);
        }
        let mut text = decode(bytes).into_owned();
        let starts = |line: &str| text.matches(line).count();
        if starts("\n") > crate::limits::DIFF_LINES
            || starts("\ndiff --git ").max(starts("\n+++ ")) > crate::limits::DIFF_FILES
        {
            return Err(DiffError::TooMany);
        }
        // No tool ends these lines with CR, so one that does shows that the whole file was saved
        // with CRLF.
        let is_header = |line: &str| line.starts_with("diff --git ") || line.starts_with("@@ -");
        if text
            .split('\n')
            .any(|line| is_header(line) && line.ends_with('\r'))
        {
            text = text.replace("\r\n", "\n");
        }
        if !text.ends_with('\n') {
            text.push('\n');
        }
        let undecodable = if text.contains(char::REPLACEMENT_CHARACTER) {
            Some(Digest::of(
                bytes
                    .iter()
                    .copied()
                    .filter(|byte| !byte.is_ascii())
                    .collect::<Vec<_>>(),
            ))
        } else {
            None
        };
        Ok(Self {
            text: text.into(),
            undecodable,
        })
    }

    pub fn parse(&self) -> Result<Diff, DiffError> {
        let text = self
            .text
            .get()
            .filter(|text| !text.trim().is_empty())
            .ok_or(DiffError::Empty)?;
        let mut cursor = Cursor::new(text);
        let (mut files, mut notices, mut authors) = (Vec::new(), Notices::default(), Vec::new());
        while let Some(line) = cursor.peek() {
            let is_git = line.starts_with("diff --git ");
            if is_git || cursor.is_at_plain_header() {
                notices.meet_patch();
                files.push(cursor.take_file(if is_git {
                    ParseOptions::gitdiff()
                } else {
                    ParseOptions::unidiff()
                })?);
            } else if line.starts_with("diff --cc ") || line.starts_with("diff --combined ") {
                return Err(DiffError::Combined(cursor.line));
            } else if line.starts_with("@@ -") || (!files.is_empty() && cursor.is_at_cut_header()) {
                return Err(DiffError::Stray(cursor.line));
            } else if let Some(submodule) = submodule_notice(line) {
                files.push(submodule);
                cursor.skip();
            } else {
                notices.read(line);
                authors.extend(crate::people::credited_address(line));
                cursor.skip();
            }
        }
        let (mentioned, authors) = (notices.finish(), authors.into_iter().unique().collect());
        match (files.is_empty(), mentioned.is_empty()) {
            (false, _) => Ok(Diff {
                content: self.content(files.iter().collect(), &mentioned),
                files,
                mentioned,
                authors,
            }),
            _ if text.contains("\x1b[") => Err(DiffError::Coloured),
            (true, false) => Err(DiffError::OnlyNotices),
            (true, true) => Err(DiffError::NoFiles),
        }
    }

    /// As [`Diff::content`], for the file that is or was at `path`, and with the place of each hunk: the
    /// same lines mean something else in another job of a workflow. Returns None if there is no such
    /// file, or if the diff does not say what it holds.
    pub fn content_at(&self, diff: &Diff, path: &str) -> Option<Digest> {
        let is_at = |file: &&FileDiff| file.path == path || file.old_path() == Some(path);
        let files = diff.files.iter().filter(is_at).collect_vec();
        let is_unknown =
            |file: &&FileDiff| matches!(&file.body, Body::Opaque { blob, .. } if blob.is_empty());
        if files.is_empty()
            || files.iter().any(is_unknown)
            || diff.mentioned.iter().any(|mention| mention.path == path)
        {
            return None;
        }
        let mut hasher = Hasher::default();
        for hunk in files.iter().flat_map(|file| file.hunks()) {
            hasher.field(hunk.start.new.to_le_bytes());
        }
        let content = self.content(files, &[]);
        Some(hasher.field(content.0).finish())
    }

    fn content(&self, mut files: Vec<&FileDiff>, mentioned: &[Mention]) -> Digest {
        files.sort_by_key(|file| &file.path);
        let mut hasher = Hasher::default();
        for file in files {
            hasher.field(file.headers().join("\n"));
            if let Body::Opaque { blob, .. } = &file.body {
                hasher.field("opaque").field(blob);
            }
            for hunk in file.hunks() {
                hasher.field("hunk");
                for line in &hunk.lines {
                    hasher.field([line.kind.marker() as u8]).field(&line.text);
                }
            }
        }
        let mentioned = mentioned
            .iter()
            .map(|mention| format!("{} {}", mention.cause, mention.path))
            .join("\n");
        hasher
            .field(mentioned)
            .field(self.undecodable.unwrap_or_default().0)
            .finish()
    }
}

impl Diff {
    pub fn parse(bytes: &[u8]) -> Result<Self, DiffError> {
        Normalised::new(bytes)?.parse()
    }
}
