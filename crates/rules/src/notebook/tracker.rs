//! Follows code from an earlier revision to this one.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::fingerprint::{FileFingerprint, Fingerprint, REACH};
use crate::{
    change::{Span, diff::LineKind},
    reading::Place,
};

pub(super) struct LineTracker<'a> {
    past: &'a Fingerprint,
    now: &'a Fingerprint,
    /// The new path of each file that has one.
    renamed: HashMap<&'a str, &'a str>,
}

impl<'a> LineTracker<'a> {
    /// A file that has left lives on in a newcomer with its name at the base, or else with most of
    /// its lines.
    pub fn new(past: &'a Fingerprint, now: &'a Fingerprint) -> Self {
        let marks = |file: &'a FileFingerprint| file.cells().map(|cell| cell.mark).unique();
        let newcomers = || now.0.iter().filter(|(path, _)| !past.0.contains_key(*path));
        let by_base_name: HashMap<_, _> = newcomers()
            .rev()
            .map(|(path, file)| (&file.base_name, path))
            .collect();
        let by_mark = newcomers()
            .flat_map(|(path, file)| marks(file).map(move |mark| (mark, path)))
            .into_group_map();

        let with_most_lines = |old: &'a FileFingerprint| {
            let shared = marks(old)
                .filter_map(|mark| by_mark.get(mark))
                .flatten()
                .copied()
                .counts();
            let (count, path) = shared
                .into_iter()
                .map(|(path, count)| (count, path))
                .max()?;
            if count * 2 > marks(old).count() {
                Some(path)
            } else {
                None
            }
        };
        let gone = past.0.iter().filter(|(path, _)| !now.0.contains_key(*path));
        let renamed = gone.filter_map(|(path, old)| {
            let heir = by_base_name
                .get(&old.base_name)
                .copied()
                .or_else(|| with_most_lines(old))?;
            Some((path.as_str(), heir.as_str()))
        });
        Self {
            past,
            now,
            renamed: renamed.collect(),
        }
    }

    fn successor(&self, path: &str) -> Option<(&'a String, &'a FileFingerprint)> {
        self.now
            .0
            .get_key_value(self.renamed.get(path).copied().unwrap_or(path))
    }

    /// Where `place` is now, unless its file and its line have both left the change.
    pub fn follow(&self, place: &Place) -> Option<Place> {
        let Self { past, now, .. } = self;
        let old: Vec<_> = past.cells(&place.path).collect();
        let nearby: Vec<_> = old
            .iter()
            .filter(|cell| cell.at.abs_diff(place.at) <= REACH)
            .collect();
        let successor = self.successor(&place.path);
        let found = |(path, file): (&String, &FileFingerprint)| {
            Some(place.moved(path, file.find(place, &nearby)?.at))
        };

        let same_line_elsewhere = || {
            let has_new_line = |(path, _): &(&String, &FileFingerprint)| {
                now.adds(path, &place.mark.0)
                    && (successor.is_none() || !past.adds(path, &place.mark.0))
            };
            now.0.iter().filter(has_new_line).find_map(found)
        };
        // The line itself was rewritten, so it is wherever its nearest surviving neighbour says.
        let by_neighbour = || {
            let (path, file) = successor?;
            let at = nearby
                .iter()
                .sorted_by_key(|cell| cell.at.abs_diff(place.at))
                .find_map(|neighbour| {
                    let survivor = file
                        .cells()
                        .filter(|cell| cell.mark == neighbour.mark)
                        .exactly_one()
                        .ok()?;
                    Some((survivor.at + place.at).saturating_sub(neighbour.at).max(1))
                });
            Some(place.moved(path, at.filter(|_| place.at > 0).unwrap_or(place.at)))
        };
        successor
            .and_then(found)
            .or_else(same_line_elsewhere)
            .or_else(by_neighbour)
    }

    /// What is left of `read`, with the same surroundings as then.
    pub fn untouched(&self, read: &[Span]) -> Vec<Span> {
        let read = read.iter().into_group_map_by(|span| &span.path);
        let mut spans = Vec::new();
        for (old_path, old) in &self.past.0 {
            let (Some((path, file)), Some(read)) = (self.successor(old_path), read.get(old_path))
            else {
                continue;
            };
            let was_read = |at| read.iter().any(|span| span.contains(old_path, at));
            let known: HashSet<_> = old
                .windows()
                .filter(|(at, _)| was_read(*at))
                .map(|(_, window)| window)
                .collect();
            let same = file.windows().filter(|(_, window)| known.contains(window));
            spans.extend(Span::covering(same.map(|(at, _)| (path.as_str(), at))));
        }
        spans
    }

    /// The positions of the edits that are new, and of the lines that are no longer removed.
    pub fn changed_lines(&self) -> BTreeSet<(&'a str, u32)> {
        let predecessors: HashMap<_, _> =
            self.renamed.iter().map(|(old, new)| (*new, *old)).collect();
        let mut changed = BTreeSet::new();
        for (path, file) in &self.now.0 {
            let old_path = predecessors.get(path.as_str()).copied().unwrap_or(path);
            let then = self
                .past
                .cells(old_path)
                .counts_by(|cell| (cell.kind, cell.code));
            let now = file.cells().counts_by(|cell| (cell.kind, cell.code));
            for cell in file.cells() {
                let is_changed = match cell.kind {
                    LineKind::Context => {
                        now.get(&(LineKind::Removed, cell.code))
                            < then.get(&(LineKind::Removed, cell.code))
                    }
                    edit => now.get(&(edit, cell.code)) > then.get(&(edit, cell.code)),
                };
                if is_changed {
                    changed.insert((path.as_str(), cell.at));
                }
            }
        }
        changed
    }
}
