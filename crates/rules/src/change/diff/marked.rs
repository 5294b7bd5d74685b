//! Puts back the lines of text that git called binary.
//!
//! One line in `.gitattributes` makes git say `Binary files … differ` of any file. Only its bytes
//! tell whether that is so.

use std::ops::Range;

use super::{Body, Diff, FileDiff, Operation, quoted, withheld};
use crate::limits::{DIFF_BYTES, PATH_BYTES};

/// Comparing takes up to the square of this.
const COMPARED_LINES: usize = 10_000;

/// How much of a file's start tells whether it is text. Git looks as far.
pub const SNIFFED_BYTES: usize = 8_000;

/// What a file that git called binary turned out to be.
pub enum Unmarked {
    Binary,
    Text {
        hunks: Vec<u8>,
    },
    /// It is text that is too large to compare, or its bytes could not be had.
    Unread,
}

/// A file for which a diff by git has no lines.
#[derive(Debug)]
pub struct Marked {
    pub file: FileDiff,
    /// Where the diff says so.
    notice: Range<usize>,
}

impl Marked {
    /// In the order of `diff`.
    pub fn all_in(diff: &[u8]) -> Vec<Self> {
        let (mut found, mut header, mut end) = (Vec::new(), None, 0);
        for line in diff.split_inclusive(|byte| *byte == b'\n') {
            let start = end;
            end += line.len();
            if line.starts_with(b"diff --git ") {
                header = Some(start);
            } else if line.starts_with(b"Binary files ")
                && let Some(header) = header.take()
                && let Some(file) = Diff::parse(&diff[header..end])
                    .ok()
                    .and_then(|mut diff| diff.files.pop())
            {
                found.push(Self {
                    file,
                    notice: start..end,
                });
            }
        }
        found
    }

    /// Its name before the change, unless it is new.
    pub fn old_path(&self) -> Option<&str> {
        if self.file.operation == Operation::Add {
            return None;
        }
        Some(self.file.old_path().unwrap_or(&self.file.path))
    }

    /// Its name after the change, unless it is deleted.
    pub fn new_path(&self) -> Option<&str> {
        if self.file.operation == Operation::Delete {
            return None;
        }
        Some(&self.file.path)
    }

    /// Takes the place of its notice, so that it cannot be skipped as an image.
    fn withheld(&self) -> Vec<u8> {
        match &self.file.body {
            Body::Opaque { blob, .. } => withheld(blob).into_bytes(),
            Body::Text(_) => withheld("").into_bytes(),
        }
    }

    fn patch(&self, hunks: &[u8]) -> Vec<u8> {
        if hunks.is_empty() {
            return Vec::new();
        }
        let name = |side, path: Option<&str>| {
            path.map_or("/dev/null".into(), |path| quoted(&format!("{side}/{path}")))
        };
        let names = format!(
            "--- {}\n+++ {}\n",
            name('a', self.old_path()),
            name('b', self.new_path())
        );
        [names.as_bytes(), hunks].concat()
    }
}

/// `diff` with what its marked files turned out to be, given in its order. Text that would make it
/// too large is withheld.
pub fn unmark(diff: &[u8], files: &[(Marked, Unmarked)]) -> Vec<u8> {
    let mut whole = Vec::new();
    let mut done = 0;
    for (marked, found) in files {
        let room = DIFF_BYTES.saturating_sub(whole.len() + diff.len() - done);
        let patch = match found {
            Unmarked::Binary => continue,
            Unmarked::Text { hunks } if hunks.len() + 3 * PATH_BYTES <= room => marked.patch(hunks),
            Unmarked::Text { .. } | Unmarked::Unread => marked.withheld(),
        };
        whole.extend(&diff[done..marked.notice.start]);
        whole.extend(patch);
        done = marked.notice.end;
    }
    whole.extend(&diff[done..]);
    whole
}

/// Git's own test when it converts line endings: no NUL, and next to no other control character.
pub fn is_text(bytes: &[u8]) -> bool {
    !bytes.contains(&0)
        && bytes.iter().filter(|byte| is_control(**byte)).count() <= bytes.len() / 128
}

pub(super) fn is_control(byte: u8) -> bool {
    byte.is_ascii_control() && !b"\t\n\r\x08\x0c\x1b".contains(&byte)
}

/// The hunks that turn `old` into the text `new`, unless the two differ over too many lines to
/// compare. Where text takes the place of a binary file, all of it is added.
pub fn compare(old: &[u8], new: &[u8]) -> Unmarked {
    if !is_text(new) {
        return Unmarked::Unread;
    }
    let old = if is_text(old) { old } else { b"" };
    let [old_lines, new_lines] =
        [old, new].map(|text| Vec::from_iter(text.split_inclusive(|byte| *byte == b'\n')));
    let shorter = old_lines.len().min(new_lines.len());
    let same_start = old_lines
        .iter()
        .zip(&new_lines)
        .take_while(|(a, b)| a == b)
        .count();
    let same_end = old_lines
        .iter()
        .rev()
        .zip(new_lines.iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let same = same_start + same_end;
    if same < shorter && old_lines.len() + new_lines.len() - 2 * same > COMPARED_LINES {
        return Unmarked::Unread;
    }
    let mut hunks = Vec::new();
    for hunk in diffy::create_patch_bytes(old, new).hunks() {
        hunks.extend(format!("@@ -{} +{} @@\n", hunk.old_range(), hunk.new_range()).bytes());
        for line in hunk.lines() {
            let (marker, text) = match *line {
                diffy::Line::Context(text) => (b" ", text),
                diffy::Line::Insert(text) => (b"+", text),
                diffy::Line::Delete(text) => (b"-", text),
            };
            let ending = if text.ends_with(b"\n") {
                ""
            } else {
                "\n\\ No newline at end of file\n"
            };
            hunks.extend([marker, text, ending.as_bytes()].concat());
        }
    }
    Unmarked::Text { hunks }
}
