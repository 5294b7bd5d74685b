//! Leaves out of a file's lines what no reader could check: a notebook's images, and the length of
//! a lock file's hashes.

use std::borrow::Cow;

use super::{diff::LineKind, images::Images, lock_file};

/// Takes the lines of one hunk or passage, in order.
pub struct Condenser(Format);

enum Format {
    Notebook(Images),
    LockFile,
    Other,
}

impl Condenser {
    pub fn for_file(path: &str) -> Self {
        Self(if path.to_ascii_lowercase().ends_with(".ipynb") {
            Format::Notebook(Images::default())
        } else if lock_file::is_lock_file(path) {
            Format::LockFile
        } else {
            Format::Other
        })
    }

    /// The line as the seats see it. Returns None for one that only goes on with an image.
    pub fn line<'a>(&mut self, kind: LineKind, line: &'a str) -> Option<Cow<'a, str>> {
        match &mut self.0 {
            Format::Notebook(images) => images.line(kind, line),
            Format::LockFile => Some(lock_file::with_short_hashes(line)),
            Format::Other => Some(line.into()),
        }
    }
}
