//! The shape of a revision's code, line by line, without the code.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{Digest, LineMark, Place, Span, reading::Shown};

/// How far either side of a citation the code must be the same for it to count as untouched.
const SURROUNDINGS: u32 = 20;
/// A line is its diff marker, its [`LineMark`], and a hash of its white space, which can change what it means.
const CELL: usize = 1 + LineMark::LEN + 3;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sketch(BTreeMap<String, FileSketch>);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct FileSketch {
    /// Its name at the merge base, which survives a rename between revisions.
    base_name: String,
    cells: String,
    /// The line index and position wherever numbering does not simply run on.
    jumps: Vec<(usize, u32)>,
}

#[derive(Clone, Copy)]
struct Cell<'a> {
    at: u32,
    marker: &'a str,
    mark: &'a str,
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

    /// The file here that was `path` in `past`: by name, by its name at the base, or as a new file with most of its lines.
    fn successor(&self, path: &str, past: &Self) -> Option<(&String, &FileSketch)> {
        self.0.get_key_value(path).or_else(|| {
            let old = past.0.get(path)?;
            let newcomers = || self.0.iter().filter(|(path, _)| !past.0.contains_key(*path));
            newcomers().find(|(_, file)| file.base_name == old.base_name).or_else(|| {
                let marks: HashSet<_> = old.cells().map(|cell| cell.mark).collect();
                let shared = |file: &FileSketch| {
                    file.cells().map(|cell| cell.mark).filter(|m| marks.contains(m)).unique().count()
                };
                newcomers().max_by_key(|(_, file)| shared(file)).filter(|(_, file)| shared(file) * 2 > marks.len())
            })
        })
    }

    /// Where `place` is now, unless its file and its line have both left the change.
    pub(super) fn follow(&self, place: &Place, past: &Self) -> Option<Place> {
        let old: Vec<_> = past.0.get(&place.path).iter().flat_map(|file| file.cells()).collect();
        let nearby: Vec<_> = old.iter().filter(|cell| cell.at.abs_diff(place.at) <= SURROUNDINGS).collect();
        let successor = self.successor(&place.path, past);
        let found = |(path, file): (&String, &FileSketch)| Some(moved(place, path, file.find(place, &nearby)?.at));

        let same_line_elsewhere = || {
            let has_new_line = |(path, _): &(&String, &FileSketch)| {
                self.adds(path, &place.mark.0) && (successor.is_none() || !past.adds(path, &place.mark.0))
            };
            self.0.iter().filter(has_new_line).find_map(found)
        };
        // The line itself was rewritten, so it is wherever its nearest surviving neighbour says.
        let by_neighbour = || {
            let (path, file) = successor?;
            let at = nearby.iter().sorted_by_key(|cell| cell.at.abs_diff(place.at)).find_map(|neighbour| {
                let now = file.cells().filter(|cell| cell.mark == neighbour.mark).exactly_one().ok()?;
                Some((now.at + place.at).saturating_sub(neighbour.at).max(1))
            });
            Some(moved(place, path, at.filter(|_| place.at > 0).unwrap_or(place.at)))
        };
        successor.and_then(found).or_else(same_line_elsewhere).or_else(by_neighbour)
    }

    /// Where this change adds the very line that `place` cites to the same file.
    pub(super) fn added_again(&self, place: &Place) -> Option<Place> {
        let cell = self.0.get(&place.path)?.cells().find(|cell| cell.marker == "+" && cell.mark == place.mark.0)?;
        Some(moved(place, &place.path, cell.at))
    }

    /// Whether the change adds a line with this mark to this file.
    pub fn adds(&self, path: &str, mark: &str) -> bool {
        self.0.get(path).is_some_and(|file| file.cells().any(|cell| cell.marker == "+" && cell.mark == mark))
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(super) fn untouched_since(&self, past: &Self, read: &[Span]) -> Vec<Span> {
        let read = read.iter().into_group_map_by(|span| &span.path);
        let mut spans: Vec<Span> = Vec::new();
        for (old_path, old) in &past.0 {
            let (Some((path, file)), Some(read)) = (self.successor(old_path, past), read.get(old_path)) else {
                continue;
            };
            let was_read = |at| read.iter().any(|span| span.contains(old_path, at));
            let known: HashSet<_> = old.windows().filter(|(at, _)| was_read(*at)).map(|(_, window)| window).collect();
            for (at, _) in file.windows().filter(|(_, window)| known.contains(window)) {
                match spans.last_mut() {
                    Some(span) if span.path == *path && span.last + 1 == at => span.last = at,
                    _ => spans.push(Span { path: path.clone(), first: at, last: at }),
                }
            }
        }
        spans
    }
}

fn moved(place: &Place, path: &str, at: u32) -> Place {
    Place { path: path.to_owned(), at, removed_line: None, mark: place.mark.clone(), anchor: None }
}

impl FileSketch {
    fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        let (mut jumps, mut next) = (self.jumps.iter().peekable(), 0);
        (0..self.cells.len() / CELL).filter_map(move |index| {
            let at = jumps.next_if(|(jump, _)| *jump == index).map_or(next, |(_, at)| *at);
            let (marker, mark) = self.cells.get(index * CELL..index * CELL + 1 + LineMark::LEN)?.split_at_checked(1)?;
            next = at.saturating_add(u32::from(marker != "-"));
            Some(Cell { at, marker, mark })
        })
    }

    /// The cited line. Of several like it, the one with the most of its old neighbours, and then the nearest.
    fn find(&self, place: &Place, neighbours: &[&Cell]) -> Option<Cell<'_>> {
        let lines: HashSet<_> = self.cells().map(|cell| (cell.at, cell.mark)).collect();
        self.cells().filter(|cell| cell.mark == place.mark.0).max_by_key(|cell| {
            let kept =
                neighbours.iter().filter(|n| lines.contains(&((n.at + cell.at).saturating_sub(place.at), n.mark)));
            (kept.count(), Reverse(cell.at.abs_diff(place.at)))
        })
    }

    /// For each position, the lines before it and the lines from it on, as far as [`SURROUNDINGS`].
    fn windows(&self) -> impl Iterator<Item = (u32, (&str, &str))> {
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
