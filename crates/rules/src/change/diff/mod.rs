//! A parsed change.

mod bounded;
mod cursor;
mod file;
pub mod marked;
mod names;
mod notices;
mod parse;
mod stand_in;

pub use bounded::BoundedDiff;
pub use names::quoted;
pub use parse::{DiffError, Normalised};
use serde::{Deserialize, Serialize};

use crate::Digest;

const WITHHELD: &str = "Content withheld at ";

/// The line that takes the place of a file's `---` line and hunks when a forge will not give them.
///
/// `version` is anything that changes with the content, such as a blob or commit id.
pub fn withheld(version: &str) -> String {
    format!("{WITHHELD}{}\n", crate::one_line(version, 100))
}

/// Begins the line that [`BoundedDiff`] puts in place of a file's hunks. The counts of added and
/// removed lines follow, and then their hash.
const OMITTED: &str = "Content omitted for its size: ";

/// A change with at least one file.
#[derive(Debug)]
pub struct Diff {
    /// In the order given. A series of mailed patches can name a file more than once.
    pub files: Vec<FileDiff>,
    pub mentioned: Vec<Mention>,
    /// The addresses in the headers and trailers of mailed patches.
    pub authors: Vec<String>,
    /// Equal for diffs that differ only in commit ids, blob ids, hunk offsets or the order of
    /// files.
    pub content: Digest,
}

/// Something that the diff says differs, and has no patch for, as in `Only in new: secret.py`.
#[derive(Debug, PartialEq, Eq)]
pub struct Mention {
    /// The notice itself, if no name can be told from it.
    pub path: String,
    /// Only a binary one is known to be a file. Any other may be a whole folder.
    pub cause: Opaque,
}

#[derive(Debug)]
pub struct FileDiff {
    /// The new name, or the old one of a deleted file, without any prefix.
    pub path: String,
    pub operation: Operation,
    pub old_mode: Option<&'static str>,
    pub new_mode: Option<&'static str>,
    pub body: Body,
    /// Why its hunks, though it has some, are not its content.
    pub stand_in: Option<Opaque>,
    /// How many added and removed lines were omitted for their size.
    omitted: (usize, usize),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Operation {
    Add,
    Delete,
    Modify,
    Rename { from: String },
    Copy { from: String },
}

#[derive(Debug)]
pub enum Body {
    /// No hunks for a plain rename, a mode change or an empty file.
    Text(Vec<Hunk>),
    /// `blob` is all that tells one version of an opaque file from another.
    Opaque { cause: Opaque, blob: String },
}

crate::vocabulary! {
    /// Why a file cannot be read.
    pub enum Opaque {
        Binary,
        /// The diff names the file and leaves out its content.
        Withheld,
        LfsPointer,
        /// The diff gives a commit of another repository.
        Submodule,
        /// Its hunks would have taken the diff past its size limit.
        TooLarge,
        /// Empanel stopped each time that it reviewed the change. No diff says this.
        Crashed,
    }
}

#[derive(Debug)]
pub struct Hunk {
    pub start: HunkStart,
    /// The `@@` line.
    pub header: String,
    pub lines: Vec<Line>,
}

/// The numbers that a hunk's first line has, or would have, in the old and the new file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct HunkStart {
    pub old: u32,
    pub new: u32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    pub kind: LineKind,
    /// For an added line, the number of the old line that follows it.
    pub old: u32,
    /// For a removed line, the number of the new line that follows it.
    pub new: u32,
    /// With its line ending, if it has one.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum LineKind {
    #[serde(rename = " ")]
    Context,
    #[serde(rename = "+")]
    Added,
    #[serde(rename = "-")]
    Removed,
}

impl LineKind {
    pub fn marker(self) -> char {
        match self {
            Self::Context => ' ',
            Self::Added => '+',
            Self::Removed => '-',
        }
    }
}

impl Line {
    /// The text without its line ending.
    pub fn code(&self) -> &str {
        let text = self.text.strip_suffix('\n').unwrap_or(&self.text);
        text.strip_suffix('\r').unwrap_or(text)
    }

    /// Its number in the file where it exists.
    pub fn number(&self) -> u32 {
        if self.kind == LineKind::Removed {
            self.old
        } else {
            self.new
        }
    }
}

impl FileDiff {
    pub fn old_path(&self) -> Option<&str> {
        match &self.operation {
            Operation::Rename { from } | Operation::Copy { from } => Some(from),
            Operation::Add | Operation::Delete | Operation::Modify => None,
        }
    }

    /// Why what the change brings into this file cannot be read. A deletion brings nothing in.
    pub fn opaque(&self) -> Option<Opaque> {
        match self.body {
            _ if self.operation == Operation::Delete => None,
            Body::Opaque { cause, .. } => Some(cause),
            Body::Text(_) => self.stand_in,
        }
    }

    pub fn hunks(&self) -> &[Hunk] {
        match &self.body {
            Body::Text(hunks) => hunks,
            Body::Opaque { .. } => &[],
        }
    }

    /// Those of all its hunks.
    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.hunks().iter().flat_map(|hunk| &hunk.lines)
    }

    /// Whether `text` could be the file that this patch leaves: it has the hunks' lines in their
    /// places.
    pub fn leads_to(&self, text: &str) -> bool {
        let mut lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
        self.operation != Operation::Delete
            && self
                .lines()
                .filter(|line| line.kind != LineKind::Removed)
                .all(|line| {
                    let code = line.code().trim_start_matches('\u{feff}');
                    lines.find(|(number, _)| *number >= line.new) == Some((line.new, code))
                })
    }

    pub fn count(&self, kind: LineKind) -> usize {
        let omitted = match kind {
            LineKind::Added => self.omitted.0,
            LineKind::Removed => self.omitted.1,
            LineKind::Context => 0,
        };
        omitted + self.lines().filter(|line| line.kind == kind).count()
    }

    /// The lines that git writes above the hunks, less the blob ids.
    pub fn headers(&self) -> Vec<String> {
        let (old, new) = (self.old_path().unwrap_or(&self.path), &self.path);
        let mut headers = vec![format!("diff --git a/{old} b/{new}")];
        match (&self.operation, self.old_mode, self.new_mode) {
            (Operation::Add, _, Some(mode)) => headers.push(format!("new file mode {mode}")),
            (Operation::Delete, Some(mode), _) => headers.push(format!("deleted file mode {mode}")),
            (_, Some(old), Some(new)) => {
                headers.extend([format!("old mode {old}"), format!("new mode {new}")])
            }
            _ => {}
        }
        if self.old_path().is_some() {
            let verb = if matches!(self.operation, Operation::Copy { .. }) {
                "copy"
            } else {
                "rename"
            };
            if matches!(&self.body, Body::Text(hunks) if hunks.is_empty()) {
                headers.push("similarity index 100%".to_owned());
            }
            headers.extend([format!("{verb} from {old}"), format!("{verb} to {new}")]);
        }
        if !self.hunks().is_empty() {
            headers.push(if self.operation == Operation::Add {
                "--- /dev/null".into()
            } else {
                format!("--- a/{old}")
            });
            headers.push(if self.operation == Operation::Delete {
                "+++ /dev/null".into()
            } else {
                format!("+++ b/{new}")
            });
        }
        headers
    }
}
