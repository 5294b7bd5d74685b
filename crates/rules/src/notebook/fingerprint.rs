//! The shape of a revision's code, line by line, without the code.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    Digest,
    change::diff::LineKind,
    reading::{LineMark, Place, Shown},
};

pub(super) const REACH: u32 = Place::REACH;
/// A line is its diff marker, its [`LineMark`], and a hash of its white space, which can change
/// what it means.
const CELL: usize = 1 + LineMark::LEN + 3;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint(pub(super) BTreeMap<String, FileFingerprint>);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct FileFingerprint {
    /// Its name at the merge base, which survives a rename between revisions.
    pub base_name: String,
    cells: String,
    /// The line index and position wherever numbering does not simply run on.
    jumps: Vec<(usize, u32)>,
}

/// One line.
#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    pub at: u32,
    pub kind: LineKind,
    /// Ignores white space.
    pub mark: &'a str,
    /// Does not.
    pub code: &'a str,
}

impl Cell<'_> {
    pub fn is_edit(&self) -> bool {
        self.kind != LineKind::Context
    }
}

impl Fingerprint {
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a Shown>) -> Self {
        let mut files = BTreeMap::<String, (FileFingerprint, u32)>::new();
        for excerpt in parts.into_iter().flat_map(Shown::read) {
            let (file, expected) = files.entry(excerpt.path.clone()).or_default();
            file.base_name = excerpt.names.last().cloned().unwrap_or_default();
            for line in excerpt.lines() {
                if line.new != *expected {
                    file.jumps.push((file.cells.len() / CELL, line.new));
                }
                *expected = line.new + u32::from(line.kind != LineKind::Removed);
                file.cells.push(line.kind.marker());
                file.cells.push_str(&LineMark::of(&line.text).0);
                file.cells
                    .push_str(&hex::encode(&Digest::of(&line.text).0[..2])[..3]);
            }
        }
        Self(
            files
                .into_iter()
                .map(|(path, (file, _))| (path, file))
                .collect(),
        )
    }

    /// Whether the change adds a line with this mark to this file.
    pub fn adds(&self, path: &str, mark: &str) -> bool {
        self.cells(path)
            .any(|cell| cell.kind == LineKind::Added && cell.mark == mark)
    }

    /// Whether the seats are shown a line with this mark in this file. The empty mark is the file
    /// as a whole.
    pub fn shows(&self, path: &str, mark: &str) -> bool {
        if mark.is_empty() {
            return self.0.contains_key(path);
        }
        self.cells(path).any(|cell| cell.mark == mark)
    }

    /// Whether a line with this mark is in the file once the change is made.
    pub(super) fn keeps(&self, path: &str, mark: &str) -> bool {
        self.cells(path)
            .any(|cell| cell.kind != LineKind::Removed && cell.mark == mark)
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(super) fn cells(&self, path: &str) -> impl Iterator<Item = Cell<'_>> {
        self.0
            .get(path)
            .into_iter()
            .flat_map(FileFingerprint::cells)
    }

    /// Whether the line that `place` cites is anywhere in its file.
    pub(super) fn has_line(&self, place: &Place) -> bool {
        self.shows(&place.path, place.mark_or_file())
    }
}

impl FileFingerprint {
    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        let (mut jumps, mut next) = (self.jumps.iter().peekable(), 0);
        (0..self.cells.len() / CELL).filter_map(move |index| {
            let at = jumps
                .next_if(|(jump, _)| *jump == index)
                .map_or(next, |(_, at)| *at);
            let (marker, code) = self
                .cells
                .get(index * CELL..(index + 1) * CELL)?
                .split_at_checked(1)?;
            let kind = match marker {
                "+" => LineKind::Added,
                "-" => LineKind::Removed,
                _ => LineKind::Context,
            };
            next = at.saturating_add(u32::from(kind != LineKind::Removed));
            Some(Cell {
                at,
                kind,
                mark: code.get(..LineMark::LEN)?,
                code,
            })
        })
    }

    /// The cited line. Of several like it, the one with the most of its old neighbours, and then
    /// the nearest.
    pub fn find(&self, place: &Place, neighbours: &[&Cell]) -> Option<Cell<'_>> {
        let lines: HashSet<_> = self.cells().map(|cell| (cell.at, cell.mark)).collect();
        self.cells()
            .filter(|cell| cell.mark == place.mark.0)
            .max_by_key(|cell| {
                let kept = neighbours.iter().filter(|n| {
                    lines.contains(&((n.at + cell.at).saturating_sub(place.at), n.mark))
                });
                (kept.count(), Reverse(cell.at.abs_diff(place.at)))
            })
    }

    /// For each position, the lines before it and the lines from it on, as far as [`REACH`].
    pub fn windows(&self) -> impl Iterator<Item = (u32, (&str, &str))> {
        let positions: Vec<_> = self.cells().map(|cell| cell.at).collect();
        // A series of patches can show one file twice, and then no position is to be trusted.
        let distinct = if positions.is_sorted() {
            positions.iter().copied().dedup().collect()
        } else {
            Vec::new()
        };
        distinct.into_iter().filter_map(move |at| {
            let offset = |limit: u32| positions.partition_point(|other| *other < limit) * CELL;
            let (first, middle, end) = (
                offset(at.saturating_sub(REACH)),
                offset(at),
                offset(at + REACH + 1),
            );
            Some((
                at,
                (self.cells.get(first..middle)?, self.cells.get(middle..end)?),
            ))
        })
    }
}
