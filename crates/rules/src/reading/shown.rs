//! One part of a change exactly as the seats see it: scrubbed, and with whole files where there was
//! room.

use super::{ChangedNames, haystack::Haystacks};
use crate::change::diff::{HunkStart, Line, LineKind};

#[derive(Debug, Default)]
pub struct Shown {
    pub excerpts: Vec<Excerpt>,
    pub changed_names: ChangedNames,
}

/// What is shown of one file.
#[derive(Debug)]
pub struct Excerpt {
    pub path: String,
    /// The names that a seat may cite it by. They differ from `path` after a rename, or if it had
    /// to be scrubbed.
    pub names: Vec<String>,
    pub role: ExcerptRole,
    pub rows: Vec<Row>,
    pub(super) haystacks: Haystacks,
}

/// Each role admits the citations of those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ExcerptRole {
    /// A ballot must cite one of these.
    Read,
    /// A skipped or opaque file, which a finding may still call stray.
    Named,
    /// A project document or code beyond the change, which can support a finding or a stance.
    Document,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Row {
    Header(String),
    Code {
        line: Line,
        anchor: Option<(usize, HunkStart)>,
    },
}

impl Row {
    pub fn text(&self) -> &str {
        match self {
            Self::Header(text) => text,
            Self::Code { line, .. } => &line.text,
        }
    }

    pub fn line(&self) -> Option<&Line> {
        if let Self::Code { line, .. } = self {
            Some(line)
        } else {
            None
        }
    }
}

impl std::fmt::Display for Row {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Header(text) => f.write_str(text),
            Self::Code { line, .. } => {
                write!(f, "{} {}{}", line.number(), line.kind.marker(), line.text)
            }
        }
    }
}

impl Excerpt {
    pub fn new(path: String, names: Vec<String>, role: ExcerptRole, rows: Vec<Row>) -> Self {
        Self {
            path,
            names,
            role,
            rows,
            haystacks: Haystacks::default(),
        }
    }

    pub fn lines(&self) -> impl DoubleEndedIterator<Item = &Line> {
        self.rows.iter().filter_map(Row::line)
    }
}

impl Shown {
    pub fn read(&self) -> impl Iterator<Item = &Excerpt> {
        self.excerpts
            .iter()
            .filter(|excerpt| excerpt.role == ExcerptRole::Read)
    }

    pub(super) fn has_changed_lines(&self) -> bool {
        self.read()
            .flat_map(Excerpt::lines)
            .any(|line| line.kind != LineKind::Context)
    }
}
