//! A file's diff as rows that are safe to send.

use rules::{
    change::{
        Condenser,
        diff::{Body, FileDiff, HunkStart, Line, LineKind},
    },
    reading::{Excerpt, ExcerptRole, Row},
};

use super::{passages::Lines, sendable};
use crate::{
    scrub::Scrubber,
    tokens::{self, GUTTER_TOKENS},
};

/// Fixed, like a line's gutter, so that a rebase cannot move the cuts between parts.
const HUNK_HEADER_TOKENS: usize = 45;

pub(super) struct FileRows<'a> {
    pub file: &'a FileDiff,
    pub headers: Vec<Row>,
    /// Each begins with its `@@` line.
    pub hunks: Vec<Vec<Row>>,
}

pub(super) fn cost<'a>(rows: impl IntoIterator<Item = &'a Row>) -> usize {
    let of = |row: &Row| match row {
        Row::Header(text) if text.starts_with("@@") => HUNK_HEADER_TOKENS,
        Row::Header(text) => tokens::at_most(text) + 1,
        Row::Code { line, .. } => tokens::at_most(&line.text) + GUTTER_TOKENS,
    };
    rows.into_iter().map(of).sum()
}

/// Turns lines into rows. One that is longer than `longest` tokens becomes several rows with the
/// same number.
pub(super) struct RowWriter {
    scrubber: Scrubber,
    condenser: Condenser,
    longest: usize,
    /// The number of the last line of the new file that was written.
    last: Option<u32>,
    pub rows: Vec<Row>,
}

impl RowWriter {
    pub fn new(path: &str, longest: usize) -> Self {
        Self {
            scrubber: Scrubber::default(),
            condenser: Condenser::for_file(path),
            longest,
            last: None,
            rows: Vec::new(),
        }
    }

    fn header(&mut self, header: &str) {
        // Git ends it with some earlier line of the file, which may be one of a private key.
        let (ranges, heading) = header.split_at(
            header
                .find(" @@ ")
                .map_or(header.len(), |at| at + " @@ ".len()),
        );
        let header = format!("{ranges}{}", sendable(heading));
        self.rows.push(Row::Header(
            tokens::split(&header, HUNK_HEADER_TOKENS - 1).0.to_owned(),
        ));
    }

    fn line(&mut self, line: &Line, anchor: Option<(usize, HunkStart)>) {
        if line.kind != LineKind::Removed {
            self.last = Some(line.new);
        }
        let Some(code) = self.condenser.line(line.kind, line.code()) else {
            return;
        };
        let text = rules::visible(&self.scrubber.line(&code));
        let mut rest = text.as_str();
        loop {
            let (piece, after) = tokens::split(rest, self.longest);
            self.rows.push(Row::Code {
                line: Line {
                    text: piece.to_owned(),
                    ..*line
                },
                anchor,
            });
            rest = after;
            if rest.is_empty() {
                break;
            }
        }
    }

    pub fn unchanged(&mut self, number: u32, text: &str, anchor: Option<(usize, HunkStart)>) {
        if self.last.is_some_and(|last| number > last + 1) {
            self.rows.push(Row::Header("...".to_owned()));
        }
        self.line(
            &Line {
                kind: LineKind::Context,
                old: number,
                new: number,
                text: text.to_owned(),
            },
            anchor,
        );
    }
}

impl<'a> FileRows<'a> {
    /// `first_hunk` counts the hunks that earlier patches of a series made to the same file.
    pub fn new(file: &'a FileDiff, first_hunk: usize, longest: usize) -> Self {
        let hunks = file.hunks().iter().enumerate().map(|(index, hunk)| {
            // A key or an image that was open may have closed in the lines between two hunks.
            let mut writer = RowWriter::new(&file.path, longest);
            writer.header(&hunk.header);
            for line in &hunk.lines {
                writer.line(line, Some((first_hunk + index, hunk.start)));
            }
            writer.rows
        });
        let hunks = hunks.collect();
        let mut headers = headers(file);
        // Such a file is read only when it is deleted, and would pass for an empty one.
        if let Body::Opaque { cause, .. } = file.body {
            headers.push(Row::Header(format!(
                "The deleted content is not shown ({cause})."
            )));
        }
        Self {
            file,
            headers,
            hunks,
        }
    }

    pub fn cost(&self) -> usize {
        cost(self.headers.iter().chain(self.hunks.iter().flatten()))
    }

    /// An excerpt with only the headers so far.
    pub fn open(&self) -> Excerpt {
        let names = std::iter::once(self.file.path.as_str())
            .chain(self.file.old_path())
            .map(sendable)
            .collect();
        Excerpt::new(
            self.file.path.clone(),
            names,
            ExcerptRole::Read,
            self.headers.clone(),
        )
    }
}

fn headers(file: &FileDiff) -> Vec<Row> {
    file.headers()
        .iter()
        .map(|header| Row::Header(sendable(header)))
        .collect()
}

/// The hunks set among these other `lines` of the new file.
pub(super) fn among(file: &FileDiff, lines: &Lines, longest: usize) -> Vec<Row> {
    let mut writer = RowWriter::new(&file.path, longest);
    writer.rows = headers(file);
    let (mut lines, mut anchor) = (lines.iter().peekable(), None);
    for (index, hunk) in file.hunks().iter().enumerate() {
        anchor = Some((index, hunk.start));
        while let Some((number, text)) = lines.next_if(|(number, _)| **number < hunk.start.new) {
            writer.unchanged(*number, text, anchor);
        }
        writer.header(&hunk.header);
        for line in &hunk.lines {
            if line.kind != LineKind::Removed {
                lines.next_if(|(number, _)| **number == line.new);
            }
            writer.line(line, anchor);
        }
    }
    for (number, text) in lines {
        writer.unchanged(*number, text, anchor);
    }
    writer.rows
}
