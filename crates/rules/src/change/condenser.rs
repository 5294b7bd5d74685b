//! Leaves out of a file's lines what no reader could check: a notebook's images, and the length of
//! a lock file's hashes.

use std::borrow::Cow;

use super::{diff::LineKind, images::Images, lock_file};

/// Takes the lines of one hunk or passage, in order.
pub struct Condenser(CondensedFormat);

enum CondensedFormat {
    Notebook(Images),
    LockFile,
    Other,
}

impl Condenser {
    pub fn for_file(path: &str) -> Self {
        Self(if path.to_ascii_lowercase().ends_with(".ipynb") {
            CondensedFormat::Notebook(Images::default())
        } else if lock_file::is_lock_file(path) {
            CondensedFormat::LockFile
        } else {
            CondensedFormat::Other
        })
    }

    /// The line as the seats see it. Returns None for one that only goes on with an image.
    pub fn line<'a>(&mut self, kind: LineKind, line: &'a str) -> Option<Cow<'a, str>> {
        match &mut self.0 {
            CondensedFormat::Notebook(images) => images.line(kind, line),
            CondensedFormat::LockFile => Some(lock_file::with_short_hashes(line)),
            CondensedFormat::Other => Some(line.into()),
        }
    }
}
