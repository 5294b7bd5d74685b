//! The shape of a revision's code, line by line, without the code.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{Digest, LineMark, Place, reading::Shown};

/// How far either side of a citation the code must be the same for it to count as untouched.
pub(super) const SURROUNDINGS: u32 = 20;
/// A line is its diff marker, its [`LineMark`], and a hash of its white space, which can change what it means.
const CELL: usize = 1 + LineMark::LEN + 3;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sketch(pub(super) BTreeMap<String, FileSketch>);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct FileSketch {
    /// Its name at the merge base, which survives a rename between revisions.
    pub base_name: String,
    cells: String,
    /// The line index and position wherever numbering does not simply run on.
    jumps: Vec<(usize, u32)>,
}

#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    pub at: u32,
    marker: &'a str,
    pub mark: &'a str,
}

impl Sketch {
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a Shown>) -> Self {
        let mut files = BTreeMap::<String, (FileSketch, u32)>::new();
        for excerpt in parts.into_iter().flat_map(Shown::read) {
            let (file, expected) = files.entry(excerpt.path.clone()).or_default();
            file.base_name = excerpt.names.last().cloned().unwrap_or_default();
            for line in excerpt.lines() {
                if line.new != *expected {
                    file.jumps.push((file.cells.len() / CELL, line.new));
                }
                *expected = line.new + u32::from(line.kind.marker() != '-');
                file.cells.push(line.kind.marker());
                file.cells.push_str(&LineMark::of(&line.text).0);
                file.cells.push_str(&hex::encode(&Digest::of(&line.text).0[..2])[..3]);
            }
        }
        Self(files.into_iter().map(|(path, (file, _))| (path, file)).collect())
    }

    /// Where this change adds the very line that `place` cites to the same file.
    pub(super) fn added_again(&self, place: &Place) -> Option<Place> {
        let cell = self.0.get(&place.path)?.cells().find(|cell| cell.marker == "+" && cell.mark == place.mark.0)?;
        Some(place.moved(&place.path, cell.at))
    }

    /// Whether the change adds a line with this mark to this file.
    pub fn adds(&self, path: &str, mark: &str) -> bool {
        self.0.get(path).is_some_and(|file| file.cells().any(|cell| cell.marker == "+" && cell.mark == mark))
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

impl FileSketch {
    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        let (mut jumps, mut next) = (self.jumps.iter().peekable(), 0);
        (0..self.cells.len() / CELL).filter_map(move |index| {
            let at = jumps.next_if(|(jump, _)| *jump == index).map_or(next, |(_, at)| *at);
            let (marker, mark) = self.cells.get(index * CELL..index * CELL + 1 + LineMark::LEN)?.split_at_checked(1)?;
            next = at.saturating_add(u32::from(marker != "-"));
            Some(Cell { at, marker, mark })
        })
    }

    /// The cited line. Of several like it, the one with the most of its old neighbours, and then the nearest.
    pub fn find(&self, place: &Place, neighbours: &[&Cell]) -> Option<Cell<'_>> {
        let lines: HashSet<_> = self.cells().map(|cell| (cell.at, cell.mark)).collect();
        self.cells().filter(|cell| cell.mark == place.mark.0).max_by_key(|cell| {
            let kept =
                neighbours.iter().filter(|n| lines.contains(&((n.at + cell.at).saturating_sub(place.at), n.mark)));
            (kept.count(), Reverse(cell.at.abs_diff(place.at)))
        })
    }

    /// For each position, the lines before it and the lines from it on, as far as [`SURROUNDINGS`].
    pub fn windows(&self) -> impl Iterator<Item = (u32, (&str, &str))> {
        let positions: Vec<_> = self.cells().map(|cell| cell.at).collect();
        // A series of patches can show one file twice, and then no position is to be trusted.
        let distinct = if positions.is_sorted() { positions.iter().copied().dedup().collect() } else { Vec::new() };
        distinct.into_iter().filter_map(move |at| {
            let offset = |limit: u32| positions.partition_point(|other| *other < limit) * CELL;
            let (first, middle, end) =
                (offset(at.saturating_sub(SURROUNDINGS)), offset(at), offset(at + SURROUNDINGS + 1));
            Some((at, (self.cells.get(first..middle)?, self.cells.get(middle..end)?)))
        })
    }
}
