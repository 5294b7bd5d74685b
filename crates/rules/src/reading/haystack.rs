//! An excerpt's text without its white space, in which quotes are looked for.

use std::{
    borrow::Cow,
    ops::{Range, RangeInclusive},
    sync::OnceLock,
};

use super::{Row, decoration::straightened};
use crate::change::diff::LineKind;

/// Indices of an excerpt's rows.
pub(super) type Rows = RangeInclusive<usize>;

/// Whether typographic marks stand as they are, or as a keyboard's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Marks {
    AsWritten,
    Straightened,
}

impl Marks {
    pub fn apply(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::Straightened if !text.is_ascii() => straightened(text).into(),
            _ => text.into(),
        }
    }
}

/// Each kind is built when it is first needed, which for straightened marks is seldom.
#[derive(Debug, Default)]
pub(super) struct Haystacks {
    as_written: OnceLock<[Haystack; 3]>,
    straightened: OnceLock<[Haystack; 3]>,
}

impl Haystacks {
    /// A quote of several lines may follow the diff, the new file or the old one.
    pub fn of(&self, rows: &[Row], marks: Marks) -> &[Haystack] {
        let kept = match marks {
            Marks::AsWritten => &self.as_written,
            Marks::Straightened => &self.straightened,
        };
        kept.get_or_init(|| {
            let side_without = |kind| {
                Haystack::new(rows, marks, |row| {
                    row.line().is_some_and(|l| l.kind != kind)
                })
            };
            [
                Haystack::new(rows, marks, |_| true),
                side_without(LineKind::Removed),
                side_without(LineKind::Added),
            ]
        })
    }
}

#[derive(Debug, Default)]
pub(super) struct Haystack {
    pub text: String,
    /// Where each row ends, and its index.
    ends: Vec<(usize, usize)>,
    /// Where white space was taken out. Kept only with straightened marks, where pieces of a quote
    /// are looked for.
    spaces: Vec<usize>,
}

impl Haystack {
    fn new(rows: &[Row], marks: Marks, keeps: impl Fn(&Row) -> bool) -> Self {
        let mut haystack = Self::default();
        for (index, row) in rows.iter().enumerate().filter(|(_, row)| keeps(row)) {
            for word in marks.apply(row.text()).split_whitespace() {
                haystack.text.push_str(word);
                if marks == Marks::Straightened {
                    haystack.spaces.push(haystack.text.len());
                }
            }
            haystack.ends.push((haystack.text.len(), index));
        }
        haystack
    }

    /// Those that hold these bytes, of which there is at least one.
    pub fn rows_at(&self, bytes: Range<usize>) -> Rows {
        let row_at = |offset| self.ends[self.ends.partition_point(|(end, _)| *end <= offset)].1;
        row_at(bytes.start)..=row_at(bytes.end - 1)
    }

    pub fn is_inside_word(&self, offset: usize) -> bool {
        let (before, after) = self.text.split_at(offset);
        before.ends_with(char::is_alphanumeric)
            && after.starts_with(char::is_alphanumeric)
            && self.spaces.binary_search(&offset).is_err()
    }
}
