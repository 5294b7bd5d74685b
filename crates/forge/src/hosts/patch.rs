//! Writes a diff as git would, from a forge's list of changed files.

use std::fmt::{self, Display, Formatter};

use rules::change::diff::{quoted, withheld};

pub const REGULAR: &str = "100644";
/// In SHA-1 and in SHA-256 repositories.
const EMPTY_BLOBS: [&str; 2] = [
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
];

pub struct Patch {
    pub old_path: String,
    pub new_path: String,
    pub kind: Kind,
    pub old_mode: String,
    pub new_mode: String,
    pub content: Content,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Add,
    Delete,
    Copy,
    /// A rename too, if the paths differ.
    Modify,
}

pub enum Content {
    Hunks(String),
    /// A plain rename, a change of mode, or an empty file.
    Unchanged,
    /// With an id in hex that changes with the bytes.
    Binary(String),
    /// With anything that changes with the bytes.
    Withheld(String),
}

impl Content {
    /// For a file that came without hunks: only its blob ids can show that there were none to give.
    pub fn without_hunks(kind: Kind, old: Option<&str>, new: Option<&str>, head: &str) -> Self {
        let blob = if kind == Kind::Delete { old } else { new };
        match (kind, blob) {
            (Kind::Add | Kind::Delete, Some(blob)) if EMPTY_BLOBS.contains(&blob) => {
                Self::Unchanged
            }
            (Kind::Copy | Kind::Modify, Some(_)) if old == new => Self::Unchanged,
            _ => Self::Withheld(blob.unwrap_or(head).to_owned()),
        }
    }
}

impl Patch {
    /// Stands for the files that a forge counts and does not name.
    pub fn unlisted(head: &str) -> Self {
        let path = "(more files than the forge will list)";
        Self {
            old_path: path.into(),
            new_path: path.into(),
            kind: Kind::Add,
            old_mode: REGULAR.into(),
            new_mode: REGULAR.into(),
            content: Content::Withheld(head.to_owned()),
        }
    }
}

impl Display for Patch {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self {
            old_path,
            new_path,
            kind,
            old_mode,
            new_mode,
            content,
        } = self;
        let (a, b) = (
            quoted(&format!("a/{old_path}")),
            quoted(&format!("b/{new_path}")),
        );
        writeln!(f, "diff --git {a} {b}")?;
        match kind {
            Kind::Add => writeln!(f, "new file mode {new_mode}")?,
            Kind::Delete => writeln!(f, "deleted file mode {old_mode}")?,
            _ if old_mode != new_mode => writeln!(f, "old mode {old_mode}\nnew mode {new_mode}")?,
            _ => {}
        }
        if old_path != new_path {
            let verb = if *kind == Kind::Copy {
                "copy"
            } else {
                "rename"
            };
            writeln!(
                f,
                "{verb} from {}\n{verb} to {}",
                quoted(old_path),
                quoted(new_path)
            )?;
        }

        let none = "/dev/null";
        let (a, b) = (
            if *kind == Kind::Add { none } else { &a },
            if *kind == Kind::Delete { none } else { &b },
        );
        match (content, kind) {
            (Content::Hunks(hunks), _) => {
                writeln!(
                    f,
                    "--- {a}\n+++ {b}\n{}",
                    hunks.strip_suffix('\n').unwrap_or(hunks)
                )
            }
            (Content::Binary(id), _) => {
                writeln!(f, "index 0000000..{id}\nBinary files {a} and {b} differ")
            }
            (Content::Withheld(version), _) => f.write_str(&withheld(version)),
            (Content::Unchanged, Kind::Add) => writeln!(f, "index 0000000..e69de29"),
            (Content::Unchanged, Kind::Delete) => writeln!(f, "index e69de29..0000000"),
            (Content::Unchanged, Kind::Copy | Kind::Modify) => Ok(()),
        }
    }
}
