//! Walks a diff line by line, in step with the parser crate, which does not tell where a patch
//! ended.

use diffy::patch_set::{ParseOptions, PatchSet};

use super::{DiffError, FileDiff, file::long_name};
use crate::limits::PATH_BYTES;

/// Two names, with four characters for each escaped byte. The parser crate takes the square of this
/// to split them.
const HEADER_BYTES: usize = 8 * PATH_BYTES + 100;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    rest: &'a str,
    pub line: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            rest: text,
            line: 1,
        }
    }

    pub fn peek(&self) -> Option<&'a str> {
        self.rest.lines().next()
    }

    pub fn skip(&mut self) {
        self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
        self.line += 1;
    }

    fn take_if(&mut self, prefixes: &[&str]) -> Option<&'a str> {
        let line = self
            .peek()
            .filter(|line| prefixes.iter().any(|prefix| line.starts_with(prefix)))?;
        self.skip();
        Some(line)
    }

    pub fn take_file(&mut self, options: ParseOptions) -> Result<FileDiff, DiffError> {
        const EXTENDED: &[&str] = &[
            "index ",
            "old mode ",
            "new mode ",
            "new file mode ",
            "deleted file mode ",
            "rename ",
            "copy ",
            "similarity index ",
            "dissimilarity index ",
            "Binary files ",
            "GIT binary patch",
            super::WITHHELD,
            super::OMITTED,
        ];
        let line = self.line;
        let damaged = |problem: String| DiffError::Damaged { line, problem };
        if self
            .peek()
            .is_some_and(|header| header.len() > HEADER_BYTES)
        {
            return Err(damaged(long_name()));
        }
        let patch = PatchSet::parse_bytes(self.rest.as_bytes(), options)
            .next()
            .ok_or_else(|| damaged("it has no content".into()))?
            .map_err(|error| damaged(cause(&error.to_string())))?;

        let mut headers = Vec::from_iter(self.take_if(&["diff --git "]));
        headers.extend(std::iter::from_fn(|| self.take_if(EXTENDED)));
        if !patch.patch().is_binary() {
            headers.extend(self.take_if(&["--- "]));
            headers.extend(self.take_if(&["+++ "]));
        }
        let file = FileDiff::from_patch(&patch, &headers).map_err(damaged)?;

        for hunk in file.hunks() {
            for _ in 0..=hunk.lines.len() {
                self.skip();
                self.take_if(&["\\ "]);
            }
        }
        // A hunk that is longer than its header says may run on with blank lines.
        let mut ahead = *self;
        while ahead.peek().is_some_and(|line| line.trim().is_empty()) {
            ahead.skip();
        }
        if ahead.is_in_hunk() {
            Err(DiffError::Stray(ahead.line))
        } else {
            Ok(file)
        }
    }

    pub fn is_at_plain_header(&self) -> bool {
        self.rest.starts_with("--- ")
            && self
                .rest
                .lines()
                .nth(1)
                .is_some_and(|line| line.starts_with("+++ "))
    }

    /// Whether all that is left of the input is the beginning of another file's header.
    pub fn is_at_cut_header(&self) -> bool {
        let starts_header = |line: &str| {
            line.starts_with("--- ") || line.starts_with("diff ") || "diff".starts_with(line)
        };
        let (line, after) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
        !line.trim().is_empty() && starts_header(line.trim_end()) && after.trim_start().is_empty()
    }

    fn is_in_hunk(&self) -> bool {
        let is_signature = self.peek().is_some_and(|line| line.trim_end() == "--");
        self.rest.starts_with(['+', '-', ' ', '@']) && !is_signature && !self.is_at_plain_header()
    }
}

/// Without the parser crate's byte offsets, which count from the start of one file's patch and
/// would mislead.
fn cause(message: &str) -> String {
    itertools::join(
        message
            .split(": ")
            .skip_while(|piece| piece.starts_with("error parsing patch")),
        ": ",
    )
}
