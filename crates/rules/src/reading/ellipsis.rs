//! A quote with parts left out. Every piece must be there, in order and close together.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;

use super::{
    Row,
    haystack::{Haystack, Rows},
};

pub(super) const DOTS: &str = "...";
/// From the first piece to the last.
const MOST_LINES: u32 = 20;
/// Removed lines take rows and no line numbers.
const MOST_ROWS: usize = 2 * MOST_LINES as usize;
/// Between two pieces, since one minified line can hold a whole program.
const MOST_BYTES: usize = 2_000;
const MOST_PIECES: usize = 12;
/// A shorter piece may not cut a word, or any invention could be spelt from letters of the code.
const LONG_PIECE_BYTES: usize = 8;

/// `// ...`, `/* ... */`, and `[...]` or `(...)` standing apart.
static DRESSED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?mR)(?://|#|--) *\.{3,} *$|/\* *\.{3,} *\*/|<!-- *\.{3,} *-->|(?:^|[ \t])[\[(]\.{3,}[\])]")
        .expect("the pattern is valid")
});

/// `quote` with each ellipsis as three bare dots.
pub(super) fn bared(quote: &str) -> Cow<'_, str> {
    DRESSED.replace_all(quote, DOTS)
}

/// Each place where the pieces of `needle` occur.
pub(super) fn occurrences(haystack: &Haystack, rows: &[Row], needle: &str) -> Vec<Rows> {
    let pieces: Vec<&str> = needle
        .split(DOTS)
        .map(|piece| piece.trim_matches(['.', '`']))
        .filter(|piece| !piece.is_empty())
        .collect();
    if pieces.len() > MOST_PIECES {
        return Vec::new();
    }
    let found: Vec<Piece> = pieces
        .iter()
        .map(|piece| Piece::find(haystack, piece))
        .collect();
    let Some((first, rest)) = found.split_first() else {
        return Vec::new();
    };

    let mut occurrences = Vec::new();
    for &start in &first.starts {
        let Some(end) = follow(start + first.length, rest) else {
            continue;
        };
        let found = haystack.rows_at(start..end);
        if are_close(&rows[found.clone()]) {
            occurrences.push(found);
        }
    }
    occurrences
}

struct Piece {
    starts: Vec<usize>,
    length: usize,
}

impl Piece {
    fn find(haystack: &Haystack, piece: &str) -> Self {
        let length = piece.len();
        let cuts_word = |start: usize| {
            haystack.is_inside_word(start) || haystack.is_inside_word(start + length)
        };
        let starts = haystack.text.match_indices(piece).map(|(start, _)| start);
        Self {
            starts: starts
                .filter(|start| length >= LONG_PIECE_BYTES || !cuts_word(*start))
                .collect(),
            length,
        }
    }
}

/// Where the last piece ends, if each of `rest` comes soon after the one before it.
fn follow(mut end: usize, rest: &[Piece]) -> Option<usize> {
    for piece in rest {
        let start = *piece
            .starts
            .get(piece.starts.partition_point(|start| *start < end))?;
        if start - end > MOST_BYTES {
            return None;
        }
        end = start + piece.length;
    }
    Some(end)
}

/// Rows that follow each other may be in hunks that are far apart.
fn are_close(rows: &[Row]) -> bool {
    if rows.len() > MOST_ROWS + 1 {
        return false;
    }
    let mut lines = rows.iter().filter_map(Row::line);
    match (lines.next(), lines.next_back()) {
        (Some(first), Some(last)) => first.new.abs_diff(last.new) <= MOST_LINES,
        _ => true,
    }
}
