//! Keeps a diff within its size limit as it arrives, by omitting the hunks of its largest files.
//! One huge file then holds the run, and stops no review.

use std::{collections::BinaryHeap, io};

use sha2::{Digest as _, Sha256};

use super::OMITTED;
use crate::limits::{DIFF_BYTES, RAW_DIFF_BYTES};

const FILE_HEADER: &[u8] = b"diff --git ";
const BINARY_HEADER: &[u8] = b"GIT binary patch";
/// Enough of a line to tell what it is, and to hold the counts of a hunk.
const LINE_START_BYTES: usize = 96;
/// More than any line that begins with [`OMITTED`].
const NOTICE_BYTES: usize = 128;

#[derive(Default)]
pub struct BoundedDiff {
    /// The input, up to one byte past the limit. Most diffs end within it, and are left as they are.
    start: Vec<u8>,
    length: usize,
    trimmer: Option<Trimmer>,
}

impl BoundedDiff {
    /// Reads `input` to its end, or until it is past all limits.
    pub fn read(mut input: impl io::Read) -> io::Result<Vec<u8>> {
        let mut diff = Self::default();
        let mut chunk = vec![0; 64 << 10];
        while !diff.is_too_large() {
            match input.read(&mut chunk) {
                Ok(0) => break,
                Ok(length) => diff.push(&chunk[..length]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(diff.finish())
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.length += chunk.len();
        let room = DIFF_BYTES + 1 - self.start.len();
        let (within, beyond) = chunk.split_at(room.min(chunk.len()));
        self.start.extend_from_slice(within);
        if self.length > DIFF_BYTES {
            let trimmer = self.trimmer.get_or_insert_with(|| {
                let mut trimmer = Trimmer::default();
                trimmer.push(&self.start);
                trimmer
            });
            trimmer.push(beyond);
        }
    }

    /// Whether no omission can save it, so that there is no use in reading on.
    pub fn is_too_large(&self) -> bool {
        let kept = self.trimmer.as_ref().map_or(0, |trimmer| trimmer.kept);
        self.length > RAW_DIFF_BYTES || kept > DIFF_BYTES
    }

    /// The diff. One that [is too large](Self::is_too_large) is a byte past the limit, which the
    /// parser refuses.
    pub fn finish(self) -> Vec<u8> {
        let is_too_large = self.is_too_large();
        match self.trimmer {
            Some(trimmer) if !is_too_large => trimmer.finish(),
            _ => self.start,
        }
    }
}

#[derive(Default)]
struct Trimmer {
    /// The files before the current one.
    done: Vec<BoundedPatch>,
    /// Those of `done` that still have their hunks, by size and index.
    by_size: BinaryHeap<(usize, usize)>,
    current: BoundedPatch,
    /// The size that the diff has so far.
    kept: usize,
    section: Section,
    /// The old and the new lines that the current hunk has still to give.
    lines_left: (usize, usize),
    /// The start of a line that is too short so far to tell what it is.
    unsorted: Vec<u8>,
    /// Where the rest of the current line goes, once that is known.
    line: Option<LinePart>,
}

#[derive(Default)]
struct BoundedPatch {
    /// All that comes before its `---` line.
    headers: Vec<u8>,
    hunks: Vec<u8>,
    is_omitted: bool,
    added: usize,
    removed: usize,
    hash: Sha256,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Section {
    #[default]
    BetweenFiles,
    Headers,
    /// The `---` and `+++` lines.
    Names,
    Hunks,
    /// The data of a binary patch.
    Binary,
}

#[derive(Clone, Copy)]
enum LinePart {
    Header,
    /// Names and `@@` lines, which are no part of the content.
    Frame,
    Code,
}

impl Trimmer {
    fn push(&mut self, chunk: &[u8]) {
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            let ends_line = piece.ends_with(b"\n");
            if let Some(part) = self.line {
                self.keep(part, piece);
            } else {
                self.unsorted.extend_from_slice(piece);
                if ends_line || self.unsorted.len() >= LINE_START_BYTES {
                    self.begin_line();
                }
            }
            if ends_line {
                self.line = None;
            }
        }
    }

    fn begin_line(&mut self) {
        let line = std::mem::take(&mut self.unsorted);
        let is_in_hunk = self.count_off(&line);
        let is_binary_data =
            !line.contains(&b' ') || line.starts_with(b"literal ") || line.starts_with(b"delta ");
        let section = match self.section {
            _ if line.starts_with(FILE_HEADER) => Section::Headers,
            Section::Headers if line.starts_with(b"--- ") => Section::Names,
            Section::Headers if line.starts_with(BINARY_HEADER) => Section::Binary,
            Section::Binary if !is_binary_data => Section::BetweenFiles,
            Section::Names if line.starts_with(b"@@") => Section::Hunks,
            Section::Hunks if !is_in_hunk => Section::BetweenFiles,
            same => same,
        };
        let was_past_headers = !matches!(self.section, Section::BetweenFiles | Section::Headers);
        if was_past_headers && matches!(section, Section::Headers | Section::BetweenFiles) {
            self.end_patch();
        }
        self.section = section;

        let part = match section {
            Section::BetweenFiles | Section::Headers => LinePart::Header,
            Section::Binary => LinePart::Code,
            Section::Hunks if !line.starts_with(b"@@") => LinePart::Code,
            Section::Names | Section::Hunks => LinePart::Frame,
        };
        if let LinePart::Code = part {
            self.current.added += usize::from(line.starts_with(b"+"));
            self.current.removed += usize::from(line.starts_with(b"-"));
        }
        self.line = Some(part);
        self.keep(part, &line);
    }

    /// Takes `line` off what the current hunk has left, and says whether it belongs to a hunk.
    fn count_off(&mut self, line: &[u8]) -> bool {
        let (old, new) = self.lines_left;
        self.lines_left = match line.first() {
            Some(b'@') => line_counts(line),
            Some(b'\\') => (old, new),
            Some(b'-') if old > 0 => (old - 1, new),
            Some(b'+') if new > 0 => (old, new - 1),
            Some(b' ' | b'\r' | b'\n') if old > 0 && new > 0 => (old - 1, new - 1),
            _ => {
                self.lines_left = (0, 0);
                return false;
            }
        };
        true
    }

    fn keep(&mut self, part: LinePart, bytes: &[u8]) {
        if let LinePart::Code = part {
            self.current.hash.update(bytes);
        }
        match part {
            LinePart::Header => self.current.headers.extend_from_slice(bytes),
            _ if self.current.is_omitted => return,
            _ => self.current.hunks.extend_from_slice(bytes),
        }
        self.kept += bytes.len();
        while self.kept > DIFF_BYTES && self.omit_the_largest() {}
    }

    /// Returns false if no file is left whose omission would save anything.
    fn omit_the_largest(&mut self) -> bool {
        let largest = match self.by_size.peek() {
            Some(&(size, index)) if size >= self.current.hunks.len() => {
                self.by_size.pop();
                &mut self.done[index]
            }
            _ => &mut self.current,
        };
        if largest.hunks.len() <= NOTICE_BYTES {
            return false;
        }
        self.kept -= std::mem::take(&mut largest.hunks).len() - NOTICE_BYTES;
        largest.is_omitted = true;
        true
    }

    fn end_patch(&mut self) {
        let patch = std::mem::take(&mut self.current);
        self.by_size.push((patch.hunks.len(), self.done.len()));
        self.done.push(patch);
    }

    fn finish(mut self) -> Vec<u8> {
        if !self.unsorted.is_empty() {
            self.begin_line();
        }
        self.end_patch();
        let mut diff = Vec::with_capacity(self.kept);
        for patch in self.done {
            diff.extend(patch.headers);
            diff.extend(patch.hunks);
            if patch.is_omitted {
                let hash = hex::encode(&patch.hash.finalize()[..16]);
                let notice = format!("{OMITTED}{} {} {hash}\n", patch.added, patch.removed);
                diff.extend(notice.bytes());
            }
        }
        diff
    }
}

/// The numbers of old and new lines that `@@ -1,2 +1,3 @@` promises.
fn line_counts(header: &[u8]) -> (usize, usize) {
    let header = String::from_utf8_lossy(header);
    let mut counts = header
        .split(' ')
        .skip(1)
        .map(|range| match range.split_once(',') {
            Some((_, count)) => count.parse().unwrap_or(0),
            None => 1,
        });
    (counts.next().unwrap_or(0), counts.next().unwrap_or(0))
}
