//! The code around a finding, by which two revisions are compared.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::fingerprint::{Cell, Fingerprint, REACH};
use crate::{Hasher, change::diff::LineKind, reading::Place};

/// What the seats were shown within [`REACH`] of a line. For a file as a whole, all of its edits.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Surroundings(Vec<SurroundingLine>);

/// The distance from the line, and the kind and hash of what is there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct SurroundingLine(i64, LineKind, u32);

impl SurroundingLine {
    fn new<'a>(offset: i64, kind: LineKind, cells: impl IntoIterator<Item = &'a Cell<'a>>) -> Self {
        let mut hasher = Hasher::default();
        for cell in cells {
            hasher.field(cell.code);
        }
        let [a, b, c, d, ..] = hasher.finish().0;
        Self(offset, kind, u32::from_be_bytes([a, b, c, d]))
    }
}

/// One file's lines in order of position, so that many places in it can be looked at cheaply.
pub(super) struct FileLines<'a>(Vec<Cell<'a>>);

impl<'a> FileLines<'a> {
    pub fn of(fingerprint: &'a Fingerprint, path: &str) -> Self {
        Self(
            fingerprint
                .cells(path)
                .sorted_by_key(|cell| cell.at)
                .collect(),
        )
    }

    pub fn positions_of(&self, mark: &str) -> impl Iterator<Item = u32> {
        self.0
            .iter()
            .filter(move |cell| cell.mark == mark)
            .map(|cell| cell.at)
    }

    /// The mark of the cited line if it is still there, and otherwise of the line that took its
    /// place.
    pub fn mark_at(&self, place: &Place) -> Option<&'a str> {
        let here = self.0.iter().filter(|cell| cell.at == place.at);
        here.max_by_key(|cell| cell.mark == place.mark.0)
            .map(|cell| cell.mark)
    }

    pub fn around(&self, at: u32) -> Surroundings {
        if at == 0 {
            return Surroundings(vec![SurroundingLine::new(
                0,
                LineKind::Added,
                self.0.iter().filter(|cell| cell.is_edit()),
            )]);
        }
        let first = self
            .0
            .partition_point(|cell| cell.at < at.saturating_sub(REACH));
        let end = self
            .0
            .partition_point(|cell| cell.at <= at.saturating_add(REACH));
        let runs = self.0[first..end].chunk_by(|a, b| (a.at, a.kind) == (b.at, b.kind));
        Surroundings(
            runs.map(|run| {
                SurroundingLine::new(i64::from(run[0].at) - i64::from(at), run[0].kind, run)
            })
            .collect(),
        )
    }
}

impl Surroundings {
    /// Whether the code differs. How much unchanged code was shown depends on room, and so does not
    /// count.
    pub(super) fn differ_from(&self, other: &Self) -> bool {
        self.0
            .iter()
            .chain(&other.0)
            .any(|&SurroundingLine(offset, ..)| {
                match (self.code_at(offset), other.code_at(offset)) {
                    (Some(ours), Some(theirs)) => ours != theirs,
                    _ => !self.edits_at(offset).eq(other.edits_at(offset)),
                }
            })
    }

    pub(super) fn have_an_added_centre(&self) -> bool {
        self.edits_at(0)
            .any(|SurroundingLine(_, kind, _)| *kind == LineKind::Added)
    }

    pub(super) fn have_edits(&self) -> bool {
        self.edits().next().is_some()
    }

    /// Whether every edit that was made or taken back between `before` and `after` is still so.
    pub(super) fn keep_the_step(&self, before: &Self, after: &Self) -> bool {
        before.edits().chain(after.edits()).all(|edit| {
            let count = |side: &Self| side.edits().filter(|other| *other == edit).count();
            let step = count(after).cmp(&count(before));
            step.is_eq() || step == count(self).cmp(&count(before))
        })
    }

    fn code_at(&self, offset: i64) -> Option<u32> {
        self.0
            .iter()
            .find(|SurroundingLine(at, kind, _)| *at == offset && *kind != LineKind::Removed)
            .map(|SurroundingLine(.., hash)| *hash)
    }

    fn edits_at(&self, offset: i64) -> impl Iterator<Item = &SurroundingLine> {
        self.0
            .iter()
            .filter(move |SurroundingLine(at, kind, _)| *at == offset && *kind != LineKind::Context)
    }

    fn edits(&self) -> impl Iterator<Item = (LineKind, u32)> {
        self.0
            .iter()
            .filter(|SurroundingLine(_, kind, _)| *kind != LineKind::Context)
            .map(|&SurroundingLine(_, kind, hash)| (kind, hash))
    }
}
