//! Finds each file's patch in a diff, and accounts for every line between them.
//!
//! The parser crate skips whatever it does not recognise. A gate cannot: a skipped line may be an unread change.

use diffy::patch_set::{ParseOptions, PatchSet};
use serde::{Deserialize, Serialize};

use super::{Body, Diff, FileDiff};
use crate::{Digest, Hasher, Text, decode, limits::DIFF_BYTES};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DiffError {
    #[error("the diff is empty")]
    Empty,
    #[error("the diff is larger than the limit of {} MiB", DIFF_BYTES >> 20)]
    TooLarge,
    #[error("this is not a unified diff: no file header (`diff --git`, or `---` and `+++`) was found")]
    NoFiles,
    #[error("the diff holds colour codes; make it again with `--no-color`")]
    Coloured,
    #[error("line {0} of the diff starts a combined diff of a merge; compare with one parent instead")]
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
    /// Tells apart diffs that differ only in bytes that were not valid text.
    undecodable: Option<Digest>,
}

impl Normalised {
    pub fn new(bytes: &[u8]) -> Result<Self, DiffError> {
        if bytes.len() > DIFF_BYTES {
            return Err(DiffError::TooLarge);
        }
        let mut text = decode(bytes).into_owned();
        // No tool ends these lines with CR, so one that does shows that the whole file was saved with CRLF.
        let is_header = |line: &str| line.starts_with("diff --git ") || line.starts_with("@@ -");
        if text.split('\n').any(|line| is_header(line) && line.ends_with('\r')) {
            text = text.replace("\r\n", "\n");
        }
        if !text.ends_with('\n') {
            text.push('\n');
        }
        let undecodable = text
            .contains(char::REPLACEMENT_CHARACTER)
            .then(|| Digest::of(bytes.iter().copied().filter(|byte| !byte.is_ascii()).collect::<Vec<_>>()));
        Ok(Self { text: text.into(), undecodable })
    }

    pub fn parse(&self) -> Result<Diff, DiffError> {
        let text = self.text.get().filter(|text| !text.trim().is_empty()).ok_or(DiffError::Empty)?;
        let mut cursor = Cursor { rest: text, line: 1 };
        let (mut files, mut mentioned, mut authors) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(line) = cursor.peek() {
            if line.starts_with("diff --git ") {
                files.push(cursor.take_file(ParseOptions::gitdiff())?);
            } else if cursor.is_at_plain_header() {
                files.push(cursor.take_file(ParseOptions::unidiff())?);
            } else if line.starts_with("diff --cc ") || line.starts_with("diff --combined ") {
                return Err(DiffError::Combined(cursor.line));
            } else if line.starts_with("@@ -") || (!files.is_empty() && is_cut_header(cursor.rest.trim_end())) {
                return Err(DiffError::Stray(cursor.line));
            } else {
                mentioned.extend(mentioned_file(line));
                authors.extend(crate::people::credited_address(line).filter(|address| !authors.contains(address)));
                cursor.skip();
            }
        }
        if files.is_empty() {
            return Err(if text.contains("\x1b[") { DiffError::Coloured } else { DiffError::NoFiles });
        }
        Ok(Diff { content: self.content(&files, &mentioned), files, mentioned, authors })
    }

    fn content(&self, files: &[FileDiff], mentioned: &[String]) -> Digest {
        let mut files: Vec<_> = files.iter().collect();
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
        hasher.field(mentioned.join("\n")).field(self.undecodable.unwrap_or_default().0).finish()
    }
}

impl Diff {
    pub fn parse(bytes: &[u8]) -> Result<Self, DiffError> {
        Normalised::new(bytes)?.parse()
    }
}

struct Cursor<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Cursor<'a> {
    fn peek(&self) -> Option<&'a str> {
        self.rest.lines().next()
    }

    fn skip(&mut self) {
        self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
        self.line += 1;
    }

    fn take_if(&mut self, prefixes: &[&str]) -> Option<&'a str> {
        let line = self.peek().filter(|line| prefixes.iter().any(|prefix| line.starts_with(prefix)))?;
        self.skip();
        Some(line)
    }

    fn take_file(&mut self, options: ParseOptions) -> Result<FileDiff, DiffError> {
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
        ];
        let line = self.line;
        let damaged = |problem: String| DiffError::Damaged { line, problem };
        let patch = PatchSet::parse_bytes(self.rest.as_bytes(), options)
            .next()
            .ok_or_else(|| damaged("it has no content".into()))?
            .map_err(|error| damaged(error.to_string()))?;

        let mut headers = Vec::from_iter(self.take_if(&["diff --git "]));
        headers.extend(std::iter::from_fn(|| self.take_if(EXTENDED)));
        if !patch.patch().is_binary() {
            headers.extend(self.take_if(&["--- "]));
            headers.extend(self.take_if(&["+++ "]));
        }
        let file = FileDiff::from_patch(&patch, &headers).map_err(|problem| damaged(problem.into()))?;

        for hunk in file.hunks() {
            for _ in 0..=hunk.lines.len() {
                self.skip();
                self.take_if(&["\\ "]);
            }
        }
        // A hunk that is longer than its header says may run on with blank lines.
        while self.peek().is_some_and(|line| line.trim().is_empty()) {
            self.skip();
        }
        if self.is_in_hunk() { Err(DiffError::Stray(self.line)) } else { Ok(file) }
    }

    fn is_at_plain_header(&self) -> bool {
        self.rest.starts_with("--- ") && self.rest.lines().nth(1).is_some_and(|line| line.starts_with("+++ "))
    }

    fn is_in_hunk(&self) -> bool {
        let is_signature = self.peek().is_some_and(|line| line.trim_end() == "--");
        self.rest.starts_with(['+', '-', ' ', '@']) && !is_signature && !self.is_at_plain_header()
    }
}

/// Whether all that is left of the input is the beginning of another file's header.
fn is_cut_header(rest: &str) -> bool {
    let starts_header = rest.starts_with("--- ") || rest.starts_with("diff ") || "diff".starts_with(rest);
    starts_header && !rest.is_empty() && rest.lines().nth(1).is_none()
}

/// The file named by a notice that `diff`, Mercurial, Subversion or git prints in place of a patch.
fn mentioned_file(line: &str) -> Option<String> {
    let between = |prefix, suffix| line.strip_prefix(prefix)?.strip_suffix(suffix);
    if let Some((folder, name)) = line.strip_prefix("Only in ").and_then(|rest| rest.split_once(": ")) {
        return Some(format!("{}/{name}", folder.trim_end_matches('/')));
    }
    let pair = between("Binary files ", " differ").or_else(|| between("Files ", " differ"));
    let name = pair.and_then(|pair| pair.rsplit(" and ").find(|name| *name != "/dev/null"));
    let is_submodule = line.starts_with("Submodule ") && line.contains("..") && line.ends_with([':', ')']);
    let whole_line = (is_submodule || line.starts_with("Cannot display: ")).then_some(line);
    name.or_else(|| between("Binary file ", " has changed")).or(whole_line).map(str::to_owned)
}
